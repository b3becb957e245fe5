//! Cuts a text into overlapping chunks that keep their spans.
//!
//! A word is whatever lies between white space, so a URL or a part number stays whole. Splitting
//! libraries follow Unicode's word boundaries, which cut both.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;
use whorl_text::{Piece, pieces};
use whorl_types::settings::Chunking;

/// A stretch of text that no chunk boundary cuts.
struct Unit {
    bytes: Range<u32>,
    code_points: Range<u32>,
    ends_sentence: bool,
}

/// Chunks of at most `size` code points. Everything but white space is in at least one.
pub fn split(text: &str, chunking: Chunking) -> Vec<Piece<'_>> {
    let units = units(text, chunking.size as usize);
    let mut ranges = Vec::new();
    // `rest` begins with the `repeated` units that the previous chunk holds too.
    let (mut rest, mut repeated) = (units.as_slice(), 0);
    while let Some((chunk, following)) = rest.split_at_checked(units_in_chunk(rest, repeated, chunking.size)) {
        let (Some(first), Some(last)) = (chunk.first(), chunk.last()) else { break };
        ranges.push(first.bytes.start as usize..last.bytes.end as usize);
        let Some(next) = following.first() else { break };
        repeated = units_to_repeat(chunk, next, chunking);
        rest = rest.get(chunk.len() - repeated..).unwrap_or_default();
    }
    pieces(text, ranges).collect()
}

/// As many as fit, or up to the last sentence end if that fills at least half the window.
fn units_in_chunk(rest: &[Unit], repeated: usize, size: u32) -> usize {
    let start = rest.first().map_or(0, |unit| unit.code_points.start);
    let fitting = rest.partition_point(|unit| unit.code_points.end - start <= size);
    if fitting == rest.len() {
        return fitting;
    }
    let is_good_end = |unit: &Unit| unit.ends_sentence && unit.code_points.end - start >= size / 2;
    let good_end = rest.iter().take(fitting).rposition(is_good_end).filter(|at| *at >= repeated);
    good_end.map_or(fitting, |at| at + 1)
}

/// The tail that fits the overlap and leaves room for `next`, from a sentence's start if it has one.
fn units_to_repeat(chunk: &[Unit], next: &Unit, chunking: Chunking) -> usize {
    let end = chunk.last().map_or(0, |unit| unit.code_points.end);
    let earliest = end.saturating_sub(chunking.overlap).max(next.code_points.end.saturating_sub(chunking.size));
    let from = chunk.partition_point(|unit| unit.code_points.start < earliest).max(1);
    let starts_sentence = |at: &usize| chunk.get(at - 1).is_some_and(|before| before.ends_sentence);
    chunk.len() - (from..chunk.len()).find(starts_sentence).unwrap_or(from)
}

fn units(text: &str, size: usize) -> Vec<Unit> {
    let ranges = text.split_whitespace().flat_map(|word| parts(word, size)).map(|part| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        start..start + part.len()
    });
    let unit = |piece: Piece| {
        let after = text.get(piece.bytes.end..).unwrap_or_default();
        let ends_paragraph = after.chars().take_while(|c| c.is_whitespace()).filter(|c| *c == '\n').nth(1).is_some();
        let unquoted = piece.text.trim_end_matches(['"', '\'', '”', '’', ')', '」']);
        Unit {
            bytes: piece.bytes.start as u32..piece.bytes.end as u32,
            code_points: piece.code_points,
            ends_sentence: ends_paragraph || unquoted.ends_with(['.', '!', '?', '。', '！', '？']),
        }
    };
    pieces(text, ranges).map(unit).collect()
}

/// The word itself, or its characters if it is longer than the window, as a paragraph of Chinese is.
fn parts(word: &str, size: usize) -> Vec<&str> {
    let fits = |part: &str| part.chars().nth(size).is_none();
    if fits(word) {
        return vec![word];
    }
    let mut parts = Vec::new();
    for grapheme in word.graphemes(true) {
        if fits(grapheme) {
            parts.push(grapheme);
        } else {
            parts.extend(grapheme.split_inclusive(|_| true));
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn texts(text: &str, size: u32, overlap: u32) -> Vec<&str> {
        split(text, Chunking { size, overlap }).into_iter().map(|piece| piece.text).collect()
    }

    #[test]
    fn neighbours_share_the_words_that_fit_the_overlap() {
        assert_eq!(texts("aaa bbb ccc ddd eee", 11, 3), ["aaa bbb ccc", "ccc ddd eee"]);
    }

    #[test]
    fn a_chunk_prefers_to_end_with_a_sentence() {
        assert_eq!(texts("One two three. Four five six.", 20, 0), ["One two three.", "Four five six."]);
    }

    #[test]
    fn only_a_word_longer_than_the_window_is_cut() {
        assert_eq!(texts("a b-c/d.e f", 7, 2), ["a", "b-c/d.e", "f"]);
        assert_eq!(texts("abcdefghij", 4, 1), ["abcd", "defg", "ghij"]);
    }

    proptest! {
        #![proptest_config(whorl_testing::seeded(512))]

        #[test]
        fn chunks_are_exact_bounded_and_lose_nothing(
            text in "([a-cé日🙂.\u{301}]{1,30}[ \n]{0,3}){0,40}",
            (size, overlap) in (1..40u32).prop_flat_map(|size| (Just(size), 0..size)),
        ) {
            let chars: Vec<char> = text.chars().collect();
            let word_around = |at: usize| {
                let in_word = |c: &&char| !c.is_whitespace();
                (chars[..at].iter().rev().take_while(in_word).count(), chars[at..].iter().take_while(in_word).count())
            };
            let mut covered = 0;
            for piece in split(&text, Chunking { size, overlap }) {
                let (start, end) = (piece.code_points.start as usize, piece.code_points.end as usize);
                prop_assert_eq!(piece.text, String::from_iter(&chars[start..end]));
                prop_assert!(end - start <= size as usize && end > covered);
                prop_assert!(covered.saturating_sub(start) <= overlap as usize);
                prop_assert!(chars[covered.min(start)..start].iter().all(|c| c.is_whitespace()));
                for (before, after) in [word_around(start), word_around(end)] {
                    prop_assert!(before == 0 || after == 0 || before + after > size as usize);
                }
                covered = end;
            }
            prop_assert!(chars[covered..].iter().all(|c| c.is_whitespace()));
        }
    }
}
