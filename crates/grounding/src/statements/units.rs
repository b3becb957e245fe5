//! Where the statements of an answer stand: its sentences, rows of tables and blocks of code.

use std::ops::Range;

use whorl_text::sentences;

use crate::markers;

/// The most characters that an indented list mark takes.
const LONGEST_LIST_MARK: usize = 12;

/// The byte ranges of the statements, in order, without the white space around them.
pub fn find(answer: &str) -> Vec<Range<usize>> {
    let mut units = Vec::new();
    let mut prose_start = 0;
    let mut code_start = None;

    let mut end = 0;
    for line in answer.split_inclusive('\n') {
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
        } else if line.starts_with("[S") {
            // Some models open each line with its marker, and end none with a full stop.
            units.extend(prose(answer, prose_start..start));
            prose_start = start;
        }
    }

    match code_start {
        Some(opening) => units.push(opening..answer.trim_end().len()),
        None => units.extend(prose(answer, prose_start..end)),
    }
    units
}

fn prose(answer: &str, part: Range<usize>) -> Vec<Range<usize>> {
    let blanked = markers::blank(answer.get(part.clone()).unwrap_or_default());
    let in_answer = |bytes: Range<usize>| part.start + bytes.start..part.start + bytes.end;
    sentences(&blanked)
        .into_iter()
        .map(|it| in_answer(it.bytes))
        .collect()
}

/// Where the share of the statement that follows `gap` starts.
///
/// That is the start of its line if only a list mark stands between, and else the end of the gap.
pub fn start_with_list_mark(answer: &str, gap: Range<usize>) -> usize {
    let between = answer.get(gap.clone()).unwrap_or_default();
    let is_part_of_mark = |c: char| c.is_ascii_digit() || " \t-*+•.)".contains(c);
    match between.rsplit_once('\n') {
        Some((_, mark))
            if mark.chars().count() <= LONGEST_LIST_MARK && mark.chars().all(is_part_of_mark) =>
        {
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
