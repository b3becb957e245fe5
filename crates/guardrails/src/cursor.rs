//! Reading a text that may not be complete.
//!
//! A cursor notes when it is asked for a character that has not come yet. So a recogniser is
//! written as if for a whole text, and a stream holds back exactly the tail on which one could not
//! decide.

use std::cell::Cell;
use std::ops::Range;

use crate::fold::is_word;

/// How many bytes before a match may bear on it.
pub const CONTEXT: usize = 64;

pub struct Match {
    pub range: Range<usize>,
    pub label: String,
}

pub struct Scan {
    pub matches: Vec<Match>,
    /// No further text can change what has been found before this place.
    pub decided: usize,
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a str,
    start: usize,
    at: usize,
    starved: &'a Cell<bool>,
}

/// Tries each place in turn. `attempt` leaves the cursor at the end of its match.
pub fn scan(
    text: &str,
    from: usize,
    has_ended: bool,
    attempt: impl Fn(&mut Cursor) -> Option<String>,
) -> Scan {
    let (starved, mut matches, mut start) = (Cell::new(false), Vec::new(), from);
    while start < text.len() {
        let mut cursor = Cursor {
            text,
            start,
            at: start,
            starved: &starved,
        };
        let label = attempt(&mut cursor);
        if starved.get() && !has_ended {
            break;
        }
        let end = if label.is_some() { cursor.at } else { start };
        matches.extend(label.map(|label| Match {
            range: start..end,
            label,
        }));
        start = text.ceil_char_boundary(end.max(start + 1));
    }
    Scan {
        matches,
        decided: start,
    }
}

/// The context of a match that starts at `at`.
pub fn before(text: &str, at: usize) -> &str {
    text.get(text.ceil_char_boundary(at.saturating_sub(CONTEXT))..at)
        .unwrap_or_default()
}

impl<'a> Cursor<'a> {
    pub fn peek(&self) -> Option<char> {
        let next = self.text.get(self.at..)?.chars().next();
        self.starved.set(self.starved.get() || next.is_none());
        next
    }

    pub fn next_if(&mut self, is_wanted: impl Fn(char) -> bool) -> Option<char> {
        self.peek()
            .filter(|c| is_wanted(*c))
            .inspect(|c| self.at += c.len_utf8())
    }

    pub fn one_of(&mut self, wanted: &str) -> Option<char> {
        self.next_if(|c| wanted.contains(c))
    }

    /// Takes up to `most` characters.
    pub fn run(&mut self, most: usize, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let start = self.at;
        (0..most)
            .map_while(|_| self.next_if(&is_wanted))
            .for_each(drop);
        self.text.get(start..self.at).unwrap_or_default()
    }

    pub fn digits(&mut self, most: usize) -> Option<&'a str> {
        Some(self.run(most, |c| c.is_ascii_digit())).filter(|digits| !digits.is_empty())
    }

    pub fn literal(&mut self, wanted: &str) -> Option<()> {
        self.attempt(|cursor| {
            wanted
                .chars()
                .try_for_each(|wanted| cursor.next_if(|c| c == wanted).map(drop))
        })
    }

    /// Moves on only if `read` succeeds.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut trial = *self;
        read(&mut trial).inspect(|_| *self = trial)
    }

    pub fn taken(&self) -> &'a str {
        self.text.get(self.start..self.at).unwrap_or_default()
    }

    pub fn before(&self) -> &'a str {
        before(self.text, self.start)
    }

    /// The character before the start. A `\n` that no JSON string surrounds, as in a log, counts as
    /// a line break.
    pub fn previous(&self) -> Option<char> {
        let before = self.text.get(..self.start)?;
        match before.as_bytes() {
            [.., b'\\', b'n' | b'r' | b't'] => Some('\n'),
            _ => before.chars().next_back(),
        }
    }

    pub fn starts_word(&self) -> bool {
        !self.previous().is_some_and(is_word)
    }

    pub fn ends_word(&self) -> bool {
        !self.peek().is_some_and(is_word)
    }

    /// Whether no digits are joined to the start by one of `joints`.
    pub fn starts_number(&self, joints: &str) -> bool {
        !self
            .before()
            .strip_suffix(|c| joints.contains(c))
            .is_some_and(|rest| rest.ends_with(char::is_numeric))
    }

    pub fn ends_number(mut self, joints: &str) -> bool {
        self.ends_word() && self.one_of(joints).and_then(|_| self.digits(1)).is_none()
    }
}
