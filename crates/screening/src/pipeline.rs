//! Whole texts through a caller's guardrails, each of which sees what the one before has left.

use std::rc::Rc;

use whorl_guardrails::{BLOCK_BREAK, Checked, Filter, Finding, Halt, Rule, Session};
use whorl_ports::TimeSlice;
use whorl_protocol::moderation::Rating;
use whorl_protocol::texts::Kind;
use whorl_types::Error;
use whorl_types::calls::Outcome;
use whorl_types::common::{Caller, Report};
use whorl_types::guardrails::{self, Action, Block, Guardrail, Screened, Stage};

use crate::compiled::{Cache, Compiled};
use crate::ports::Ports;
use crate::remote::{Opinion, Remote};
use crate::tally::Tally;

/// A whole text on its way through the guardrails.
pub struct Text {
    pub checked: Checked,
    kind: Kind,
}

impl Text {
    pub fn new(text: String, kind: Kind) -> Self {
        Self {
            checked: Checked::new(text),
            kind,
        }
    }
}

/// What a run of the guardrails has learnt, besides what the texts themselves record.
#[derive(Default)]
struct Learnt {
    /// What models have found in the texts as a whole.
    ratings: Vec<Finding>,
    scores: Vec<(String, f64)>,
    /// The rules that were applied, with those for the entities that models found.
    rules: Vec<Rc<Rule>>,
}

/// The guardrails of one call, with what they have masked, found and cost so far.
pub struct Pipeline {
    pub session: Rc<Session>,
    pub tally: Tally,
    pub slice: TimeSlice,
    ports: Ports,
    /// Without its guardrails, which are in `guardrails`.
    caller: Caller,
    guardrails: Vec<Rc<Compiled>>,
    report: Report,
}

impl Pipeline {
    pub async fn new(ports: Ports, cache: &Cache, mut caller: Caller) -> Result<Self, Error> {
        let mut slice = TimeSlice::start(ports.system);
        let mut guardrails = Vec::new();
        for (position, guardrail) in std::mem::take(&mut caller.guardrails).iter().enumerate() {
            // It was valid when it was stored, so it has been changed behind Whorl's back if not.
            guardrails.push(
                cache
                    .get(position, guardrail)
                    .map_err(Error::Misconfigured)?,
            );
            slice.yield_if_spent().await;
        }

        let key = if masks(&guardrails) {
            Some(ports.vault.placeholder_key(&caller.tenant).await?)
        } else {
            None
        };
        let session = Session::new(key.as_ref().map(String::as_bytes));
        Ok(Self {
            session,
            tally: Tally::default(),
            slice,
            ports,
            caller,
            guardrails,
            report: Report::default(),
        })
    }

    /// Keeps only the guardrails that hold something back from a provider.
    ///
    /// A model that only scores texts follows no orders and writes nothing.
    pub fn keep_only_secrecy(&mut self) {
        self.guardrails
            .retain(|it| !it.guardrail.check.judges_whole_texts());
    }

    fn at(&self, stage: Stage) -> impl Iterator<Item = &Rc<Compiled>> {
        self.guardrails
            .iter()
            .filter(move |it| it.guardrail.runs_at(stage))
    }

    pub fn runs_at(&self, stage: Stage) -> bool {
        self.at(stage).next().is_some()
    }

    pub fn asks_model_at(&self, stage: Stage) -> bool {
        self.at(stage).any(|it| it.guardrail.model().is_some())
    }

    /// The caller of the model call that follows the check of its request.
    pub fn caller_for_model(&self) -> Caller {
        let mut caller = self.caller.after(&self.report);
        // Questions about two people differ only in their placeholders, and seem to mean the same.
        caller.cache.semantic &= !self.session.has_masked();
        caller
    }

    /// Changes `texts` as the guardrails of `stage` demand. Fails if one of them blocks.
    pub async fn check(&mut self, stage: Stage, texts: &mut [Text]) -> Result<(), Error> {
        let (result, learnt) = self.run(stage, texts).await;
        self.count(stage, texts, &learnt);
        result
    }

    /// As [`Self::check`] for one text, with a block as a result.
    pub async fn judge(&mut self, stage: Stage, original: String) -> Result<Screened, Error> {
        let mut texts = [Text::new(original.clone(), Kind::Plain)];
        let (result, learnt) = self.run(stage, &mut texts).await;
        self.count(stage, &texts, &learnt);
        self.slice.yield_if_spent().await;

        let block = match result {
            Ok(()) => None,
            Err(Error::Blocked(block)) => Some(block),
            Err(other) => return Err(other),
        };

        let [Text { checked, .. }] = texts;
        let rated = learnt.ratings.into_iter().map(|finding| Finding {
            range: 0..original.chars().count(),
            ..finding
        });
        let mut findings = Vec::new();
        let placed = checked.findings_in(&original).chain(rated);
        self.slice
            .for_each(placed, |finding| findings.push(for_client(finding)))
            .await;

        Ok(Screened {
            text: block.map_or(Ok(checked.text), Err),
            findings,
            scores: learnt.scores,
        })
    }

    /// The rules to apply to a reply, once the guardrails' models have passed `texts`.
    ///
    /// If any model is asked, `texts` must be all of the reply, with its placeholders still in it.
    pub async fn rules_for_reply(&mut self, texts: &mut [Text]) -> Result<Vec<Rc<Rule>>, Error> {
        let (result, learnt) = self.run(Stage::Output, texts).await;
        match result {
            // What the rules find is counted when they run again, on the restored reply.
            Ok(()) => self.count(Stage::Output, &[], &learnt),
            Err(_) => self.count(Stage::Output, texts, &learnt),
        }
        result.map(|()| learnt.rules)
    }

    /// What the guardrails have cost and found.
    pub async fn finish(mut self) -> Report {
        self.report
            .spans
            .extend(self.tally.publish(self.ports, &self.caller.tenant).await);
        self.report
    }

    /// Adds what the guardrails have cost and found to the outcome of the call.
    pub async fn conclude(self, mut outcome: Outcome) -> Outcome {
        let report = self.finish().await;
        outcome.usage = outcome.usage.plus(report.usage);
        outcome.spans.extend(report.spans);
        outcome
    }

    fn count(&mut self, stage: Stage, texts: &[Text], learnt: &Learnt) {
        let in_texts = texts.iter().flat_map(|text| text.checked.findings());
        self.tally.add(stage, in_texts.chain(&learnt.ratings));
    }

    async fn run(&mut self, stage: Stage, texts: &mut [Text]) -> (Result<(), Error>, Learnt) {
        let mut run = Run {
            pipeline: self,
            stage,
            texts,
            learnt: Learnt::default(),
        };
        (run.every_guardrail().await, run.learnt)
    }
}

/// One passage of some texts through the guardrails of a stage.
struct Run<'a> {
    pipeline: &'a mut Pipeline,
    stage: Stage,
    texts: &'a mut [Text],
    learnt: Learnt,
}

impl Run<'_> {
    async fn every_guardrail(&mut self) -> Result<(), Error> {
        let guardrails: Vec<_> = self.pipeline.at(self.stage).cloned().collect();
        if masks(&guardrails) {
            // Reasoning is never restored, so it rightly comes back with its placeholders.
            self.apply(&[Rule::typed_placeholders()], |kind| kind == Kind::Plain)
                .await?;
        }

        let mut remaining = guardrails.as_slice();
        while let [current, later @ ..] = remaining {
            if let Some(rule) = &current.rule {
                self.enforce(&current.guardrail, Rc::clone(rule)).await?;
            }
            if let Some(model) = current.guardrail.model() {
                self.consult(&current.guardrail, model, later).await?;
            }
            remaining = later;
        }
        Ok(())
    }

    async fn enforce(&mut self, guardrail: &Guardrail, rule: Rc<Rule>) -> Result<(), Error> {
        let mut rules = vec![rule];
        if guardrail.action() == Action::Mask {
            rules.push(Rule::masked_values());
        }

        self.learnt.rules.extend_from_slice(&rules);
        self.apply(&rules, |_| true).await
    }

    async fn apply(
        &mut self,
        rules: &[Rc<Rule>],
        is_wanted: fn(Kind) -> bool,
    ) -> Result<(), Error> {
        let Pipeline { session, slice, .. } = self.pipeline;
        for text in self.texts.iter_mut().filter(|text| is_wanted(text.kind)) {
            let pause = async || slice.yield_if_spent().await;
            let applied = text
                .checked
                .apply_pausing(rules.iter().cloned(), session, pause)
                .await;
            applied.map_err(|halt| refusal(halt, self.stage))?;
        }
        Ok(())
    }

    async fn consult(
        &mut self,
        guardrail: &Guardrail,
        model: &str,
        later: &[Rc<Compiled>],
    ) -> Result<(), Error> {
        let text = self.text_for_model(later).await?;
        if text.trim().is_empty() {
            return Ok(());
        }

        let Pipeline {
            ports,
            caller,
            report,
            ..
        } = self.pipeline;
        match (Remote {
            ports: *ports,
            caller,
            model,
            report,
        })
        .ask(guardrail, &text)
        .await?
        {
            Opinion::Rating(rating) => self.heed(guardrail, rating),
            Opinion::Entities(found) if found.is_empty() => Ok(()),
            Opinion::Entities(found) => {
                self.enforce(guardrail, Rule::entities(guardrail, found))
                    .await
            }
        }
    }

    /// All the texts as one, without the personal data that `later` guardrails would hide.
    ///
    /// A guardrail's model is a provider too, wherever it stands in the list.
    async fn text_for_model(&mut self, later: &[Rc<Compiled>]) -> Result<String, Error> {
        let session = Session::new(None);
        let mut shown = Vec::new();
        for text in self
            .texts
            .iter()
            .filter(|text| !text.checked.text.is_empty())
        {
            let mut filter =
                Filter::new(later.iter().filter_map(|it| it.redaction.clone()), &session);
            let pause = async || self.pipeline.slice.yield_if_spent().await;
            let redacted = filter.push_pausing(&text.checked.text, true, pause).await;
            shown.push(redacted.map_err(|halt| refusal(halt, self.stage))?);
        }

        // A model sees for itself that a word goes on in the next line.
        Ok(shown.join("\n\n").replace(BLOCK_BREAK, "\n"))
    }

    fn heed(&mut self, guardrail: &Guardrail, rating: Rating) -> Result<(), Error> {
        let action = guardrail.action();
        let finding = |kind| Finding {
            guardrail: guardrail.name().to_owned(),
            kind,
            action,
            range: 0..0,
        };
        let findings: Vec<_> = rating.flagged.into_iter().map(finding).collect();

        self.learnt.ratings.extend_from_slice(&findings);
        self.learnt.scores.extend(rating.scores);

        match findings.into_iter().next() {
            Some(first) if action == Action::Block => {
                Err(refusal(Halt::Blocked(first), self.stage))
            }
            _ => Ok(()),
        }
    }
}

fn masks(guardrails: &[Rc<Compiled>]) -> bool {
    guardrails
        .iter()
        .any(|it| it.guardrail.action() == Action::Mask)
}

fn for_client(
    Finding {
        guardrail,
        kind,
        action,
        range,
    }: Finding,
) -> guardrails::Finding {
    guardrails::Finding {
        guardrail,
        kind,
        action,
        start: range.start as u32,
        end: range.end as u32,
    }
}

/// The error of a call whose text a filter has halted.
pub fn refusal(halt: Halt, stage: Stage) -> Error {
    match halt {
        Halt::Blocked(Finding {
            guardrail, kind, ..
        }) => Error::Blocked(Block {
            guardrail,
            found: kind,
            stage,
        }),
        Halt::TooManyFindings => Error::InvalidRequest(Halt::TOO_MANY.into()),
    }
}
