//! What the texts of one call share: the values that have been masked, and a bound on findings.
//!
//! A placeholder is a keyed hash of its value. So it is the same on every turn and every node with
//! nothing stored, it cannot be guessed, and it is restored only in the reply to a request that
//! held the value.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use hmac::{Hmac, KeyInit, Mac};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use sha2::Sha256;

use crate::block_break::BLOCK_BREAK;
use crate::cursor::Cursor;
use crate::escape;
use crate::syntax::Syntax;
use crate::terms::Terms;

/// With no vowel and no digit, a tag is never a word or a number to a later guardrail.
const ALPHABET: &str = "bcdfghjkmnpqrstvwxz";
const TAG_LENGTH: usize = 12;
/// A shorter value is too common to be masked wherever it comes again.
const SHORTEST_RECURRING: usize = 4;
/// A longer one is redacted, since a model could have it written out many times.
const LONGEST_VALUE: usize = 4096;

/// What would end a value in a URL, or change it.
const URL_SYNTAX: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'&')
    .add(b'+');

/// A match that is to be replaced.
pub(crate) struct Matched<'a> {
    pub folded: &'a str,
    /// As it stands in the text.
    pub raw: &'a str,
    pub syntax: Syntax,
    /// Its rule has read its escapes as what they stand for.
    pub is_decoded: bool,
}

/// How a masked value was written. All the ways to write one value share a placeholder.
struct Spelling {
    plain: String,
    /// Only if it came with a URL's escapes.
    in_url: Option<String>,
}

/// What the texts of one call share.
#[derive(Default)]
pub struct Session {
    key: Option<Hmac<Sha256>>,
    /// Each value, with its label.
    pub(crate) values: RefCell<Terms>,
    /// Each placeholder in lower case, with its tag.
    pub(crate) placeholders: RefCell<Terms>,
    /// By tag.
    spellings: RefCell<BTreeMap<String, Spelling>>,
    pub(crate) findings: Cell<usize>,
}

impl Session {
    /// Placeholders are made from `key`. Without one, what would be masked is redacted.
    pub fn new(key: Option<&[u8]>) -> Rc<Self> {
        Rc::new(Self {
            key: key.and_then(|key| Hmac::new_from_slice(key).ok()),
            ..Self::default()
        })
    }

    /// Whether there is any placeholder to restore.
    pub fn has_masked(&self) -> bool {
        !self.placeholders.borrow().is_empty()
    }

    pub(crate) fn mask(&self, label: &str, matched: &Matched) -> Option<String> {
        let value = matched.folded;
        let hash = self
            .key
            .clone()
            .filter(|_| value.len() <= LONGEST_VALUE)?
            .chain_update(value)
            .finalize();
        let letter = |byte: u8| ALPHABET.chars().nth(usize::from(byte) % ALPHABET.len());
        let tag: String = hash
            .into_bytes()
            .into_iter()
            .take(TAG_LENGTH)
            .filter_map(letter)
            .collect();
        // Read another way further on, a value keeps the placeholder that it had first.
        let label = self
            .values
            .borrow()
            .get(value)
            .map_or(label, String::as_str)
            .to_owned();
        let bare = format!("{label}_{tag}");
        // Models often leave out the brackets.
        self.placeholders
            .borrow_mut()
            .extend([format!("[{bare}]"), bare].map(|form| (form, tag.clone())));
        let placeholder = format!("[{}_{tag}]", label.to_ascii_uppercase());
        self.values
            .borrow_mut()
            .extend((value.len() >= SHORTEST_RECURRING).then(|| (value.to_owned(), label)));
        self.remember(tag, matched);
        Some(placeholder)
    }

    fn remember(&self, tag: String, matched: &Matched) {
        // Invisible characters could pad a short value to any length.
        let raw = if matched.raw.len() <= LONGEST_VALUE {
            matched.raw
        } else {
            matched.folded
        };
        let (raw, is_in_string) = (raw.replace(BLOCK_BREAK, ""), matched.syntax.is_in_string());
        let written = escape::undo(&raw, is_in_string, |reader| reader.written());
        let plain = if matched.is_decoded {
            escape::undo(&raw, is_in_string, |reader| reader.decoded())
        } else {
            written.clone()
        };

        let mut spellings = self.spellings.borrow_mut();
        let spelling = spellings.entry(tag).or_insert_with(|| Spelling {
            plain: plain.clone(),
            in_url: None,
        });
        if written != plain && written.contains('%') {
            spelling.in_url.get_or_insert(written);
        }
        if plain == matched.folded {
            spelling.plain = plain;
        }
    }

    /// The value to write in place of `placeholder`, which has this tag.
    pub(crate) fn restore(&self, tag: &str, placeholder: &Matched) -> Option<String> {
        let spellings = self.spellings.borrow();
        let Spelling { plain, in_url } = spellings.get(tag)?;
        let is_escaped = placeholder.raw.contains('%');
        Some(match in_url {
            Some(in_url) if is_escaped || placeholder.syntax.is_in_query() => in_url.clone(),
            None if is_escaped => utf8_percent_encode(plain, URL_SYNTAX).to_string(),
            _ => plain.clone(),
        })
    }
}

/// Reads what could be the tag of a placeholder.
pub(crate) fn tag(cursor: &mut Cursor) -> Option<()> {
    cursor.one_of("_")?;
    (cursor.run(TAG_LENGTH, |c| ALPHABET.contains(c)).len() == TAG_LENGTH).then_some(())
}
