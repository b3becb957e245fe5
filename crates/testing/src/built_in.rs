//! The built-in models and the gates, where a native test has no use for them.

use async_trait::async_trait;
use whorl_ports::{BuiltIn, Gates};
use whorl_types::inference::{Embedded, Entailment, Gate, Lane, PremiseAndClaim, Slots};
use whorl_types::{Error, Result};

/// Fails each call, as an app without the models' files would.
pub struct NoBuiltIn;

fn absent<T>() -> Result<T> {
    Err(Error::Misconfigured(
        "this test has no built-in models".into(),
    ))
}

#[async_trait(?Send)]
impl BuiltIn for NoBuiltIn {
    async fn embed(&self, _: &str, _: Lane, _: Vec<String>) -> Result<Vec<Embedded>> {
        absent()
    }

    async fn entail(&self, _: &str, _: Vec<PremiseAndClaim>) -> Result<Vec<Entailment>> {
        absent()
    }
}

#[async_trait(?Send)]
impl Gates for NoBuiltIn {
    async fn enter(&self, _: &[Gate]) -> Result<Option<Slots>> {
        absent()
    }

    async fn leave(&self, _: Slots) -> Result<()> {
        absent()
    }
}
