//! The citation markers that a model writes. They are hints, and never proof.

use std::ops::Range;

/// What comes before a marker that has no brackets, in either case.
const BEFORE_BARE_MARKER: &str = "ccording to ";

/// One citation in a text.
#[derive(Debug, PartialEq)]
pub struct Marker {
    /// Where it stands, with its brackets.
    pub bytes: Range<usize>,
    /// The passages that it names.
    pub numbers: Vec<u32>,
}

/// Each `[S1]`, `[S1, S2]` or copied header, and a model's own `(S1)`, `[1]` or "according to S1".
///
/// Nothing in inline code is a marker, and nor is an index such as `args[1]`.
pub fn find(text: &str) -> Vec<Marker> {
    let mut markers = Vec::<Marker>::new();
    let mut is_in_code = false;
    for (start, sign) in text.match_indices(['[', '(', 'S', '`', '\n']) {
        let (before, rest) = text.split_at(start);
        let found = match sign {
            "`" | "\n" => {
                is_in_code = sign == "`" && !is_in_code;
                None
            }
            _ if is_in_code || is_index(before, rest) => None,
            "S" if before.ends_with(BEFORE_BARE_MARKER) => read_bare(rest),
            "S" => None,
            _ => read_bracketed(rest),
        };
        markers.extend(found.map(|(length, numbers)| Marker {
            bytes: start..start + length,
            numbers,
        }));
    }
    markers
}

fn is_index(before: &str, rest: &str) -> bool {
    before.ends_with(|c: char| c.is_ascii_alphanumeric())
        && rest.as_bytes().get(1).is_some_and(u8::is_ascii_digit)
}

/// The length and the number of the `S1` that `text` begins with.
fn read_bare(text: &str) -> Option<(usize, Vec<u32>)> {
    let word = text.split(|c: char| !c.is_alphanumeric()).next()?;
    Some((word.len(), vec![number(word)?]))
}

/// The length and the numbers of the marker in brackets that `text` begins with.
fn read_bracketed(text: &str) -> Option<(usize, Vec<u32>)> {
    // A bare number in parentheses is too often something else.
    let rest = text
        .strip_prefix('[')
        .or_else(|| text.strip_prefix('(').filter(|rest| rest.starts_with('S')))?;
    let (inside, after) = rest.split_at(rest.find(['[', ']', '(', ')', '\n'])?);
    if !after.starts_with([']', ')']) {
        return None;
    }

    let list = inside
        .split_once(": source=")
        .map_or(inside, |(list, _)| list);
    let numbers = list.split([',', ';']).map(number).collect::<Option<_>>()?;
    Some((inside.len() + 2, numbers))
}

fn number(text: &str) -> Option<u32> {
    text.trim().trim_start_matches('S').parse().ok()
}

/// The same text with spaces in place of its markers, so that every offset stays.
pub fn blank(text: &str) -> String {
    let mut blanked = String::with_capacity(text.len());
    for Marker { bytes, .. } in find(text) {
        blanked += text.get(blanked.len()..bytes.start).unwrap_or_default();
        blanked.extend(std::iter::repeat_n(' ', bytes.len()));
    }
    blanked += text.get(blanked.len()..).unwrap_or_default();
    blanked
}

/// The text without the markers in brackets and the spaces before them.
///
/// A bare marker stays, since its sentence needs it.
pub fn remove(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut done = 0;
    for Marker { bytes, .. } in find(text) {
        let is_bare = text.as_bytes().get(bytes.start) == Some(&b'S');
        if !is_bare {
            kept += text
                .get(done..bytes.start)
                .unwrap_or_default()
                .trim_end_matches(' ');
            done = bytes.end;
        }
    }
    kept + text.get(done..).unwrap_or_default()
}
