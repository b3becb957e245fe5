//! From byte ranges, which Rust slices by, to code points, which Whorl's offsets count.

use std::ops::Range;

/// A part of a longer text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    /// The part itself.
    pub text: &'a str,
    /// Where it stands in the longer text, for slicing.
    pub bytes: Range<usize>,
    /// The same place, as a client is told it.
    pub code_points: Range<u32>,
}

/// The pieces at these byte ranges, which must be in order of their starts. They may overlap.
pub fn pieces(
    text: &str,
    ranges: impl IntoIterator<Item = Range<usize>>,
) -> impl Iterator<Item = Piece<'_>> {
    let (mut byte, mut code_point) = (0, 0);
    ranges.into_iter().filter_map(move |bytes| {
        code_point += code_points(text.get(byte..bytes.start)?);
        byte = bytes.start;
        let text = text.get(bytes.clone())?;
        Some(Piece {
            text,
            bytes,
            code_points: code_point..code_point + code_points(text),
        })
    })
}

/// The length of a text in code points. It fits, since a guest's memory has 32-bit addresses.
pub fn code_points(text: &str) -> u32 {
    text.chars().count() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_count_code_points_even_where_pieces_overlap() {
        let found: Vec<_> = pieces("é日🙂ab", [0..5, 2..9, 9..11])
            .map(|p| (p.text, p.code_points))
            .collect();
        assert_eq!(found, [("é日", 0..2), ("日🙂", 1..3), ("ab", 3..5)]);
    }
}
