//! Lists of guardrails that come from outside: a tenant's, and those that a request adds to them.

use serde::Deserialize;
use serde_json::{Value, json};
use whorl_guardrails::{Guardrail, MOST_GUARDRAILS};

use super::auth::Access;
use crate::bindings::whorl::moderation::screening;
use crate::error::Result;
use crate::input;

#[derive(Deserialize)]
struct Added {
    guardrails: Vec<Guardrail>,
}

pub async fn validate(guardrails: &[Guardrail]) -> Result<()> {
    input::within(
        "the number of `guardrails`",
        guardrails.len(),
        0..=MOST_GUARDRAILS,
    )?;
    Ok(screening::validate(guardrails.to_vec()).await?)
}

/// They run after the tenant's own, and so cannot hide anything from those.
pub async fn add(
    Access {
        caller, operator, ..
    }: &mut Access,
    listed: Value,
) -> Result<()> {
    if !listed.is_null() {
        let Added { guardrails } = input::value(json!({"guardrails": listed}))?;
        validate(&guardrails).await?;
        for model in guardrails.iter().filter_map(Guardrail::model) {
            operator.model_for(caller, model)?;
        }
        caller.guardrails.extend(guardrails);
    }
    Ok(())
}
