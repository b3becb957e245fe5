//! The pipeline: whole texts through a caller's guardrails, each of which sees what the one before has left.

use std::rc::Rc;

use whorl_guardrails::{Action, BLOCK_BREAK, Check, Checked, Filter, Finding, Guardrail, Halt, Rule, Session, Stage};
use whorl_protocol::texts::Kind;
use whorl_types::Error;
use whorl_types::common::{Block, Caller, Report};

use crate::bindings::whorl::vault::masking;
use crate::policy::{self, Step};
use crate::tally::Tally;
use crate::{Result, remote};
use whorl_types::guardrails::{self as screening, Screened as Verdict};

pub struct Text {
    pub checked: Checked,
    kind: Kind,
}

impl Text {
    pub fn new(text: String, kind: Kind) -> Self {
        Self { checked: Checked::new(text), kind }
    }
}

pub struct Screen {
    pub caller: Caller,
    pub session: Rc<Session>,
    pub tally: Tally,
    pub report: Report,
    steps: Vec<Rc<Step>>,
    /// What the last check has learnt from models.
    rated: Vec<Finding>,
    scores: Vec<(String, f64)>,
    /// The rules that the last check has applied, with those for the entities that it found.
    applied: Vec<Rc<Rule>>,
}

impl Screen {
    pub async fn new(caller: Caller) -> Result<Self> {
        let steps = policy::steps(&caller.guardrails)?;
        let masks = steps.iter().any(|step| step.guardrail.action() == Action::Mask);
        let key = if masks { Some(masking::placeholder_key(caller.tenant.clone()).await?) } else { None };
        let (tally, report, rated, scores, applied) = Default::default();
        let session = Session::new(key.as_ref().map(String::as_bytes));
        Ok(Self { caller, session, tally, report, steps, rated, scores, applied })
    }

    /// A model that only scores texts follows no orders and writes nothing, so just what must not reach it counts.
    pub fn keep_to_secrecy(&mut self) {
        self.steps.retain(|step| !matches!(step.guardrail.check, Check::Moderation { .. } | Check::Injection { .. }));
    }

    fn at(&self, stage: Stage) -> impl Iterator<Item = &Rc<Step>> {
        self.steps.iter().filter(move |step| step.guardrail.runs_at(stage))
    }

    pub fn runs_at(&self, stage: Stage) -> bool {
        self.at(stage).next().is_some()
    }

    pub fn asks_model_at(&self, stage: Stage) -> bool {
        self.at(stage).any(|step| step.guardrail.model().is_some())
    }

    pub async fn check(&mut self, stage: Stage, texts: &mut [Text]) -> Result<()> {
        (self.rated, self.scores, self.applied) = Default::default();
        let checked = self.run(stage, texts).await;
        self.tally.add(stage, texts.iter().flat_map(|text| text.checked.findings()).chain(&self.rated));
        checked
    }

    async fn run(&mut self, stage: Stage, texts: &mut [Text]) -> Result<()> {
        let steps: Vec<_> = self.at(stage).cloned().collect();
        if steps.iter().any(|step| step.guardrail.action() == Action::Mask) {
            // Reasoning is never restored, so it rightly comes back with its placeholders.
            for text in texts.iter_mut().filter(|text| text.kind == Kind::Plain) {
                text.checked.apply([Rule::typed_placeholders()], &self.session).map_err(|it| error(it, stage))?;
            }
        }
        for (at, Step { guardrail, rule, .. }) in steps.iter().map(Rc::as_ref).enumerate() {
            if let Some(rule) = rule {
                self.apply(guardrail, Rc::clone(rule), stage, texts)?;
            }
            if guardrail.model().is_some() {
                let later = steps.iter().skip(at + 1).filter_map(|step| step.redaction.clone());
                let shown = for_model(texts, later).map_err(|halt| error(halt, stage))?;
                self.ask(guardrail, &shown, stage, texts).await?;
            }
        }
        Ok(())
    }

    fn apply(&mut self, guardrail: &Guardrail, rule: Rc<Rule>, stage: Stage, texts: &mut [Text]) -> Result<()> {
        let again = (guardrail.action() == Action::Mask).then(Rule::masked_values);
        let rules: Vec<_> = [rule].into_iter().chain(again).collect();
        self.applied.extend(rules.clone());
        let mut apply = |text: &mut Text| text.checked.apply(rules.clone(), &self.session);
        texts.iter_mut().try_for_each(&mut apply).map_err(|halt| error(halt, stage))
    }

    async fn ask(&mut self, guardrail: &Guardrail, shown: &str, stage: Stage, texts: &mut [Text]) -> Result<()> {
        let answer = remote::ask(&self.caller, guardrail, shown, &mut self.report).await?;
        let (name, action, earlier) = (guardrail.name().to_owned(), guardrail.action(), self.rated.len());
        let finding = |kind| Finding { guardrail: name.clone(), kind, action, range: 0..0 };
        self.rated.extend(answer.rating.flagged.into_iter().map(finding));
        self.scores.extend(answer.rating.scores);
        match self.rated.get(earlier).filter(|_| action == Action::Block) {
            Some(first) => Err(error(Halt::Blocked(first.clone()), stage)),
            None if answer.entities.is_empty() => Ok(()),
            None => self.apply(guardrail, Rule::entities(guardrail, answer.entities), stage, texts),
        }
    }

    /// The rules for a reply, once models have passed `texts`, which are all of it if any is asked.
    /// They see it before masked values are restored, and what the rules find is counted when those run.
    pub async fn rules_for_reply(&mut self, texts: &mut [Text]) -> Result<Vec<Rc<Rule>>> {
        let earlier = std::mem::take(&mut self.tally);
        let checked = self.check(Stage::Output, texts).await;
        let trial = std::mem::replace(&mut self.tally, earlier);
        match checked {
            Ok(()) => self.tally.add(Stage::Output, &self.rated),
            Err(_) => self.tally.merge(trial),
        }
        checked.map(|()| std::mem::take(&mut self.applied))
    }

    pub async fn judge(&mut self, stage: Stage, original: String) -> Result<Verdict> {
        let mut texts = [Text::new(original.clone(), Kind::Plain)];
        let block = match self.check(stage, &mut texts).await {
            Err(Error::Blocked(block)) => Some(block),
            checked => checked.map(|()| None)?,
        };
        let [Text { checked, .. }] = texts;
        let rated = self.rated.drain(..).map(|finding| Finding { range: 0..original.chars().count(), ..finding });
        let show = |Finding { guardrail, kind, action, range }| screening::Finding {
            guardrail,
            kind,
            action,
            start: range.start as u32,
            end: range.end as u32,
        };
        let findings = checked.findings_in(&original).into_iter().chain(rated).map(show).collect();
        Ok(Verdict { text: block.map_or(Ok(checked.text), Err), findings, scores: std::mem::take(&mut self.scores) })
    }

    pub async fn close(mut self) -> Report {
        self.report.spans.extend(self.tally.report(&self.caller.tenant).await);
        self.report
    }
}

/// All the texts as one. A guardrail's model is a provider too, so wherever it is in the list, it gets no personal data.
fn for_model(texts: &[Text], redactions: impl Iterator<Item = Rc<Rule>>) -> Result<String, Halt> {
    let (redactions, session): (Vec<_>, _) = (redactions.collect(), Session::new(None));
    let texts = texts.iter().map(|text| &text.checked.text).filter(|text| !text.is_empty());
    let shown = texts.map(|text| Filter::new(redactions.clone(), &session).push(text, true));
    // A model sees for itself that a word goes on in the next line.
    Ok(shown.collect::<Result<Vec<_>, _>>()?.join("\n\n").replace(BLOCK_BREAK, "\n"))
}

pub fn error(halt: Halt, stage: Stage) -> Error {
    match halt {
        Halt::Blocked(Finding { guardrail, kind, .. }) => Error::Blocked(Block { guardrail, found: kind, stage }),
        Halt::TooManyFindings => Error::InvalidRequest(Halt::TOO_MANY.into()),
    }
}
