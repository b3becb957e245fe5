//! The undecided tail of a text in two forms: as it came, and as it is read and folded for
//! matching.

use std::cell::Cell;
use std::ops::Range;

use crate::cursor::CONTEXT;
use crate::escape::Reader;
use crate::fold::Fold;
use crate::reading::{Context, Reading, Unit};
use crate::syntax::Syntax;

/// What a byte of the folded text was made from. Offsets count from the start of the whole text.
#[derive(Clone, Copy)]
struct Origin {
    start: usize,
    end: usize,
    syntax: Syntax,
    /// The decoded reading has something else here.
    differs: bool,
    /// The decoded reading has something more before it.
    follows_gap: bool,
}

pub struct View {
    pub reading: Reading,
    fold: Fold,
    syntax: Syntax,
    raw: String,
    /// The offset of `raw`, and of its first byte that is not folded yet.
    offset: usize,
    read: usize,
    /// The last character that was folded.
    previous: char,
    is_in_hidden_text: bool,
    /// Something was skipped after the last byte of `folded`.
    has_gap: bool,
    /// Starts with some decided text, for context.
    pub folded: String,
    /// Where the undecided part of `folded` starts. `origins` covers that part.
    pub from: usize,
    origins: Vec<Origin>,
}

impl View {
    pub fn new(reading: Reading, fold: Fold) -> Self {
        Self {
            reading,
            fold,
            syntax: Syntax::default(),
            raw: String::new(),
            offset: 0,
            read: 0,
            previous: ' ',
            is_in_hidden_text: false,
            has_gap: false,
            folded: String::new(),
            from: 0,
            origins: Vec::new(),
        }
    }

    /// Reads as far as it can, which is up to an escape or a tag that may be incomplete.
    pub fn add(&mut self, text: &str, has_ended: bool) {
        self.raw += text;
        while let Some(rest) = self.raw.get(self.read - self.offset..)
            && let Some(first) = rest.chars().next()
        {
            let starved = Cell::new(false);
            let mut reader = Reader::new(rest, self.syntax.is_in_string(), &starved);
            let context = Context {
                folded: &self.folded,
                is_in_query: self.syntax.is_in_query(),
            };
            let unit = self
                .reading
                .next(&mut reader, &context)
                .unwrap_or(Unit::Same(first));
            if starved.get() && !has_ended {
                return;
            }

            let length = rest.len() - reader.remaining();
            self.syntax = self.syntax.after(first);
            self.push(unit, length);
            self.read += length;
        }
    }

    fn push(&mut self, unit: Unit, length: usize) {
        let (c, differs, is_hidden) = match unit {
            Unit::Same(c) => (c, false, false),
            Unit::Different(c) => (c, true, false),
            Unit::Hidden(c) => (c, true, true),
            Unit::Skipped => return self.has_gap = true,
        };
        // A hidden text is no part of the word that it hangs on.
        if std::mem::replace(&mut self.is_in_hidden_text, is_hidden) != is_hidden {
            self.fold.push(' ', self.previous, &mut self.folded);
        }
        self.fold.push(c, self.previous, &mut self.folded);
        self.previous = c;

        let count = self.folded.len() - self.from;
        if count > self.origins.len() {
            let (start, follows_gap) = (self.read, std::mem::take(&mut self.has_gap));
            let origin = Origin {
                start,
                end: start + length,
                syntax: self.syntax,
                differs,
                follows_gap,
            };
            self.origins.push(origin);
            self.origins.resize(
                count,
                Origin {
                    follows_gap: false,
                    ..origin
                },
            );
        }
    }

    /// Whether a match at this part of `folded` is this reading's to report, and not the decoded
    /// one's.
    pub fn owns(&self, range: &Range<usize>) -> bool {
        let origins = self
            .origins
            .get(range.start - self.from..range.end - self.from)
            .unwrap_or_default();
        self.reading == Reading::Decoded
            || origins.iter().any(|origin| origin.differs)
            || origins.iter().skip(1).any(|origin| origin.follows_gap)
    }

    /// Where a part of `folded` came from, and what it stands in.
    pub fn source(&self, range: &Range<usize>) -> (Range<usize>, Syntax) {
        let origin = |at: usize| self.origins.get(at.checked_sub(self.from)?);
        match origin(range.start).zip(origin(range.end.saturating_sub(1))) {
            Some((first, last)) => (first.start.max(self.offset)..last.end, first.syntax),
            None => (self.read..self.read, self.syntax),
        }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn raw(&self, range: Range<usize>) -> &str {
        self.raw
            .get(range.start - self.offset..range.end - self.offset)
            .unwrap_or_default()
    }

    /// Forgets the folded text before `decided`, and the raw text before `released`.
    pub fn advance(&mut self, decided: usize, released: usize) {
        self.origins.drain(..decided - self.from);
        self.raw.drain(..released - self.offset);
        let stale = self
            .folded
            .floor_char_boundary(decided.saturating_sub(2 * CONTEXT));
        self.folded.drain(..stale);
        (self.from, self.offset) = (decided - stale, released);
    }
}
