//! `/livez` and `/healthz`.

use serde_json::json;
use whorl_types::Error;
use whorl_types::settings::Settings;

use crate::bindings::whorl::inference::model_files;
use crate::bindings::whorl::memory::collections;
use crate::bindings::whorl::moderation::screening;
use crate::bindings::whorl::store::upkeep;
use crate::error::Result;
use crate::reply::Reply;

pub fn live() -> Reply {
    Reply::ok(&json!({"status": "ok"}))
}

pub async fn ready(operator: &Settings) -> Result<Reply> {
    // Only a guardrail's pattern can be wrong by now.
    let compiled = screening::validate(operator.guardrails.clone()).await;
    compiled.map_err(|error| Error::Misconfigured(error.to_string()))?;
    upkeep::check().await?;
    collections::check_data_key().await?;
    let warnings = model_files::verify().await?;
    if warnings.is_empty() {
        return Ok(live());
    }
    Ok(Reply::ok(&json!({"status": "ok", "warnings": warnings})))
}
