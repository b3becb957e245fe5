//! The chunker. The first byte of an input chooses the size, the second the overlap, and the rest
//! is the text.

use unicode_segmentation::UnicodeSegmentation;
use whorl_retrieval::chunk;
use whorl_text::Piece;
use whorl_types::settings::Chunking;

/// Chunks are exact, bounded and in order, lose nothing but white space, and cut nothing that fits.
pub fn chunks(bytes: &[u8]) {
    let [size, overlap, text @ ..] = bytes else {
        return;
    };
    let size = u32::from(*size).max(1);
    let chunking = Chunking {
        size,
        overlap: u32::from(*overlap) % size,
    };
    let text = String::from_utf8_lossy(text);
    let cuts = allowed_cuts(&text, size as usize);

    let mut previous: Option<Piece> = None;
    for piece in chunk::split(&text, chunking) {
        assert_eq!(piece.text, &text[piece.bytes.clone()]);
        assert_eq!(
            piece.code_points.start as usize,
            text[..piece.bytes.start].chars().count()
        );
        assert_eq!(piece.code_points.len(), piece.text.chars().count());
        assert!(
            (1..=size as usize).contains(&piece.code_points.len()),
            "{piece:?}"
        );
        assert_eq!(piece.text, piece.text.trim());
        assert!(
            cuts[piece.bytes.start] && cuts[piece.bytes.end],
            "{piece:?}"
        );

        match &previous {
            Some(previous) => check_neighbours(&text, previous, &piece, chunking),
            None => assert_eq!(text[..piece.bytes.start].trim(), ""),
        }
        previous = Some(piece);
    }
    assert_eq!(text[previous.map_or(0, |last| last.bytes.end)..].trim(), "");
}

fn check_neighbours(
    text: &str,
    first: &Piece,
    second: &Piece,
    Chunking { size, overlap }: Chunking,
) {
    // The stores find a chunk by its start, so no two may share one.
    assert!(first.bytes.start < second.bytes.start && first.bytes.end < second.bytes.end);
    assert!(
        first
            .code_points
            .end
            .saturating_sub(second.code_points.start)
            <= overlap
    );
    assert_eq!(
        text.get(first.bytes.end..second.bytes.start)
            .unwrap_or_default()
            .trim(),
        ""
    );

    // A chunk is less than half full only if what follows it could not have joined it.
    let together = second.code_points.end - first.code_points.start;
    assert!(
        first.code_points.len() >= size as usize / 2 || together > size,
        "{first:?} {second:?}"
    );
}

/// For each byte offset, whether a chunk may begin or end there.
fn allowed_cuts(text: &str, size: usize) -> Vec<bool> {
    let mut cuts = vec![true; text.len() + 1];
    let fits = |part: &&str| part.chars().count() <= size;
    for word in text.split_whitespace() {
        let unbreakable = if fits(&word) {
            vec![word]
        } else {
            word.graphemes(true).filter(fits).collect()
        };
        for part in unbreakable {
            let start = part.as_ptr().addr() - text.as_ptr().addr();
            cuts[start + 1..start + part.len()].fill(false);
        }
    }
    cuts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    /// Words, sentences and paragraphs, with accents, joined emoji, flags and odd white space.
    const TEXT: &str = "([a-cé日🙂🇩.。\"\u{301}\u{200d}]{1,30}[ \n\r\u{a0}\u{3000}]{0,3}){0,40}";

    proptest! {
        #![proptest_config(whorl_testing::seeded(2048))]

        #[test]
        fn any_text_is_cut_well(size in 1..60u8, overlap: u8, text in TEXT) {
            super::chunks(&[&[size, overlap], text.as_bytes()].concat());
        }
    }
}
