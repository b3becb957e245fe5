//! One text on its way through several rules. Each sees what the one before has released.

use std::ops::Range;
use std::rc::Rc;

use whorl_types::guardrails::Action;

use crate::BLOCK_BREAK;
use crate::cursor::{Match, Scan};
use crate::fold::is_optional;
use crate::reading::Reading;
use crate::rule::Rule;
use crate::session::{Matched, Session};
use crate::view::View;

/// Of one call. Without a bound, redactions that a later guardrail redacts again would grow without end.
const MOST_FINDINGS: usize = 200_000;
/// A long text is read in slices, so that its folded copy stays small.
const SLICE: usize = 16 << 10;
/// A longer undecided tail is read again only when it has doubled.
const SHORT_TAIL: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub guardrail: String,
    /// Such as `email` or `blocklist`.
    pub kind: String,
    pub action: Action,
    pub range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Halt {
    Blocked(Finding),
    TooManyFindings,
}

impl Halt {
    pub const TOO_MANY: &str = "the guardrails have found more than 200,000 matches in one call";
}

/// A replacement, in bytes of a rule's input and of its output.
pub(crate) struct Edit {
    pub read: Range<usize>,
    pub written: Range<usize>,
}

/// What one rule has done. The findings are in bytes of its input.
#[derive(Default)]
pub(crate) struct Log {
    pub findings: Vec<Finding>,
    pub edits: Vec<Edit>,
}

pub struct Filter {
    session: Rc<Session>,
    passes: Vec<Pass>,
    has_begun: bool,
}

/// One rule, in one of its readings.
struct Pass {
    rule: Rc<Rule>,
    view: View,
    log: Log,
    /// How many bytes it has released.
    written: usize,
    /// How many matches it has met, with those that did not count.
    matches: usize,
    /// How long the undecided tail must be before it is read again.
    patience: usize,
}

impl Filter {
    pub fn new(rules: impl IntoIterator<Item = Rc<Rule>>, session: &Rc<Session>) -> Self {
        let passes = |rule: Rc<Rule>| rule.readings().iter().map(move |reading| Pass::new(Rc::clone(&rule), *reading));
        Self { session: Rc::clone(session), passes: rules.into_iter().flat_map(passes).collect(), has_begun: false }
    }

    /// What may be passed on now. Once a text is blocked, nothing more of it is.
    pub fn push(&mut self, mut text: &str, has_ended: bool) -> Result<String, Halt> {
        let is_whole = !std::mem::replace(&mut self.has_begun, true) && has_ended;
        // A restored value brings characters of its own.
        if is_whole && !self.passes.iter().any(|pass| pass.rule.restores()) {
            self.passes.retain(|pass| pass.view.reading.may_matter(text));
        }

        let mut released = String::new();
        loop {
            let (slice, rest) = text.split_at(text.floor_char_boundary(SLICE));
            let mut flowing = slice.to_owned();
            for pass in &mut self.passes {
                flowing = pass.push(&flowing, has_ended && rest.is_empty(), &self.session)?;
            }
            released += &flowing;
            text = rest;
            if text.is_empty() {
                break;
            }
        }
        let mut firsts = self.passes.iter().filter_map(|pass| pass.log.findings.first());
        firsts
            .find(|first| first.action == Action::Block)
            .map_or(Ok(released), |first| Err(Halt::Blocked(first.clone())))
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.passes.iter().flat_map(|pass| &pass.log.findings)
    }

    pub fn has_changed(&self) -> bool {
        self.passes.iter().any(|pass| !pass.log.edits.is_empty())
    }

    pub(crate) fn into_logs(self) -> impl Iterator<Item = Log> {
        self.passes.into_iter().map(|pass| pass.log)
    }
}

impl Pass {
    fn new(rule: Rc<Rule>, reading: Reading) -> Self {
        let view = View::new(reading, rule.fold());
        Self { rule, view, log: Log::default(), written: 0, matches: 0, patience: 0 }
    }

    fn push(&mut self, text: &str, has_ended: bool, session: &Session) -> Result<String, Halt> {
        let Self { rule, view, log, .. } = self;
        view.add(text, has_ended);
        if !has_ended && view.folded.len() - view.from < self.patience {
            return Ok(String::new());
        }

        let Scan { mut matches, decided } = rule.scan(&view.folded, view.from, has_ended, self.matches, session);
        self.matches += matches.len();
        matches.retain(|found| view.owns(&found.range) && !rule.excuses(found, &view.folded));
        session.findings.update(|count| count + matches.len());
        if session.findings.get() > MOST_FINDINGS {
            return Err(Halt::TooManyFindings);
        }

        let (mut out, mut done) = (String::new(), view.offset());
        for Match { range, label } in matches {
            let (source, syntax) = view.source(&range);
            // Two matches may share one character, such as a ligature.
            let read = source.start.max(done)..source.end.max(done);
            let (folded, raw) = (view.folded.get(range).unwrap_or_default(), view.raw(read.clone()));
            let matched = Matched { folded, raw, syntax, is_decoded: view.reading != Reading::Literal };
            if let Some(replacement) = rule.replacement(&label, &matched, session) {
                out += log.keep(done, view.raw(done..read.start));
                let start = self.written + out.len();
                syntax.write(&replacement, &mut out);
                out.extend(raw.matches(BLOCK_BREAK));
                log.edits.push(Edit { read: read.clone(), written: start..self.written + out.len() });
                done = read.end;
            }
            let finding = |guardrail| Finding { guardrail, kind: label, action: rule.action, range: read };
            log.findings.extend(rule.name.clone().map(finding));
        }

        let released = view.source(&(decided..decided + 1)).0.start.max(done);
        out += log.keep(done, view.raw(done..released));
        let tail = view.folded.len() - decided;
        view.advance(decided, released);
        (self.written, self.patience) = (self.written + out.len(), if tail > SHORT_TAIL { 2 * tail } else { 0 });
        Ok(out)
    }
}

impl Log {
    /// What stays of `text`, which starts at `at`. The marks on a replaced word's last letter go with that word.
    fn keep<'a>(&mut self, at: usize, text: &'a str) -> &'a str {
        let Some(edit) = self.edits.last_mut().filter(|edit| edit.read.end == at) else { return text };
        let kept = text.trim_start_matches(is_optional);
        edit.read.end += text.len() - kept.len();
        kept
    }
}
