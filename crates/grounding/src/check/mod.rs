//! Deciding assertions: by their words, and then by a model where there is one to ask.

mod asides;
mod code;
mod judge;
mod lexical;
mod literals;
mod method;
mod nli;
mod reading;
mod ruling;
mod verifier;
mod versions;

use std::collections::BTreeSet;

pub(crate) use method::Method;
pub use reading::{Objection, Reading, SIGNALS, Weights};
use ruling::Ruling;
pub(crate) use verifier::Verifier;
use whorl_ports::TimeSlice;
use whorl_types::common::Checker;

use crate::index::Index;
use crate::statements::{Assertion, Form};
use crate::verdicts::Decision;

/// What can be told of an assertion without a model.
pub enum Examined {
    /// It is a title or an offer, and no claim.
    Aside,
    /// No model could add anything, as with code.
    Settled(Decision),
    /// It is for a checker to weigh.
    Read(Reading),
}

/// Looks at one assertion beside the evidence. `asked` holds the roots of the question.
pub async fn examine(
    assertion: &Assertion,
    asked: &BTreeSet<String>,
    index: &Index,
    slice: &mut TimeSlice,
) -> Examined {
    let settled = |ruling: Ruling| Examined::Settled(ruling.into_decision(Checker::Lexical, index));
    match assertion.form {
        Form::Code => settled(code::check(&assertion.text, index, slice).await),
        Form::CutOff => settled(Ruling::unsupported(0.0)),
        Form::Prose => Examined::Read(lexical::read(assertion, index, slice).await),
        Form::Title | Form::Offer => {
            let reading = lexical::read(assertion, index, slice).await;
            // "These cannot be returned:" turns round all that follows.
            let is_reversed = assertion.form == Form::Title
                && assertion.text.ends_with(':')
                && matches!(reading.objection, Some(Objection::Contradiction(_)));
            if !is_reversed && asides::claims_nothing(assertion, asked, index, slice).await {
                Examined::Aside
            } else {
                Examined::Read(reading)
            }
        }
    }
}

impl Examined {
    /// What the checker `lexical` makes of it, if it is a claim.
    pub fn decide_by_words(&self, index: &Index, threshold: f64) -> Option<Decision> {
        match self {
            Self::Aside => None,
            Self::Settled(decision) => Some(decision.clone()),
            Self::Read(reading) => Some(
                reading
                    .rule_by_words(threshold)
                    .into_decision(Checker::Lexical, index),
            ),
        }
    }
}
