//! Sentence boundaries: Unicode's, mended for hard-wrapped lines, lists and titles such as "Dr.".

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::offsets::{Piece, pieces};

/// Words whose full stop is usually followed by a capital in the same sentence.
const ABBREVIATIONS: &[&str] = &[
    "Dr.", "Mr.", "Mrs.", "Ms.", "Prof.", "St.", "vs.", "e.g.", "i.e.", "U.S.", "U.K.", "Mt.",
    "cf.", "z.B.",
];

/// Those that go on with a number.
const BEFORE_NUMBERS: &[&str] = &[
    "No.", "no.", "Nr.", "Fig.", "Art.", "Sec.", "Vol.", "p.", "pp.", "approx.", "ca.", "Jan.",
    "Feb.", "Aug.", "Sep.", "Sept.", "Oct.", "Nov.", "Dec.",
];

const BULLETS: &[&str] = &["-", "*", "+", "•", "–", "·", "◦", "‣", "▪", "■", "●", "○"];

/// In bytes.
const LONGEST_LEAD_IN: usize = 400;

/// The most characters without a letter that Unicode's rules are shown in a row.
const LONGEST_SCAN: usize = 64;

/// The sentences of a text, without the white space or list marks around them.
pub fn sentences(text: &str) -> Vec<Piece<'_>> {
    let mut ranges = Vec::new();
    for block in blocks(text) {
        let unwrapped = unwrap(text.get(block.clone()).unwrap_or_default());
        let mut unfinished = None;
        for (at, part) in unwrapped.split_sentence_bound_indices() {
            let start = unfinished.take().unwrap_or(at);
            let last_word = part.split_whitespace().next_back().unwrap_or_default();
            let following = unwrapped.get(at + part.len()..).unwrap_or_default();
            if goes_on(part, following) {
                unfinished = Some(start);
            } else if !last_word.is_empty() {
                let range = block.start + start..block.start + at + part.len();
                let whole = text.get(range.clone()).unwrap_or_default();
                ranges.push(
                    range.end - whole.trim_start().len()..range.start + whole.trim_end().len(),
                );
            }
        }
    }
    ranges.retain(|range| !range.is_empty());
    pieces(text, ranges).collect()
}

/// Where the last sentence of a paragraph stands, as a list's lead-in. Of a long one, only the end.
pub fn last_sentence(paragraph: &str) -> Option<Range<usize>> {
    let from = paragraph.ceil_char_boundary(paragraph.len().saturating_sub(LONGEST_LEAD_IN));
    let to_a_word = paragraph.get(from..)?.find(' ').filter(|_| from > 0);
    let from = from + to_a_word.unwrap_or(0);
    let last = sentences(paragraph.get(from..)?).pop()?.bytes;
    Some(from + last.start..from + last.end)
}

/// Whether the full stop at the end of `part` only shortens a word or a name.
fn goes_on(part: &str, following: &str) -> bool {
    let is_initial = |word: &str| matches!(word.as_bytes(), [b'A'..=b'Z', b'.']);
    let mut words = part
        .split_whitespace()
        .rev()
        .map(|word| word.trim_start_matches('('));
    let (last, before) = (words.next().unwrap_or_default(), words.next());
    // "Plan B." may end a sentence, so an initial needs another, or a title, beside it.
    let is_in_name = before.is_none_or(|word| is_initial(word) || ABBREVIATIONS.contains(&word))
        || following.get(..2).is_some_and(is_initial);
    !following.is_empty()
        && (ABBREVIATIONS.contains(&last)
            || BEFORE_NUMBERS.contains(&last)
                && following.starts_with(|c: char| c.is_ascii_digit())
            || is_initial(last) && is_in_name)
}

/// A text of the same length in bytes, made fit for Unicode's rules. They end a sentence at every
/// line break, and after a full stop they scan ahead to the next letter from each character, which
/// is quadratic in a long stretch without one.
fn unwrap(block: &str) -> String {
    let (mut unwrapped, mut since_letter) = (String::with_capacity(block.len()), 0);
    for c in block.chars() {
        since_letter = if c.is_alphabetic() {
            0
        } else {
            since_letter + 1
        };
        if since_letter > LONGEST_SCAN {
            unwrapped.extend(std::iter::repeat_n('X', c.len_utf8()));
            since_letter = 0;
        } else {
            unwrapped.push(if matches!(c, '\n' | '\r') { ' ' } else { c });
        }
    }
    unwrapped
}

/// Paragraphs, headings, list items and table rows. No sentence crosses one.
fn blocks(text: &str) -> Vec<Range<usize>> {
    let mut blocks: Vec<Range<usize>> = Vec::new();
    let (mut end, mut open) = (0, false);
    for line in text.split_inclusive('\n') {
        end += line.len();
        let trimmed = line.trim_start();
        let item = after_list_mark(trimmed);
        let stands_alone =
            trimmed.is_empty() || trimmed.starts_with(['#', '|']) || trimmed.starts_with("```");
        match blocks.last_mut() {
            Some(block) if open && item.is_none() && !stands_alone => block.end = end,
            _ => blocks.push(end - item.unwrap_or(trimmed).len()..end),
        }
        open = !stands_alone;
    }
    blocks
}

/// The rest of a line that begins with a bullet, a number, or a letter as in "(a)" and "iv)".
pub fn after_list_mark(line: &str) -> Option<&str> {
    let (mark, item) = line.split_once(' ')?;
    let is_a_number = |text: &str| text.parse::<u8>().is_ok();
    let is_a_letter = |text: &str| {
        matches!(text.as_bytes(), [b'a'..=b'z'])
            || (2..=4).contains(&text.len()) && text.chars().all(|c| "ivx".contains(c))
    };
    let bracketed = mark.strip_prefix('(').unwrap_or(mark).strip_suffix(')');

    let is_a_mark = BULLETS.contains(&mark)
        || mark.strip_suffix('.').is_some_and(is_a_number)
        || bracketed.is_some_and(|it| is_a_number(it) || is_a_letter(it));
    is_a_mark.then_some(item)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Vec<&str> {
        sentences(text)
            .into_iter()
            .map(|piece| piece.text)
            .collect()
    }

    #[test]
    fn a_wrapped_line_does_not_end_a_sentence() {
        assert_eq!(
            split("Refunds take\r\n30 days. Ask us."),
            ["Refunds take\r\n30 days.", "Ask us."]
        );
    }

    #[test]
    fn headings_paragraphs_and_list_items_stand_apart() {
        let text = "# Sizes\nWe sell two\n\n- small\n2. large ones";
        assert_eq!(
            split(text),
            ["# Sizes", "We sell two", "small", "large ones"]
        );
    }

    #[test]
    fn the_items_of_a_contract_stand_apart_too() {
        let text = "Not covered:\n(a) wear;\nb) loss;\n(iv) fire\n(see) below\n– rust\n▪ dust";
        assert_eq!(
            split(text),
            [
                "Not covered:",
                "wear;",
                "loss;",
                "fire\n(see) below",
                "rust",
                "dust"
            ]
        );
    }

    #[test]
    fn titles_and_decimals_do_not_end_a_sentence() {
        assert_eq!(
            split("Dr. Who paid 3.50 euros. He left."),
            ["Dr. Who paid 3.50 euros.", "He left."]
        );
    }

    #[test]
    fn initials_and_shortened_words_before_a_number_do_not_end_a_sentence() {
        let text = "J. K. Lee sent form No. 7 to the U.S. Navy. It was plan B. No. It failed.";
        assert_eq!(
            split(text),
            [
                "J. K. Lee sent form No. 7 to the U.S. Navy.",
                "It was plan B.",
                "No.",
                "It failed."
            ]
        );
    }

    #[test]
    fn a_long_stretch_without_letters_is_bounded_and_kept_out_of_the_sentences() {
        let text = format!("One.{}Two.", " ".repeat(1000));
        assert!(
            unwrap(&text)
                .split(char::is_alphabetic)
                .all(|stretch| stretch.len() <= LONGEST_SCAN)
        );
        assert_eq!(split(&text), ["One.", "Two."]);
    }

    #[test]
    fn chinese_sentences_end_at_their_own_full_stop() {
        assert_eq!(
            split("退款需要三十天。请联系我们。"),
            ["退款需要三十天。", "请联系我们。"]
        );
    }
}
