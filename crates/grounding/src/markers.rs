//! The citation markers that a model writes. They are hints, and never proof.

use std::ops::Range;

/// What opens a marker, and what then closes it. A longer opening stands before its own beginning.
const BRACKETS: [(&str, &str); 13] = [
    ("<sup>[", "]</sup>"),
    ("**[", "]**"),
    ("^[", "]"),
    ("\\[", "\\]"),
    ("[[", "]]"),
    ("([", "])"),
    ("[", "]"),
    ("(", ")"),
    ("{", "}"),
    ("【", "】"),
    ("［", "］"),
    ("〔", "〕"),
    ("（", "）"),
];

/// What a passage is called before its number, in lower case. A plural may follow.
#[rustfmt::skip]
const LABELS: [&str; 12] = [
    "see", "source", "passage", "document", "doc", "evidence", "block", "reference", "ref",
    "citation", "cite", "quelle",
];

/// After these, `S1` is a marker without brackets. Elsewhere it may be a product.
const BEFORE_BARE_MARKER: [&str; 3] = ["ccording to ", "ource: ", "ources: "];

/// In bytes, between the brackets. A copied header holds a document's id.
const LONGEST: usize = 512;

/// A higher number without an `S` is a year or an amount.
const HIGHEST_PLAIN_NUMBER: u32 = 99;

/// One citation in a text.
#[derive(Debug, PartialEq)]
pub struct Marker {
    /// Where it stands, with its brackets.
    pub bytes: Range<usize>,
    /// The passages that it names.
    pub numbers: Vec<u32>,
    /// It has no brackets, and its sentence needs it, as in "Passage 2 says so."
    pub is_bare: bool,
}

/// Each `[S1]` or copied header, and a model's own forms, such as `(S1, S2)`, `【1†source】`,
/// `[Source 1-3]` or "according to S1". Markers in a row are one.
///
/// Nothing in inline code is a marker, and nor is an index such as `args[1]`.
pub fn find(text: &str) -> Vec<Marker> {
    let mut markers = Vec::<Marker>::new();
    let mut is_in_code = false;
    for (start, sign) in text.match_indices(|c| "[({<*^\\【［〔（SPp`\n".contains(c)) {
        let read = markers.last().map_or(0, |last| last.bytes.end);
        let (Some(before), Some(rest)) = (text.get(read..start), text.get(start..)) else {
            continue;
        };
        let is_bare = matches!(sign, "S" | "P" | "p");
        let found = match sign {
            "`" | "\n" => {
                is_in_code = sign == "`" && !is_in_code;
                None
            }
            _ if is_in_code || is_index(before, rest) => None,
            "(" if before.ends_with(']') => None,
            _ if is_bare => read_bare(before, rest),
            _ => read_bracketed(rest),
        };
        let Some((length, numbers)) = found else {
            continue;
        };

        match markers.last_mut() {
            Some(last) if !is_bare && !last.is_bare && is_separator(before) => {
                last.bytes.end = start + length;
                last.numbers.extend(numbers);
            }
            _ => markers.push(Marker {
                bytes: start..start + length,
                numbers,
                is_bare,
            }),
        }
    }
    markers
}

fn is_separator(between: &str) -> bool {
    matches!(between, "" | " " | "," | ", " | "; " | "、")
}

fn is_index(before: &str, rest: &str) -> bool {
    let is_plain = |inside: &str| inside.starts_with(|c: char| c.is_ascii_digit());
    before.ends_with(|c: char| c.is_ascii_alphanumeric())
        && rest.strip_prefix('[').is_some_and(is_plain)
}

/// The length and the numbers of the `S1` or "passages 1 and 2" that `text` begins with.
fn read_bare(before: &str, text: &str) -> Option<(usize, Vec<u32>)> {
    let is_passage = text
        .get(.."passage".len())
        .is_some_and(|word| word.eq_ignore_ascii_case("passage"));
    let is_announced = BEFORE_BARE_MARKER.iter().any(|it| before.ends_with(it));
    if before.ends_with(char::is_alphanumeric) || !(is_passage || is_announced) {
        return None;
    }

    // The longest beginning that is a list of passages, and ends with a whole number.
    let line = text.get(..text.floor_char_boundary(40))?.lines().next()?;
    let digits = line.rmatch_indices(|c: char| c.is_ascii_digit());
    digits.map(|(at, _)| at + 1).find_map(|end| {
        let (list, after) = text.split_at_checked(end)?;
        let numbers = numbers(list, true).filter(|_| !after.starts_with(char::is_alphanumeric))?;
        Some((end, numbers))
    })
}

/// The length and the numbers of the marker in brackets that `text` begins with.
fn read_bracketed(text: &str) -> Option<(usize, Vec<u32>)> {
    let near = text.get(..text.floor_char_boundary(LONGEST))?;
    BRACKETS.iter().find_map(|(open, close)| {
        let (inside, after) = near.strip_prefix(open)?.split_once(close)?;
        if inside.contains('\n') || open.len() == 1 && inside.contains('[') {
            return None;
        }

        // A copied header goes on with its fields, and some models name the file or the place.
        let before_fields = inside
            .split_once(": ")
            .filter(|(_, fields)| is_field(fields));
        let list = ["†", ", step ", ", line ", ", page "].iter().try_fold(
            before_fields.map_or(inside, |(list, _)| list),
            |list, more| list.split(more).next(),
        )?;
        // A bare number in parentheses is too often something else.
        let numbers = numbers(list, matches!(*open, "(" | "（" | "{"))?;
        Some((near.len() - after.len() + link_length(after), numbers))
    })
}

/// Whether a text opens as `source=` does.
fn is_field(text: &str) -> bool {
    text.split_once('=')
        .is_some_and(|(name, _)| name.bytes().all(|it| it.is_ascii_lowercase()))
}

/// Some models make a marker a link.
fn link_length(after: &str) -> usize {
    let target = after.strip_prefix('(').and_then(|it| it.split_once(')'));
    target
        .filter(|(target, _)| target.starts_with('#') || target.contains("://"))
        .filter(|(target, _)| !target.contains(char::is_whitespace))
        .map_or(0, |(target, _)| target.len() + 2)
}

/// The numbers in a list such as `S1, S3` or `sources 1-3`, if it holds nothing else.
fn numbers(list: &str, needs_label: bool) -> Option<Vec<u32>> {
    let list = list.to_lowercase();
    // The frame's own example, copied as it stands.
    if matches!(list.as_str(), "s{n}" | "sn") && !needs_label {
        return Some(Vec::new());
    }

    let (mut numbers, mut has_label, mut is_range) = (Vec::new(), false, false);
    let is_between = |c: char| " ,;:&#^*{}[]，、".contains(c);
    for word in list.split(is_between).filter(|word| !word.is_empty()) {
        for part in word.split_inclusive(['-', '–']) {
            let item = part.trim_end_matches(['-', '–']);
            let digits = item.trim_start_matches(char::is_alphabetic);
            let label = item.strip_suffix(digits)?;
            let name = label.strip_suffix('s').unwrap_or(label);
            if !(name.is_empty() || label == "and" || LABELS.contains(&name)) {
                return None;
            }
            has_label |= !matches!(label, "" | "and" | "see");

            if !digits.is_empty() {
                let highest = if label == "s" {
                    u32::MAX
                } else {
                    HIGHEST_PLAIN_NUMBER
                };
                let number = digits.parse().ok().filter(|it| *it <= highest)?;
                let first = numbers
                    .last()
                    .filter(|_| is_range)
                    .map(|last: &u32| last.saturating_add(1));
                numbers.extend(first.unwrap_or(number)..number.min(HIGHEST_PLAIN_NUMBER));
                numbers.push(number);
                (has_label || !needs_label).then_some(())?;
            }
            is_range = item != part;
        }
    }
    (!numbers.is_empty()).then_some(numbers)
}

/// The same text with spaces in place of its markers in brackets, so that every offset stays.
pub fn blank(text: &str) -> String {
    let mut blanked = String::with_capacity(text.len());
    for Marker { bytes, .. } in find(text).into_iter().filter(|it| !it.is_bare) {
        blanked += text.get(blanked.len()..bytes.start).unwrap_or_default();
        blanked.extend(std::iter::repeat_n(' ', bytes.len()));
    }
    blanked += text.get(blanked.len()..).unwrap_or_default();
    blanked
}

/// The text without its markers in brackets, and the spaces before them.
pub fn remove(text: &str) -> String {
    rewrite(text, |bare| bare)
}

/// As [`remove`], and with "the passage" for each bare marker, whose number is no figure.
pub fn generalize(text: &str) -> String {
    rewrite(text, |_| "the passage")
}

fn rewrite<'a>(text: &'a str, in_place_of_bare: impl Fn(&'a str) -> &'a str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut done = 0;
    for Marker { bytes, is_bare, .. } in find(text) {
        let before = text.get(done..bytes.start).unwrap_or_default();
        done = bytes.end;
        if is_bare {
            kept += before;
            kept += in_place_of_bare(text.get(bytes).unwrap_or_default());
        } else {
            kept += before.trim_end_matches(' ');
        }
    }
    kept + text.get(done..).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_is_read_however_it_is_written() {
        #[rustfmt::skip]
        let forms = [
            "[S1][S2]", "[S1], [S2]", "[s1; s2]", "[S 1, S 2]", "[S1-S2]", "[1–2]", "(S1 and S2)",
            "[^1][^2]", "【S1】【S2】", "【1†source】【2†faq.md】", "［S1，S2］", "[[S1]] [[S2]]",
            "**[S1, S2]**", "[**S1**, **S2**]", "\\[S1, S2\\]", "<sup>[1][2]</sup>", "{S1,S2}",
            "[Source 1, Source 2]", "(Sources: S1, S2)", "(see passages 1 & 2)", "[doc1][doc2]",
            "([S1], [S2])", "[S{1}][S{2}]", "[S1](https://a.example/b) [S2](#b)",
            "[S1: source=a%20b@1 span=0-9] [S2: marker=2]",
        ];
        for form in forms {
            let text = format!("Tea is hot {form}.");
            let numbers = Vec::from_iter(find(&text).into_iter().flat_map(|it| it.numbers));
            assert_eq!(
                (remove(&text), numbers),
                ("Tea is hot.".into(), vec![1, 2]),
                "{form}"
            );
        }
    }

    #[test]
    fn what_only_looks_like_one_stays() {
        for text in [
            "Use args[1], `x = [2]` or a{2}.",
            "It has three (3) parts (see 4), of 5 m<sup>2</sup>.",
            "The report [2024] of [Settings](s1) is in S3 (version 2).",
            "Tin [or lead 2] and the bypassage 4 (and 5).",
        ] {
            assert_eq!(find(text), [], "{text}");
        }
    }

    #[test]
    fn a_bare_marker_stays_in_its_sentence_and_is_no_figure() {
        let text = "Passages 1 and 3 say, according to S2, that it takes 5 days.";
        assert_eq!(remove(text), text);
        assert_eq!(
            generalize(text),
            "the passage say, according to the passage, that it takes 5 days."
        );
    }
}
