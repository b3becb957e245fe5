//! The citation markers that a model writes. They are hints, and never proof.

use std::ops::Range;

/// Each `[S1]`, `[S1, S2]` or copied header, and a model's own `(S1)`, `[1]` or `S1`, with the numbers in it.
pub fn find(answer: &str) -> Vec<(Range<usize>, Vec<u32>)> {
    let number = |text: &str| text.trim().trim_start_matches('S').parse().ok();
    let read = |start: usize, rest: &str| {
        if rest.starts_with('S') {
            let word = answer
                .get(..start)?
                .ends_with("ccording to ")
                .then(|| rest.split(|c: char| !c.is_alphanumeric()).next())??;
            return Some((start..start + word.len(), vec![number(word)?]));
        }
        let rest = rest.strip_prefix('[').or_else(|| rest.strip_prefix('(').filter(|rest| rest.starts_with('S')))?;
        let inside = rest
            .get(..rest.find(['[', ']', '(', ')', '\n'])?)
            .filter(|it| matches!(rest.as_bytes().get(it.len()), Some(b']' | b')')))?;
        let list = inside.split_once(": source=").map_or(inside, |(marker, _)| marker);
        Some((start..start + inside.len() + 2, list.split([',', ';']).map(number).collect::<Option<_>>()?))
    };
    let mut is_code = false;
    let marker = |(start, sign): (usize, &str)| {
        is_code = is_code != (sign == "`") && sign != "\n";
        let (before, rest) = answer.split_at_checked(start)?;
        let is_index = before.ends_with(|c: char| c.is_ascii_alphanumeric())
            && rest.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
        if is_code || is_index { None } else { read(start, rest) }
    };
    answer.match_indices(['[', '(', 'S', '`', '\n']).filter_map(marker).collect()
}

/// The same text with spaces in their place, so that every offset stays.
pub fn blank(text: &str) -> String {
    replace(text, |marker| " ".repeat(marker.len()))
}

/// Without those in brackets, and the spaces before them.
pub fn remove(text: &str) -> String {
    const GAP: char = '\0';
    let gapped =
        replace(&text.replace(GAP, ""), |marker| if marker.starts_with('S') { marker.into() } else { GAP.into() });
    gapped
        .split_inclusive(GAP)
        .map(|part| part.strip_suffix(GAP).map_or(part, |part| part.trim_end_matches(' ')))
        .collect()
}

fn replace(text: &str, with: impl Fn(&str) -> String) -> String {
    let (mut replaced, mut done) = (String::with_capacity(text.len()), 0);
    for (range, _) in find(text) {
        replaced += text.get(done..range.start).unwrap_or_default();
        replaced += &with(text.get(range.clone()).unwrap_or_default());
        done = range.end;
    }
    replaced + text.get(done..).unwrap_or_default()
}
