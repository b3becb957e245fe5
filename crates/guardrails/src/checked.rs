//! A whole text that goes through rules, and remembers where each finding stood at first.

use std::rc::Rc;

use crate::filter::{Filter, without_pauses};
use crate::finding::{Finding, Halt};
use crate::pass::{Edit, Log};
use crate::rule::Rule;
use crate::session::Session;

/// A whole text, with what the rules so far have done to it.
pub struct Checked {
    /// As the rules so far have left it. Empty once it is blocked.
    pub text: String,
    logs: Vec<Log>,
}

impl Checked {
    /// A text that no rule has seen.
    pub fn new(text: String) -> Self {
        Self {
            text,
            logs: Vec::new(),
        }
    }

    /// Applies more rules, in order.
    pub fn apply(
        &mut self,
        rules: impl IntoIterator<Item = Rc<Rule>>,
        session: &Rc<Session>,
    ) -> Result<(), Halt> {
        without_pauses(self.apply_pausing(rules, session, async || {}))
    }

    /// As [`Self::apply`], but awaits `pause` between short steps, so that others can run.
    pub async fn apply_pausing(
        &mut self,
        rules: impl IntoIterator<Item = Rc<Rule>>,
        session: &Rc<Session>,
        pause: impl AsyncFnMut(),
    ) -> Result<(), Halt> {
        let mut filter = Filter::new(rules, session);
        let released = filter
            .push_pausing(&std::mem::take(&mut self.text), true, pause)
            .await;
        self.logs.extend(
            filter
                .into_logs()
                .filter(|log| !log.findings.is_empty() || !log.edits.is_empty()),
        );
        self.text = released?;
        Ok(())
    }

    /// Whether any rule has replaced something.
    pub fn has_changed(&self) -> bool {
        self.logs.iter().any(|log| !log.edits.is_empty())
    }

    /// What the rules have found. The ranges are in bytes of the text that each rule saw.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.logs.iter().flat_map(|log| &log.findings)
    }

    /// The findings in the order of the rules, with ranges in code points of the first text.
    pub fn findings_in<'a>(&'a self, original: &'a str) -> impl Iterator<Item = Finding> + 'a {
        self.logs
            .iter()
            .enumerate()
            .flat_map(move |(earlier, log)| {
                let mut counter = CodePointCounter {
                    text: original,
                    byte: 0,
                    code_point: 0,
                };
                let mut place = move |at: usize, side: Side| {
                    let earlier = self.logs.iter().take(earlier).rev();
                    counter.at(earlier.fold(at, |at, log| undo(&log.edits, at, side)))
                };
                log.findings.iter().map(move |finding| Finding {
                    range: place(finding.range.start, Side::Start)
                        ..place(finding.range.end, Side::End),
                    ..finding.clone()
                })
            })
    }
}

/// Which end of a range a place is.
#[derive(Clone, Copy)]
enum Side {
    Start,
    End,
}

/// Where a place in a rule's output was in its input.
///
/// A range that begins or ends inside a replacement takes in all that was replaced.
fn undo(edits: &[Edit], at: usize, side: Side) -> usize {
    let earlier = edits.partition_point(|edit| edit.written.start < at);
    let Some(Edit { read, written }) = earlier.checked_sub(1).and_then(|last| edits.get(last))
    else {
        return at;
    };
    match side {
        _ if at >= written.end => read.end + (at - written.end),
        Side::Start => read.start,
        Side::End => read.end,
    }
}

/// Turns bytes into code points. It counts from the last place, since the next is mostly near.
struct CodePointCounter<'a> {
    text: &'a str,
    byte: usize,
    code_point: usize,
}

impl CodePointCounter<'_> {
    fn at(&mut self, byte: usize) -> usize {
        let byte = self.text.ceil_char_boundary(byte);
        let count = |range| {
            self.text
                .get(range)
                .map_or(0, |between: &str| between.chars().count())
        };
        if byte >= self.byte {
            self.code_point += count(self.byte..byte);
        } else {
            self.code_point -= count(byte..self.byte);
        }
        self.byte = byte;
        self.code_point
    }
}
