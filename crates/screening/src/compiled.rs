//! Guardrails with their rules, which are compiled once for each instance.

use std::cell::RefCell;
use std::rc::Rc;

use whorl_guardrails::Rule;
use whorl_types::guardrails::{Action, Check, Guardrail};

/// A guardrail that is ready to run.
pub struct Compiled {
    pub guardrail: Guardrail,
    /// Absent for a guardrail that only asks a model.
    pub rule: Option<Rc<Rule>>,
    /// Hides the personal data that `rule` finds from the models of earlier guardrails.
    pub redaction: Option<Rc<Rule>>,
}

impl Compiled {
    fn new(guardrail: &Guardrail) -> Result<Self, String> {
        let rule = Rule::compile(guardrail)?;

        let hides_personal_data = match guardrail.action() {
            Action::Flag => false,
            Action::Mask => true,
            Action::Redact | Action::Block => matches!(guardrail.check, Check::Pii(_)),
        };
        let redaction = if hides_personal_data {
            Rule::compile(&Guardrail {
                action: Some(Action::Redact),
                ..guardrail.clone()
            })?
        } else {
            None
        };

        Ok(Self {
            guardrail: guardrail.clone(),
            rule,
            redaction,
        })
    }
}

/// The guardrails that were used last, the latest at the end.
#[derive(Default)]
pub struct Cache(RefCell<Vec<Rc<Compiled>>>);

impl Cache {
    /// Requests may bring guardrails of their own, without end.
    const CAPACITY: usize = 64;

    /// Fails with what is wrong with the guardrail, which is at `position` in its list.
    pub fn get(&self, position: usize, guardrail: &Guardrail) -> Result<Rc<Compiled>, String> {
        let mut kept = self.0.borrow_mut();
        let compiled = match kept.iter().rposition(|it| it.guardrail == *guardrail) {
            Some(at) => kept.remove(at),
            None => {
                let located = |problem| format!("`guardrails[{position}]`: {problem}");
                Rc::new(Compiled::new(guardrail).map_err(located)?)
            }
        };

        if kept.len() == Self::CAPACITY {
            kept.remove(0);
        }
        kept.push(Rc::clone(&compiled));
        Ok(compiled)
    }
}
