//! Where the statements of an answer stand: its sentences, rows of tables and blocks of code.

use std::ops::Range;

use whorl_protocol::thinking;
use whorl_text::{after_list_mark, sentences};

use super::phrases::leads_in;
use crate::markers;

/// The most characters that an indented list mark takes.
const LONGEST_LIST_MARK: usize = 12;

/// One statement's place.
pub struct Unit {
    /// Without the white space around it.
    pub bytes: Range<usize>,
    pub is_reasoning: bool,
}

/// The statements, in order.
pub fn find(answer: &str) -> Vec<Unit> {
    let (mut units, mut read) = (Vec::new(), 0);
    let said = |part| {
        in_part(answer, part).into_iter().map(|bytes| Unit {
            bytes,
            is_reasoning: false,
        })
    };
    for block in thinking::blocks(answer) {
        units.extend(said(read..block.start));
        read = block.end;
        units.push(Unit {
            bytes: block,
            is_reasoning: true,
        });
    }
    units.extend(said(read..answer.len()));
    units
}

fn in_part(answer: &str, part: Range<usize>) -> Vec<Range<usize>> {
    let text = answer.get(part.clone()).unwrap_or_default();
    let mut units = Vec::new();
    let mut prose_start = part.start;
    let mut code_start = None;

    let mut end = part.start;
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        let trimmed = end - line.trim_start().len()..start + line.trim_end().len();

        if let Some(opening) = code_start {
            if is_fence(line) {
                units.push(opening..trimmed.end);
                code_start = None;
                prose_start = end;
            }
        } else if is_fence(line) {
            units.extend(prose(answer, prose_start..start));
            code_start = Some(trimmed.start);
        } else if line.trim_start().starts_with('|') {
            units.extend(prose(answer, prose_start..start));
            units.push(trimmed);
            prose_start = end;
        } else {
            // Some models open each line with its marker, and end none with a full stop.
            if line.starts_with("[S") || line.starts_with("**") {
                units.extend(prose(answer, prose_start..start));
                prose_start = start;
            }
            let words = markers::remove(line.trim());
            if leads_in(&words) || is_bold(&words) {
                units.extend(prose(answer, prose_start..end));
                prose_start = end;
            }
        }
    }

    match code_start {
        Some(opening) => units.push(opening..part.start + text.trim_end().len()),
        None => units.extend(prose(answer, prose_start..end)),
    }
    units
}

fn prose(answer: &str, part: Range<usize>) -> Vec<Range<usize>> {
    let blanked = markers::blank(answer.get(part.clone()).unwrap_or_default());
    let mut found = Vec::from_iter(sentences(&blanked).into_iter().map(|it| it.bytes));
    // The full stop of "## 2. Install" ends no sentence.
    found.dedup_by(|next, kept| {
        let text = blanked.get(kept.clone()).unwrap_or_default();
        let is_number = ordinal(text).is_some_and(|digits| digits.end + 1 == text.len());
        let goes_on = is_number && blanked.get(kept.end..next.start) == Some(" ");
        if goes_on {
            kept.end = next.end;
        }
        goes_on
    });
    let in_answer = |bytes: Range<usize>| part.start + bytes.start..part.start + bytes.end;
    found.into_iter().map(in_answer).collect()
}

/// Whether all of a line is in bold, as models write a heading.
pub fn is_bold(line: &str) -> bool {
    let inside = line.strip_prefix("**").and_then(|it| it.strip_suffix("**"));
    inside.is_some_and(|inside| !inside.is_empty() && !inside.contains("**"))
}

/// Where the digits stand in a line that opens as `2.`, `### 2)` or `**Step 2:**` does.
pub fn ordinal(line: &str) -> Option<Range<usize>> {
    let rest = line.trim_start_matches([' ', '\t', '#', '*']);
    let (rest, ends) = match rest.strip_prefix("Step ") {
        Some(rest) => (rest, ".):"),
        None => (rest, ".)"),
    };
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = line.len() - rest.len()..line.len() - after.len();
    let after = after.strip_prefix(|c| ends.contains(c))?;
    let is_whole = after.is_empty() || after.starts_with([' ', '*']);
    ((1..=2).contains(&digits.len()) && is_whole).then_some(digits)
}

/// Where the share of the statement that follows `gap` starts.
///
/// That is the start of its line if only a list mark stands between, and else the end of the gap.
pub fn start_with_list_mark(answer: &str, gap: Range<usize>) -> usize {
    let between = answer.get(gap.clone()).unwrap_or_default();
    let is_all_mark = |mark: &str| {
        let rest = after_list_mark(mark.trim_start()).unwrap_or(mark);
        rest.trim().is_empty()
    };
    match between.rsplit_once('\n') {
        Some((_, mark)) if mark.chars().count() <= LONGEST_LIST_MARK && is_all_mark(mark) => {
            gap.end - mark.len()
        }
        _ => gap.end,
    }
}

/// Whether a line opens or closes a block of code. It holds no more than the name of a language.
pub fn is_fence(line: &str) -> bool {
    let language = line
        .trim()
        .strip_prefix("```")
        .map(|rest| rest.trim_start_matches('`').trim());
    language.is_some_and(|language| !language.contains(['`', ' ']))
}

/// Whether a line is the one under the head of a table.
pub fn is_table_rule(line: &str) -> bool {
    line.contains("--") && line.chars().all(|c| "|-: \t".contains(c))
}
