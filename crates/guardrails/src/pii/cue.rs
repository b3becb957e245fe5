//! The words before a number, which often tell what it is.

use crate::fold::is_word;

/// Whether the nearest word that is on either list is among `cues`. One that ends in `*` is a stem.
pub fn nearest(before: &str, cues: &str, others: &str) -> Option<bool> {
    let before = before.to_lowercase();
    match (last(&before, cues), last(&before, others)) {
        (None, None) => None,
        (cue, other) => Some(cue > other),
    }
}

pub fn is_near(before: &str, cues: &str) -> bool {
    last(&before.to_lowercase(), cues).is_some()
}

fn last(text: &str, cues: &str) -> Option<usize> {
    let place = |cue: &str| {
        let stem = cue.trim_end_matches('*');
        let is_alone = |at: &usize| {
            let (before, after) = (
                text.get(..*at).unwrap_or_default(),
                text.get(at + stem.len()..).unwrap_or_default(),
            );
            !before.ends_with(is_word) && (stem != cue || !after.starts_with(is_word))
        };
        text.rmatch_indices(stem).map(|(at, _)| at).find(is_alone)
    };
    cues.split_whitespace().filter_map(place).max()
}
