//! Splits a passage into sentences a window at a time, so that no step is long.

use std::ops::Range;

use whorl_text::sentences;

use crate::markers;

/// In bytes. A stored chunk is far shorter, and so is read in one.
const WINDOW: usize = 16 << 10;

/// A longer stretch without an end is cut, so that no claim has to read much of the evidence.
const LONGEST_SENTENCE: usize = 1200;

/// A sentence of a passage.
pub struct Found {
    pub bytes: Range<usize>,
    /// What looks like a marker in a document is neither a number nor a citation, and is blank.
    pub text: String,
}

/// The sentences of each window, in order.
pub fn sentences_by_window(passage: &str) -> impl Iterator<Item = Vec<Found>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        let rest = passage.get(start..).filter(|rest| !rest.is_empty())?;
        let window = markers::blank(rest.get(..rest.floor_char_boundary(WINDOW))?);
        let mut ranges: Vec<_> = sentences(&window).into_iter().map(|it| it.bytes).collect();

        // The last sentence may go on, so the next window begins with it, if that gets on far.
        let is_cut = window.len() < rest.len();
        let unfinished = ranges.pop_if(|last| is_cut && last.start >= WINDOW / 2);
        next += unfinished.map_or(window.len(), |last| last.start);

        let found = ranges
            .into_iter()
            .flat_map(|range| cut(&window, range))
            .map(|range| Found {
                bytes: start + range.start..start + range.end,
                text: window.get(range).unwrap_or_default().to_owned(),
            });
        Some(found.collect())
    })
}

fn cut(text: &str, sentence: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    sentence
        .clone()
        .step_by(LONGEST_SENTENCE)
        .map(move |start| {
            let end = sentence.end.min(start + LONGEST_SENTENCE);
            text.floor_char_boundary(start)..text.floor_char_boundary(end)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_window_cuts_a_sentence_of_a_long_passage() {
        let expected: Vec<_> = (0..3000)
            .map(|n| format!("Dr. Ødegård paid {n}.50 euros."))
            .collect();
        let passage = expected.join(" ");
        let found = sentences_by_window(&passage).flatten();
        let found: Vec<_> = found.map(|it| passage.get(it.bytes).unwrap()).collect();
        assert_eq!(found, expected);
    }
}
