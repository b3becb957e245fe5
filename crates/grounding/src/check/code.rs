//! A block of code, which only the same code supports.

use whorl_ports::TimeSlice;
use whorl_types::answers::Verdict;

use super::literals;
use super::ruling::Ruling;
use crate::index::{Excerpt, Index};

/// A longer block is found whole or not at all.
const MOST_LINES: usize = 60;

/// It may be spaced otherwise, and leave out a shell's prompts and whole lines of one passage.
pub async fn check(code: &str, index: &Index, slice: &mut TimeSlice) -> Ruling {
    let lines = code
        .lines()
        .map(|line| line.trim().trim_start_matches("$ "));
    let lines = Vec::from_iter(lines.filter(|line| !line.is_empty()));

    let mut found = index.find(code, slice).await;
    if found.is_none() && lines.len() <= MOST_LINES {
        found = find_in_order(&lines, index, slice).await;
    }
    let Some(excerpt) = found else {
        return Ruling::unsupported(0.0);
    };

    // `--port 80` stands in `--port 8080`, and is other code.
    let ends = lines.iter().take(MOST_LINES).flat_map(|line| {
        let pieces = Vec::from_iter(literals::in_code(line));
        [pieces.first().cloned(), pieces.last().cloned()]
    });
    for end in ends.flatten() {
        if !index.holds(&end, slice).await {
            return Ruling::unsupported(0.0);
        }
    }
    Ruling {
        verdict: Verdict::Supported,
        score: 1.0,
        excerpts: vec![excerpt],
    }
}

/// The stretch of the first passage that has all the lines, in their order.
async fn find_in_order(lines: &[&str], index: &Index, slice: &mut TimeSlice) -> Option<Excerpt> {
    for (at, passage) in index.passages.iter().enumerate() {
        let (mut start, mut end) = (None, 0);
        let has_all = lines.iter().all(|line| {
            let found = passage.text.get(end..).and_then(|rest| rest.find(line));
            found.is_some_and(|offset| {
                start.get_or_insert(end + offset);
                end += offset + line.len();
                true
            })
        });
        if has_all {
            return Some(Excerpt {
                passage: at,
                bytes: start?..end,
            });
        }
        slice.yield_if_spent().await;
    }
    None
}
