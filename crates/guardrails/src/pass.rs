//! One rule on its way through a text, in one of its readings.

use std::ops::Range;
use std::rc::Rc;

use crate::block_break::BLOCK_BREAK;
use crate::cursor::{Match, Scan};
use crate::finding::{Finding, Halt, MOST_FINDINGS};
use crate::fold::is_optional;
use crate::reading::Reading;
use crate::rule::Rule;
use crate::session::{Matched, Session};
use crate::view::View;

/// A longer undecided tail is read again only when it has doubled.
const SHORT_TAIL: usize = 1024;

/// A replacement, in bytes of a pass's input and of its output.
pub struct Edit {
    pub read: Range<usize>,
    pub written: Range<usize>,
}

/// What one pass has done. The findings are in bytes of its input.
#[derive(Default)]
pub struct Log {
    pub findings: Vec<Finding>,
    pub edits: Vec<Edit>,
}

pub struct Pass {
    pub rule: Rc<Rule>,
    pub log: Log,
    view: View,
    /// How many bytes it has released.
    written: usize,
    /// How many matches it has met, with those that did not count.
    matches: usize,
    /// How long the undecided tail must be before it is read again.
    patience: usize,
}

impl Pass {
    pub fn new(rule: Rc<Rule>, reading: Reading) -> Self {
        let view = View::new(reading, rule.fold());
        Self {
            rule,
            log: Log::default(),
            view,
            written: 0,
            matches: 0,
            patience: 0,
        }
    }

    pub fn reading(&self) -> Reading {
        self.view.reading
    }

    /// Takes more of the text, and gives what no further text can change.
    pub fn push(&mut self, text: &str, has_ended: bool, session: &Session) -> Result<String, Halt> {
        self.view.add(text, has_ended);
        if !has_ended && self.view.folded.len() - self.view.from < self.patience {
            return Ok(String::new());
        }

        let Scan { matches, decided } = self.scan(has_ended, session)?;
        let mut out = String::new();
        let mut done = self.view.offset();
        for found in matches {
            done = self.act_on(found, done, session, &mut out);
        }

        let (first_undecided, _) = self.view.source(&(decided..decided + 1));
        let released = first_undecided.start.max(done);
        out += self.log.keep(done, self.view.raw(done..released));
        self.written += out.len();

        let tail = self.view.folded.len() - decided;
        self.patience = if tail > SHORT_TAIL { 2 * tail } else { 0 };
        self.view.advance(decided, released);
        Ok(out)
    }

    /// The matches that count, in the part of the text that was undecided.
    fn scan(&mut self, has_ended: bool, session: &Session) -> Result<Scan, Halt> {
        let Self { rule, view, .. } = self;
        let mut scan = rule.scan(&view.folded, view.from, has_ended, self.matches, session);
        self.matches += scan.matches.len();

        scan.matches
            .retain(|found| view.owns(&found.range) && !rule.excuses(found, &view.folded));
        session.findings.update(|count| count + scan.matches.len());
        if session.findings.get() > MOST_FINDINGS {
            return Err(Halt::TooManyFindings);
        }
        Ok(scan)
    }

    /// Logs a match, and replaces it if the rule does.
    ///
    /// `done` is how much of the input `out` accounts for, and so is the result.
    fn act_on(
        &mut self,
        Match { range, label }: Match,
        mut done: usize,
        session: &Session,
        out: &mut String,
    ) -> usize {
        let Self {
            rule, view, log, ..
        } = self;
        let (source, syntax) = view.source(&range);
        // Two matches may share one character, such as a ligature.
        let read = source.start.max(done)..source.end.max(done);
        let matched = Matched {
            folded: view.folded.get(range).unwrap_or_default(),
            raw: view.raw(read.clone()),
            syntax,
            is_decoded: view.reading != Reading::Literal,
        };

        if let Some(replacement) = rule.replacement(&label, &matched, session) {
            *out += log.keep(done, view.raw(done..read.start));
            let start = self.written + out.len();
            syntax.write(&replacement, out);
            out.extend(matched.raw.matches(BLOCK_BREAK));
            log.edits.push(Edit {
                read: read.clone(),
                written: start..self.written + out.len(),
            });
            done = read.end;
        }

        if let Some(guardrail) = rule.name.clone() {
            log.findings.push(Finding {
                guardrail,
                kind: label,
                action: rule.action,
                range: read,
            });
        }
        done
    }
}

impl Log {
    /// What stays of `text`, which starts at `at`.
    ///
    /// The marks on a replaced word's last letter go with that word.
    fn keep<'a>(&mut self, at: usize, text: &'a str) -> &'a str {
        let Some(edit) = self.edits.last_mut().filter(|edit| edit.read.end == at) else {
            return text;
        };
        let kept = text.trim_start_matches(is_optional);
        edit.read.end += text.len() - kept.len();
        kept
    }
}
