//! Refuses what would get around guardrails.

use serde_json::Value;

use crate::json::Json;
use crate::{Result, refuse};

/// Refuses a request whose text guardrails could not read.
pub fn require_readable_input(body: &Value) -> Result<()> {
    if body
        .list("input")
        .iter()
        .any(|item| item.is_number() || item.is_array())
    {
        refuse!("guardrails cannot read tokens: send `input` as text");
    }
    Ok(())
}

/// Refuses a request whose reply would repeat its text in a form that guardrails could not read.
pub fn require_readable_output(body: &Value) -> Result<()> {
    let names = |field, what| {
        body.list(field)
            .iter()
            .any(|item| item.as_str().is_some_and(|it| it.ends_with(what)))
    };
    let asks_for_tokens = body.at("logprobs") == true || body.count("top_logprobs") > Some(0);
    if asks_for_tokens || names("include", "logprobs") || names("modalities", "audio") {
        refuse!("`logprobs` and spoken replies would get around the guardrails on the output");
    }
    Ok(())
}
