//! Which checker decides: the one that was asked for, the tenant's, the operator's, or the best
//! that costs nothing.

use whorl_types::Error;
use whorl_types::common::{Caller, Checker};
use whorl_types::questions::Checking;
use whorl_types::settings::{Model, Settings};

/// How assertions are to be checked. It is known to be possible before anything is paid for.
#[derive(Clone, Copy)]
pub enum Method {
    Lexical,
    /// The built-in entailment model, blended with the words.
    Blended,
    /// A model at a provider. In a `cascade` it is spared what the words are sure of.
    Paid {
        model: PaidModel,
        cascade: bool,
    },
}

#[derive(Clone, Copy)]
pub enum PaidModel {
    Nli(&'static Model),
    Judge(&'static Model),
}

impl Method {
    pub fn new(
        settings: &'static Settings,
        caller: &Caller,
        asked: Checking,
    ) -> Result<Self, Error> {
        let (tenants, operators) = (caller.answers.as_ref(), &settings.answers);
        let checker = asked
            .checker
            .or(tenants.and_then(|it| it.checker))
            .or(operators.checker);
        let cascade = asked
            .cascade
            .or(tenants.and_then(|it| it.cascade))
            .unwrap_or(operators.cascade);

        let model = checker
            .map(|it| settings.checking_model(it))
            .transpose()?
            .flatten();
        Ok(match (checker, model) {
            (Some(Checker::Judge), Some(model)) => Self::Paid {
                model: PaidModel::Judge(model),
                cascade,
            },
            (_, Some(model)) => Self::Paid {
                model: PaidModel::Nli(model),
                cascade,
            },
            (None | Some(Checker::Nli), None) if settings.built_in.entails => Self::Blended,
            _ => Self::Lexical,
        })
    }
}
