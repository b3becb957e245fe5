//! The ways to read a text. A rule goes over a text once for each.
//!
//! No one reading finds everything: without its asterisks `blue**finch**` is one word, and
//! `a*bluefinch` hides one.

use std::ops::RangeInclusive;

use crate::block_break::BLOCK_BREAK;
use crate::escape::{INTRODUCERS, Reader};
use crate::fold::{decorates, may_decorate};

const EMPHASIS: [char; 3] = ['*', '~', '`'];
/// The elements that a browser shows inside a word.
const INLINE_ELEMENTS: &str = "a abbr b bdi bdo big cite code del em font i ins kbd mark s samp \
    small span strike strong sub sup tt u var wbr";
const LONGEST_TAG: usize = 128;
/// Unicode's tag characters copy ASCII. People see none, and models read them.
const TAGS: RangeInclusive<char> = '\u{e0020}'..='\u{e007e}';
const TAG_OFFSET: u32 = 0xe0000;
/// What a Chinese or Japanese keyboard gives for the dot's key.
const FULL_STOPS: [char; 2] = ['。', '｡'];

#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// Escapes stay, for a term or a pattern that spells one out. A match counts if it holds an
    /// escape.
    Literal,
    /// Escapes are read as what they stand for. Every match counts.
    Decoded,
    /// Decoded, and as it is taken in: without markup, decoration or the breaks between blocks, and
    /// with stand-ins read as what they stand in for. A match counts if it depends on that.
    Rendered,
}

/// What a reading makes of the next bytes of a text.
pub enum Unit {
    /// The same as in the decoded reading.
    Same(char),
    /// Not the same as in the decoded reading.
    Different(char),
    /// A character of a text that is hidden in another.
    Hidden(char),
    Skipped,
}

/// What has been read so far, as far as it bears on the next unit.
pub struct Context<'a> {
    pub folded: &'a str,
    pub is_in_query: bool,
}

impl Reading {
    /// Nothing at the quotation mark that ends a JSON string.
    pub fn next(self, reader: &mut Reader, context: &Context) -> Option<Unit> {
        match self {
            Self::Decoded => reader.decoded().map(Unit::Same),
            Self::Literal => {
                let mut decoder = *reader;
                let (_, c) = (decoder.decoded(), reader.written()?);
                Some(if decoder.remaining() == reader.remaining() {
                    Unit::Same(c)
                } else {
                    Unit::Different(c)
                })
            }
            Self::Rendered => reader.decoded().map(|c| render(c, reader, context)),
        }
    }

    /// False if this reading is sure to find nothing in a whole text that the decoded one does not.
    pub fn may_matter(self, text: &str) -> bool {
        match self {
            Self::Decoded => true,
            Self::Literal => text.contains(INTRODUCERS),
            Self::Rendered => text.contains(may_be_rendered),
        }
    }
}

/// Whether [`render`] may make something else of `c`, or of an escape that `c` begins.
fn may_be_rendered(c: char) -> bool {
    if c.is_ascii() {
        return INTRODUCERS.contains(&c) || EMPHASIS.contains(&c) || matches!(c, '<' | '+');
    }
    c == BLOCK_BREAK
        || TAGS.contains(&c)
        || FULL_STOPS.contains(&c)
        || is_like_a_hyphen(c)
        || may_decorate(c)
}

fn render(c: char, reader: &mut Reader, context: &Context) -> Unit {
    let follows = |class: fn(&char) -> bool| {
        context
            .folded
            .chars()
            .next_back()
            .is_some_and(|last| class(&last))
    };
    match c {
        _ if c == BLOCK_BREAK || EMPHASIS.contains(&c) => Unit::Skipped,
        '<' if reader.attempt(inline_tag).is_some() => Unit::Skipped,
        '+' if context.is_in_query && follows(char::is_ascii_alphanumeric) => Unit::Different(' '),
        _ if c.is_ascii() => Unit::Same(c),
        _ if TAGS.contains(&c) => {
            char::from_u32(u32::from(c) - TAG_OFFSET).map_or(Unit::Skipped, Unit::Hidden)
        }
        _ if is_like_a_hyphen(c) && follows(char::is_ascii_digit) => Unit::Different('-'),
        _ if FULL_STOPS.contains(&c) && follows(char::is_ascii_alphanumeric) => {
            Unit::Different('.')
        }
        _ if decorates(c, context.folded) => Unit::Skipped,
        _ => Unit::Same(c),
    }
}

/// What people put between groups of digits. A Japanese keyboard gives `ー` for the hyphen's key.
fn is_like_a_hyphen(c: char) -> bool {
    "ーｰ—―─━﹘⁃˗֊־ㅡ一・･·•".contains(c)
}

/// What follows the `<` of an inline element's tag, or of a comment.
fn inline_tag(reader: &mut Reader) -> Option<()> {
    let mut tag = String::new();
    loop {
        // JSON must be seen to begin, so no bracket is skipped.
        let c = reader
            .decoded()
            .filter(|c| !matches!(*c, '<' | '{' | '[' | '\n' | BLOCK_BREAK))?;
        tag.push(c.to_ascii_lowercase());
        let name = tag.strip_prefix('/').unwrap_or(&tag);
        let mut known = INLINE_ELEMENTS.split_ascii_whitespace();
        let is_possible = match name.split_once([' ', '/', '>']) {
            _ if tag.starts_with("!--") => true,
            Some((name, _)) => known.any(|it| it == name),
            None => known.chain(["!--"]).any(|it| it.starts_with(name)),
        };
        (is_possible && tag.len() <= LONGEST_TAG).then_some(())?;
        if c == '>' {
            return Some(());
        }
    }
}
