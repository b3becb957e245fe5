//! Cuts a document section by section, and gives each chunk its place in the document.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use whorl_ports::TimeSlice;
use whorl_text::outline::{self, Section};
use whorl_text::{Piece, code_points, last_sentence, words};
use whorl_types::settings::Chunking;

use crate::chunk;

/// Each section takes a chunk, so a text of countless tiny ones could fill the index. One with more
/// than this many, and one more for so many bytes, is cut as if it had none.
const FREE_SECTIONS: usize = 64;
const BYTES_A_SECTION: usize = 32;

/// In code points.
const LONGEST_TABLE_HEAD: usize = 600;

const POINTERS: &[&str] = &["following", "follows", "these", "below"];

const NOT_IN_FRAGMENT: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'`')
    .add(b'#');

/// Where a chunk stands. It is stored, so a field is never renamed.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Context {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub anchor: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table_head: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lead_in: Option<String>,
}

impl Context {
    /// A document's URL, made to open here. One that has a fragment stays as it is.
    pub fn locate(&self, url: String) -> String {
        match (self.page, &self.anchor) {
            _ if url.contains('#') => url,
            (Some(page), _) => format!("{url}#page={page}"),
            (None, Some(anchor)) => {
                format!("{url}#{}", utf8_percent_encode(anchor, NOT_IN_FRAGMENT))
            }
            (None, None) => url,
        }
    }
}

/// Whether a text has pages, headings or tables that its chunks are to follow.
pub async fn is_structured(text: &str, slice: &mut TimeSlice) -> bool {
    let mut has_structure = false;
    for (count, section) in outline::sections(text).enumerate() {
        if count >= FREE_SECTIONS + text.len() / BYTES_A_SECTION {
            return false;
        }
        has_structure |= section.page.is_some() || !section.headings.is_empty();
        slice.yield_if_spent().await;
    }
    has_structure || (text.contains('|') && outline::tables(text).next().is_some())
}

/// The chunks of a text, in order. None crosses the end of a page or of a section.
pub fn chunks(
    text: &str,
    is_structured: bool,
    chunking: Chunking,
) -> impl Iterator<Item = (Piece<'_>, Context)> {
    let whole = (!is_structured).then(|| Section {
        bytes: 0..text.len(),
        ..Section::default()
    });
    let sections = is_structured
        .then(|| outline::sections(text))
        .into_iter()
        .flatten();

    let mut code_point = 0;
    let chunks = sections.chain(whole).flat_map(move |section| {
        let own = text.get(section.bytes.clone()).unwrap_or_default();
        let (byte, start) = (section.bytes.start, code_point);
        code_point += code_points(own);

        let mut tables = outline::tables(own).peekable();
        chunk::split(own, chunking).map(move |piece| {
            while tables
                .next_if(|table| table.body.end <= piece.bytes.start)
                .is_some()
            {}
            let around = tables
                .peek()
                .filter(|table| table.head.start < piece.bytes.start);
            let head = around.and_then(|table| own.get(table.head.clone()));
            let context = Context {
                page: section.page,
                headings: section.headings.clone(),
                anchor: section.anchor.clone(),
                table_head: head.map(|head| head.trim().chars().take(LONGEST_TABLE_HEAD).collect()),
                lead_in: None,
            };
            let piece = Piece {
                text: piece.text,
                bytes: byte + piece.bytes.start..byte + piece.bytes.end,
                code_points: start + piece.code_points.start..start + piece.code_points.end,
            };
            (piece, context)
        })
    });

    // A list goes on over the end of a page, and so is looked for in the whole text.
    let mut items = outline::items(text).peekable();
    chunks.map(move |(piece, context)| {
        let start = piece.bytes.start;
        while items.next_if(|item| item.bytes.end <= start).is_some() {}
        let around = items.peek().filter(|item| item.bytes.start <= start);
        let introduction = around.and_then(|item| text.get(item.introduction.clone()?));
        let lead_in = introduction.and_then(lead_in_of);
        (piece, Context { lead_in, ..context })
    })
}

/// A whole statement is one only if it points ahead. Before a numbered section, it ends the last.
fn lead_in_of(introduction: &str) -> Option<String> {
    let last = introduction.get(last_sentence(introduction)?)?;
    let points_ahead = || words(last).iter().any(|it| POINTERS.contains(&it.as_str()));
    (!last.ends_with(['.', '。']) || points_ahead())
        .then(|| Vec::from_iter(last.split_whitespace()).join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SMALL: Chunking = Chunking {
        size: 60,
        overlap: 10,
    };

    #[test]
    fn a_tables_later_chunks_begin_with_a_row_and_carry_its_head() {
        let rows = String::from_iter((1..=9).map(|n| format!("| Plan {n}. é | {n}0 |\n")));
        let text = format!("# Fees\n\n| Plan | Fee |\n|---|---|\n{rows}\n## After\n\nProse.");
        let found = Vec::from_iter(chunks(
            &text,
            true,
            Chunking {
                overlap: 0,
                ..SMALL
            },
        ));

        let [(_, first), later @ .., (_, last)] = found.as_slice() else {
            panic!()
        };
        assert_eq!((&first.table_head, &last.table_head), (&None, &None));
        assert!(later.len() >= 2);
        for (piece, context) in later {
            assert!(
                piece.text.starts_with("| Plan") && piece.text.ends_with("0 |"),
                "{piece:?}"
            );
            assert_eq!(context.table_head.as_deref(), Some("| Plan | Fee |"));
        }
        for (
            Piece {
                text: own,
                code_points,
                ..
            },
            _,
        ) in found
        {
            let span = text
                .chars()
                .take(code_points.end as usize)
                .skip(code_points.start as usize);
            assert_eq!(own, String::from_iter(span));
        }
    }

    #[test]
    fn a_lists_later_chunks_carry_its_lead_in_also_on_the_next_page() {
        let items = |numbers: std::ops::Range<u8>| {
            String::from_iter(numbers.map(|n| format!("- Mishap {n} at\n  sea\n")))
        };
        let (first, second) = (items(1..6), items(6..8));
        let text = format!(
            "# Cover\n\nRead on. We do not\ncover:\n\n{first}\u{c}{second}\n## Claims\n\n- By post\n\u{c}Call us.\u{c}"
        );
        let found = Vec::from_iter(chunks(&text, true, SMALL));

        assert!(found.len() >= 5);
        for (piece, context) in found {
            let is_later = piece.text.contains("Mishap") && !piece.text.contains("cover:");
            let expected = is_later.then_some("We do not cover:");
            assert_eq!(context.lead_in.as_deref(), expected, "{piece:?}");
        }
    }

    #[test]
    fn the_end_of_an_earlier_section_is_no_lead_in() {
        assert_eq!(lead_in_of("That is all. You waive the right.\n"), None);
        let ahead = "We do not cover the following.";
        assert_eq!(lead_in_of(ahead).as_deref(), Some(ahead));
        let long = lead_in_of(&format!("{}is not covered:", "something ".repeat(99)));
        assert!(long.unwrap().starts_with("something "));
    }

    #[test]
    fn a_url_opens_at_the_page_or_else_at_the_heading() {
        let url = |text, url: &str| {
            chunks(text, true, SMALL)
                .last()
                .unwrap()
                .1
                .locate(url.into())
        };
        assert_eq!(
            url("One.\u{c}## Two\nMore.\u{c}", "/a.pdf"),
            "/a.pdf#page=2"
        );
        assert_eq!(
            url("# A\nOne.\n## Café hours\nTwo.", "/a"),
            "/a#caf%C3%A9-hours"
        );
        assert_eq!(url("# A\nOne.", "/a"), "/a");
        assert_eq!(url("## B\nOne.", "/#/a"), "/#/a");
    }
}
