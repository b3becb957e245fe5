//! The structure of a text: Markdown's headings, tables and lists, and the form feeds that end its
//! pages.

mod items;

use std::collections::HashMap;
use std::ops::Range;

pub use items::{Item, items};

/// Ends a page. A text without any has no pages.
pub const PAGE_END: char = '\u{c}';

/// In code points. Every chunk below a heading repeats it.
const LONGEST_HEADING: usize = 200;

/// A stretch of text that lies on one page, under the same headings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Section {
    /// With the lines of the headings that begin it.
    pub bytes: Range<usize>,
    /// From 1.
    pub page: Option<u32>,
    /// Outermost first.
    pub headings: Vec<String>,
    /// The fragment of a URL that leads to its innermost heading.
    pub anchor: Option<String>,
}

/// The sections of a text, in order. Together they hold all of it.
pub fn sections(text: &str) -> impl Iterator<Item = Section> {
    let mut lines = lines(text).peekable();
    let mut page = text.contains(PAGE_END).then_some(1);
    let mut open = Vec::<Heading>::new();
    let mut slugs = HashMap::<String, u32>::new();

    std::iter::from_fn(move || {
        let start = lines.peek()?.bytes.start;
        let (mut end, mut has_body, mut innermost) = (start, false, 0);
        let own_page = page;
        // A heading that has only a lower one below it begins that one's section.
        while let Some(line) = lines.next_if(|line| match &line.kind {
            Kind::Heading(heading) => !has_body && heading.level > innermost,
            _ => true,
        }) {
            end = line.bytes.end;
            match line.kind {
                Kind::Heading(mut heading) => {
                    innermost = heading.level;
                    open.retain(|outer| outer.level < heading.level);
                    let is_title = start == 0 && heading.level == 1;
                    let usual = numbered_slug(&heading.text, &mut slugs).filter(|_| !is_title);
                    heading.anchor = heading.anchor.or(usual);
                    open.push(heading);
                }
                Kind::Blank => {}
                Kind::Text | Kind::Code => has_body = true,
            }
            if text.get(..end).is_some_and(|it| it.ends_with(PAGE_END)) {
                page = page.map(|number| number + 1);
                break;
            }
        }

        Some(Section {
            bytes: start..end,
            page: own_page,
            headings: open.iter().map(|heading| heading.text.clone()).collect(),
            anchor: open.last().and_then(|heading| heading.anchor.clone()),
        })
    })
}

/// The words of a text's first heading.
pub fn first_heading(text: &str) -> Option<String> {
    lines(text).find_map(|line| match line.kind {
        Kind::Heading(heading) => Some(heading.text),
        _ => None,
    })
}

/// The anchor that GitHub, and most generators of sites, make of a heading.
pub fn slug(heading: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_');
    let kept: String = heading.to_lowercase().chars().filter(is_kept).collect();
    kept.replace(' ', "-")
}

/// A repeated slug gets `-1`, `-2` and so on.
fn numbered_slug(heading: &str, seen: &mut HashMap<String, u32>) -> Option<String> {
    let slug = Some(slug(heading)).filter(|slug| !slug.is_empty())?;
    let count = seen.entry(slug.clone()).or_default();
    *count += 1;
    Some(match *count {
        1 => slug,
        count => format!("{slug}-{}", count - 1),
    })
}

/// A Markdown table.
#[derive(Debug, PartialEq)]
pub struct Table {
    /// The row that names its columns.
    pub head: Range<usize>,
    /// From the end of that row to the end of the last.
    pub body: Range<usize>,
}

/// The tables of a text, in order.
pub fn tables(text: &str) -> impl Iterator<Item = Table> {
    let written = |line: &Line| text.get(line.bytes.clone()).unwrap_or_default();
    let is_row = move |line: &Line| matches!(line.kind, Kind::Text) && written(line).contains('|');
    let is_rule = move |line: &Line| {
        let is_part = |c: char| matches!(c, '|' | '-' | ':') || c.is_whitespace();
        is_row(line) && written(line).contains('-') && written(line).chars().all(is_part)
    };

    let mut lines = lines(text).peekable();
    std::iter::from_fn(move || {
        loop {
            let head = lines.next()?;
            if is_row(&head) && lines.peek().is_some_and(is_rule) {
                let last = std::iter::from_fn(|| lines.next_if(is_row)).last()?;
                return Some(Table {
                    body: head.bytes.end..last.bytes.end,
                    head: head.bytes,
                });
            }
        }
    })
}

struct Line {
    /// With its end, and with the line that underlines it.
    bytes: Range<usize>,
    kind: Kind,
}

enum Kind {
    Blank,
    Heading(Heading),
    Code,
    Text,
}

struct Heading {
    level: usize,
    text: String,
    anchor: Option<String>,
}

fn lines(text: &str) -> impl Iterator<Item = Line> {
    let mut unread = text.split_inclusive(['\n', PAGE_END]).peekable();
    let (mut end, mut follows_blank, mut fence) = (0, true, None::<&str>);

    std::iter::from_fn(move || {
        let line = unread.next()?;
        let start = end;
        end += line.len();

        let trimmed = line.trim();
        let is_indented = line.starts_with("    ") || line.starts_with('\t');
        let underlined = unread.peek().and_then(|next| underline_level(next));
        let kind = if let Some(open) = fence {
            let closes = trimmed.starts_with(open) && fence_of(trimmed) == Some(trimmed);
            fence = fence.filter(|_| !closes);
            Kind::Code
        } else if let Some(opened) = fence_of(trimmed) {
            fence = Some(opened);
            Kind::Code
        } else if trimmed.is_empty() {
            Kind::Blank
        } else if let Some(heading) = marked_heading(trimmed).filter(|_| !is_indented) {
            Kind::Heading(heading)
        } else if let Some(level) = underlined
            && follows_blank
            && line.ends_with('\n')
            && line.starts_with(|c: char| !c.is_whitespace() && !"-|>".contains(c))
        {
            end += unread.next()?.len();
            Kind::Heading(heading(level, trimmed))
        } else {
            Kind::Text
        };

        follows_blank = !matches!(kind, Kind::Text);
        Some(Line {
            bytes: start..end,
            kind,
        })
    })
}

/// The backticks or tildes with which a line opens or closes a block of code.
pub fn fence_of(trimmed: &str) -> Option<&str> {
    let mark = trimmed.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let (fence, info) =
        trimmed.split_at_checked(trimmed.len() - trimmed.trim_start_matches(mark).len())?;
    (fence.len() >= 3 && !info.contains(mark)).then_some(fence)
}

fn underline_level(line: &str) -> Option<usize> {
    let line = line.trim_end();
    let is_all = |mark| line.len() >= 3 && line.chars().all(|c| c == mark);
    [(1, '='), (2, '-')]
        .into_iter()
        .find_map(|(level, mark)| is_all(mark).then_some(level))
}

fn marked_heading(trimmed: &str) -> Option<Heading> {
    let (marks, rest) = trimmed.split_once([' ', '\t'])?;
    let is_marked = (1..=6).contains(&marks.len()) && marks.chars().all(|c| c == '#');
    let unclosed = rest.trim_end_matches('#');
    let rest = if unclosed.ends_with(' ') {
        unclosed
    } else {
        rest
    };
    is_marked.then(|| heading(marks.len(), rest))
}

/// `{#id}` at its end names its anchor.
fn heading(level: usize, written: &str) -> Heading {
    let named = written
        .trim_end()
        .strip_suffix('}')
        .and_then(|it| it.rsplit_once("{#"));
    let (written, anchor) = named.map_or((written, None), |(text, id)| (text, Some(id.trim())));

    // A star is emphasis only beside a word, and only if another closes it.
    let has_emphasis = written.matches('*').count() >= 2 && !written.contains('`');
    let plain = written
        .chars()
        .filter(|c| *c != '`' && !(has_emphasis && *c == '*'));
    Heading {
        level,
        text: String::from_iter(plain.take(LONGEST_HEADING))
            .trim()
            .to_owned(),
        anchor: anchor
            .filter(|id| id.len() <= LONGEST_HEADING)
            .map(str::to_owned),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(text: &str) -> Vec<String> {
        let describe = |it: Section| {
            let first = text
                .get(it.bytes)
                .unwrap()
                .trim()
                .lines()
                .next()
                .unwrap_or_default()
                .to_owned();
            let (page, anchor) = (it.page.unwrap_or(0), it.anchor.unwrap_or_default());
            format!("{page} {} #{anchor}: {first}", it.headings.join(" > "))
        };
        sections(text).map(describe).collect()
    }

    #[test]
    fn a_section_has_the_headings_above_it_and_the_anchor_of_the_innermost() {
        let text = "# Handbook\nHello.\n## Chile\n\n### Notice\n30 days.\n```sh\n# no heading\n```\n\
                    \nPeru\n----\n### Notice\n15 days.\n## The `C#` *guide* {#cs}\nSee.";
        assert_eq!(
            summary(text),
            [
                "0 Handbook #: # Handbook",
                "0 Handbook > Chile > Notice #notice: ## Chile",
                "0 Handbook > Peru > Notice #notice-1: Peru",
                "0 Handbook > The C# *guide* #cs: ## The `C#` *guide* {#cs}",
            ]
        );
    }

    #[test]
    fn a_form_feed_ends_a_page_and_headings_go_on_over_it() {
        assert_eq!(
            summary("## Fees\nOne.\n\u{c}\n\u{c}\nThree.\u{c}Four."),
            [
                "1 Fees #fees: ## Fees",
                "2 Fees #fees: ",
                "3 Fees #fees: Three.",
                "4 Fees #fees: Four."
            ]
        );
    }

    #[test]
    fn a_table_has_a_head_over_a_rule_and_ends_with_its_rows() {
        let text = "a | b is no table\n\nPlan | Fee\n:--|--:\nPro | 9\n\nAfter | it";
        let found: Vec<_> = tables(text)
            .map(|it| (text.get(it.head).unwrap(), text.get(it.body).unwrap()))
            .collect();
        assert_eq!(found, [("Plan | Fee\n", ":--|--:\nPro | 9\n")]);
    }
}
