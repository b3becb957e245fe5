//! Reads one character from a text in which it may be escaped: for JSON, a URL, HTML, Markdown or
//! source code.

use std::cell::Cell;

/// Escapes inside escapes, as in `%2540` or `&amp;#64;`. JSON's own come on top.
const MOST_LAYERS: u8 = 2;
/// `&CounterClockwiseContourIntegral;`
const LONGEST_ENTITY: usize = 33;

/// The characters that begin an escape.
pub const INTRODUCERS: [char; 3] = ['%', '&', '\\'];

/// A place in a text that may not be complete.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    rest: &'a str,
    is_in_string: bool,
    /// Set when a character is asked for that has not come yet.
    starved: &'a Cell<bool>,
}

impl<'a> Reader<'a> {
    /// `is_in_string` tells whether the text starts inside a JSON string.
    pub fn new(text: &'a str, is_in_string: bool, starved: &'a Cell<bool>) -> Self {
        Self {
            rest: text,
            is_in_string,
            starved,
        }
    }

    /// How many bytes are left.
    pub fn remaining(&self) -> usize {
        self.rest.len()
    }

    /// The next character, with every escape undone.
    pub fn decoded(&mut self) -> Option<char> {
        self.read(MOST_LAYERS)
    }

    /// The next character, with only the escapes of its JSON string undone. Nothing at the end of
    /// that string.
    pub fn written(&mut self) -> Option<char> {
        match self.raw()? {
            '"' if self.is_in_string => None,
            '\\' if self.is_in_string => self.attempt(Self::json_escape).or(Some('\\')),
            c => Some(c),
        }
    }

    /// Moves on only if `read` succeeds.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut trial = *self;
        read(&mut trial).inspect(|_| *self = trial)
    }

    fn raw(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        self.starved.set(self.starved.get() || next.is_none());
        next
    }

    fn json_escape(&mut self) -> Option<char> {
        match self.raw()? {
            'n' => Some('\n'),
            't' => Some('\t'),
            'r' => Some('\r'),
            'b' => Some('\u{8}'),
            'f' => Some('\u{c}'),
            c @ ('"' | '\\' | '/') => Some(c),
            'u' => utf16(&mut || self.raw()),
            _ => None,
        }
    }

    fn read(&mut self, layers: u8) -> Option<char> {
        let Some(inner) = layers.checked_sub(1) else {
            return self.written();
        };
        let first = self.read(inner)?;
        let escape = match first {
            '%' => percent,
            '&' => entity,
            '\\' => backslash,
            _ => return Some(first),
        };
        self.attempt(|reader| escape(&mut || reader.read(inner)))
            .or(Some(first))
    }
}

/// All of a text, with each character as `read` gives it.
pub fn undo(text: &str, is_in_string: bool, read: impl Fn(&mut Reader) -> Option<char>) -> String {
    let starved = Cell::new(false);
    let mut reader = Reader::new(text, is_in_string, &starved);
    // Only the quotation mark that ends a string is read as nothing.
    std::iter::from_fn(|| (reader.remaining() > 0).then(|| read(&mut reader).unwrap_or('"')))
        .collect()
}

/// Gives the characters after an introducer.
type Next<'a> = dyn FnMut() -> Option<char> + 'a;

fn hex(digits: usize, next: &mut Next) -> Option<u32> {
    (0..digits).try_fold(0, |value, _| Some(value << 4 | next()?.to_digit(16)?))
}

/// What follows `\u`, with the second half of a surrogate pair.
fn utf16(next: &mut Next) -> Option<char> {
    let first = hex(4, next)?;
    char::from_u32(first).or_else(|| {
        (next()? == '\\' && next()? == 'u').then_some(())?;
        char::decode_utf16([first as u16, hex(4, next)? as u16])
            .next()?
            .ok()
    })
}

fn percent(next: &mut Next) -> Option<char> {
    let first = hex(2, next)? as u8;
    let mut bytes = vec![first];
    for _ in 1..first.leading_ones().min(4) {
        next().filter(|c| *c == '%')?;
        bytes.push(hex(2, next)? as u8);
    }
    str::from_utf8(&bytes).ok()?.chars().next()
}

fn entity(next: &mut Next) -> Option<char> {
    let mut name = String::from('&');
    while !name.ends_with(';') {
        let is_part = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '#' | ';');
        name.push(
            next()
                .filter(is_part)
                .filter(|_| name.len() < LONGEST_ENTITY)?,
        );
    }
    match name
        .strip_prefix("&#")
        .and_then(|number| number.strip_suffix(';'))
    {
        Some(number) => char::from_u32(match number.strip_prefix(['x', 'X']) {
            Some(digits) => u32::from_str_radix(digits, 16).ok()?,
            None => number.parse().ok()?,
        }),
        None => str::from_utf8(htmlize::ENTITIES.get(name.as_bytes())?)
            .ok()?
            .chars()
            .next(),
    }
}

/// `\n` and `\t` stay as they are, since they are as likely to be part of a Windows path.
fn backslash(next: &mut Next) -> Option<char> {
    match next()? {
        'u' => utf16(next),
        'U' => char::from_u32(hex(8, next)?),
        'x' => char::from_u32(hex(2, next)?),
        '"' => None,
        c => c.is_ascii_punctuation().then_some(c),
    }
}
