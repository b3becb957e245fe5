//! One text on its way through several rules. Each sees what the one before has released.

use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use whorl_types::guardrails::Action;

use crate::finding::{Finding, Halt};
use crate::pass::{Log, Pass};
use crate::reading::Reading;
use crate::rule::Rule;
use crate::session::Session;

/// A long text is read in slices, so that its folded copy stays small and no step is long.
const SLICE: usize = 8 << 10;

/// Applies rules to a text that may arrive in pieces.
pub struct Filter {
    session: Rc<Session>,
    passes: Vec<Pass>,
    has_begun: bool,
}

impl Filter {
    /// A filter for one text of `session`, which applies `rules` in order.
    pub fn new(rules: impl IntoIterator<Item = Rc<Rule>>, session: &Rc<Session>) -> Self {
        let passes = |rule: Rc<Rule>| {
            rule.readings()
                .iter()
                .map(move |reading| Pass::new(Rc::clone(&rule), *reading))
        };
        Self {
            session: Rc::clone(session),
            passes: rules.into_iter().flat_map(passes).collect(),
            has_begun: false,
        }
    }

    /// Takes more of the text, and gives what may be passed on now.
    ///
    /// Once a text is blocked, nothing more of it is passed on.
    pub fn push(&mut self, text: &str, has_ended: bool) -> Result<String, Halt> {
        without_pauses(self.push_pausing(text, has_ended, async || {}))
    }

    /// As [`Self::push`], but awaits `pause` between short steps, so that others can run.
    pub async fn push_pausing(
        &mut self,
        text: &str,
        has_ended: bool,
        mut pause: impl AsyncFnMut(),
    ) -> Result<String, Halt> {
        let is_whole = !self.has_begun && has_ended;
        self.has_begun = true;
        if is_whole {
            self.drop_needless_passes(text, &mut pause).await;
        }

        let mut released = String::new();
        for (slice, is_last) in slices(text) {
            let mut flowing = slice.to_owned();
            for pass in &mut self.passes {
                // The pass before may have released at once much that it had held back.
                let input = std::mem::take(&mut flowing);
                for (part, is_last_part) in slices(&input) {
                    flowing +=
                        &pass.push(part, has_ended && is_last && is_last_part, &self.session)?;
                    if text.len().max(input.len()) > SLICE {
                        pause().await;
                    }
                }
            }
            released += &flowing;
        }
        pause().await;

        let mut firsts = self
            .passes
            .iter()
            .filter_map(|pass| pass.log.findings.first());
        match firsts.find(|first| first.action == Action::Block) {
            Some(blocking) => Err(Halt::Blocked(blocking.clone())),
            None => Ok(released),
        }
    }

    /// Most texts have no escapes and no markup, and read the same in every way.
    async fn drop_needless_passes(&mut self, whole: &str, pause: &mut impl AsyncFnMut()) {
        // A restored value brings characters of its own.
        if self.passes.iter().any(|pass| pass.rule.restores()) {
            return;
        }

        let mut needless = vec![Reading::Literal, Reading::Rendered];
        for (slice, is_last) in slices(whole) {
            needless.retain(|reading| !reading.may_matter(slice));
            if !is_last {
                pause().await;
            }
        }
        self.passes
            .retain(|pass| !needless.contains(&pass.reading()));
    }

    /// What has been found so far. The ranges are in bytes of the text that each rule saw.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.passes.iter().flat_map(|pass| &pass.log.findings)
    }

    /// Whether anything has been replaced so far.
    pub fn has_changed(&self) -> bool {
        self.passes.iter().any(|pass| !pass.log.edits.is_empty())
    }

    pub(crate) fn into_logs(self) -> impl Iterator<Item = Log> {
        self.passes.into_iter().map(|pass| pass.log)
    }
}

/// Each slice of a text, and whether it is the last. An empty text has one.
fn slices(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut remaining = Some(text);
    std::iter::from_fn(move || {
        let text = remaining?;
        let (slice, rest) = text.split_at(text.floor_char_boundary(SLICE));
        remaining = (!rest.is_empty()).then_some(rest);
        Some((slice, rest.is_empty()))
    })
}

/// The result of work that waits for nothing but its pauses, and was given none.
pub(crate) fn without_pauses<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    loop {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}
