//! A caller's guardrails, compiled once for each instance.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use whorl_guardrails::{Action, Guardrail, Rule};
use whorl_types::Error;

use crate::Result;
use crate::bindings::whorl::vault::masking;

/// Requests may bring their own, without end.
const MOST_KEPT: usize = 64;

pub struct Step {
    pub guardrail: Guardrail,
    /// Absent for a guardrail that only asks a model.
    pub rule: Option<Rc<Rule>>,
    /// Hides the personal data that `rule` finds from the models of the guardrails before this one.
    pub redaction: Option<Rc<Rule>>,
}

/// They were valid when they were stored, so one that is not has been changed behind Whorl's back.
pub fn steps(guardrails: &[Guardrail]) -> Result<Vec<Rc<Step>>> {
    guardrails.iter().enumerate().map(|(at, json)| step(at, json).map_err(Error::Misconfigured)).collect()
}

pub async fn validate(guardrails: &[Guardrail]) -> Result<()> {
    for (at, json) in guardrails.iter().enumerate() {
        let step = step(at, json).map_err(Error::InvalidRequest)?;
        let invalid = |error: Error| Error::InvalidRequest(format!("`guardrails[{at}]`: {error}"));
        if let Some(model) = step.guardrail.model() {
            crate::settings().await?.model(model).map_err(invalid)?;
        }
        if step.guardrail.action() == Action::Mask {
            masking::placeholder_key(String::new()).await.map_err(invalid)?;
        }
    }
    Ok(())
}

fn step(at: usize, guardrail: &Guardrail) -> Result<Rc<Step>, String> {
    let json = &serde_json::json!(guardrail).to_string();
    thread_local!(static KEPT: RefCell<BTreeMap<String, Rc<Step>>> = RefCell::default());
    if let Some(step) = KEPT.with_borrow(|kept| kept.get(json).cloned()) {
        return Ok(step);
    }
    let compile = || {
        let guardrail = guardrail.clone();
        let rule = Rule::compile(&guardrail)?;
        let redaction = (matches!(guardrail.check, whorl_guardrails::Check::Pii(_))
            && guardrail.action() != Action::Flag
            || guardrail.action() == Action::Mask)
            .then(|| Guardrail { action: Some(Action::Redact), ..guardrail.clone() })
            .as_ref()
            .map(Rule::compile)
            .transpose()?
            .flatten();
        Ok(Rc::new(Step { guardrail, rule, redaction }))
    };
    let step = compile().map_err(|problem: String| format!("`guardrails[{at}]`: {problem}"))?;
    KEPT.with_borrow_mut(|kept| {
        if kept.len() >= MOST_KEPT {
            kept.clear();
        }
        kept.insert(json.to_owned(), Rc::clone(&step));
    });
    Ok(step)
}
