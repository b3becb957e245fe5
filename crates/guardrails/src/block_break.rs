//! The mark between the blocks of one text.

/// Stands between two blocks that are read as one text. It is a noncharacter, which Unicode keeps
/// for such uses.
///
/// Rules read the blocks both apart and joined. Every break is kept, in order, so the result splits
/// into as many blocks again. What replaces a match goes in the block where the match began.
pub const BLOCK_BREAK: char = '\u{fdd0}';
