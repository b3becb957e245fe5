//! The guardrails that need no model, as a component for other apps. Whorl itself does not use it.

#![cfg_attr(
    target_arch = "wasm32",
    expect(unsafe_code, reason = "the generated glue of exported resources")
)]

mod bindings {
    wit_bindgen::generate!({ path: "../../wit/public/guardrails.wit", world: "guardrails" });
}

use std::cell::RefCell;
use std::rc::Rc;

use bindings::exports::whorl::guardrails::screen::{self, Finding, Verdict};
use whorl_guardrails::{Action, Checked, Filter, Guardrail, Halt, Rule, Session, Stage};

pub struct Screen;

#[cfg(target_arch = "wasm32")]
bindings::export!(Screen with_types_in bindings);

impl screen::Guest for Screen {
    type Policy = Policy;
    type Filter = Stream;
}

pub struct Policy {
    rules: Vec<(Guardrail, Rc<Rule>)>,
    session: Rc<Session>,
}

impl Policy {
    fn rules(&self, stage: screen::Stage) -> Vec<Rc<Rule>> {
        let (stage, unmasking) = match stage {
            screen::Stage::Input => (Stage::Input, Rule::typed_placeholders()),
            screen::Stage::Output => (Stage::Output, Rule::restoring()),
        };
        let is_mask = |guardrail: &Guardrail| guardrail.action() == Action::Mask;
        let mut rules = Vec::from_iter(
            self.rules
                .iter()
                .any(|(guardrail, _)| is_mask(guardrail))
                .then_some(unmasking),
        );
        for (guardrail, rule) in self
            .rules
            .iter()
            .filter(|(guardrail, _)| guardrail.runs_at(stage))
        {
            rules.extend(
                [Rc::clone(rule)]
                    .into_iter()
                    .chain(is_mask(guardrail).then(Rule::masked_values)),
            );
        }
        rules
    }
}

impl screen::GuestPolicy for Policy {
    fn parse(guardrails: String, key: Option<String>) -> Result<screen::Policy, String> {
        let guardrails: Vec<Guardrail> =
            serde_json::from_str(&guardrails).map_err(|error| error.to_string())?;
        let compile = |guardrail: Guardrail| match Rule::compile(&guardrail)? {
            _ if guardrail.action() == Action::Mask && key.is_none() => {
                Err("`mask` needs a key".into())
            }
            Some(rule) if guardrail.model().is_none() => Ok((guardrail, rule)),
            _ => Err(format!(
                "`{}` needs a model, which this component cannot call",
                guardrail.name()
            )),
        };
        let rules = guardrails
            .into_iter()
            .map(compile)
            .collect::<Result<_, String>>()?;
        Ok(screen::Policy::new(Self {
            rules,
            session: Session::new(key.as_ref().map(String::as_bytes)),
        }))
    }

    fn check(&self, stage: screen::Stage, text: String) -> Result<Verdict, String> {
        let mut checked = Checked::new(text.clone());
        let has_passed = match checked.apply(self.rules(stage), &self.session) {
            Err(Halt::TooManyFindings) => return Err(Halt::TOO_MANY.into()),
            applied => applied.is_ok(),
        };
        let findings = checked.findings_in(&text).map(show).collect();
        Ok(Verdict {
            text: has_passed.then_some(checked.text),
            findings,
        })
    }

    fn open(&self, stage: screen::Stage) -> screen::Filter {
        screen::Filter::new(Stream(RefCell::new(Ok(Filter::new(
            self.rules(stage),
            &self.session,
        )))))
    }
}

pub struct Stream(RefCell<Result<Filter, String>>);

impl screen::GuestFilter for Stream {
    fn push(&self, text: String, is_last: bool) -> Result<String, String> {
        let mut state = self.0.borrow_mut();
        let reason = match state
            .as_mut()
            .map_err(|reason| reason.clone())?
            .push(&text, is_last)
        {
            Ok(released) => return Ok(released),
            Err(Halt::Blocked(finding)) => {
                format!("the guardrail `{}` has blocked the text", finding.guardrail)
            }
            Err(Halt::TooManyFindings) => Halt::TOO_MANY.into(),
        };
        *state = Err(reason.clone());
        Err(reason)
    }
}

fn show(
    whorl_guardrails::Finding {
        guardrail,
        kind,
        action,
        range,
    }: whorl_guardrails::Finding,
) -> Finding {
    let action = match action {
        Action::Flag => screen::Action::Flag,
        Action::Mask => screen::Action::Mask,
        Action::Redact => screen::Action::Redact,
        Action::Block => screen::Action::Block,
    };
    Finding {
        guardrail,
        kind,
        action,
        start: range.start as u32,
        end: range.end as u32,
    }
}
