//! A request on its way to a model.

use serde_json::Value;
use whorl_protocol::texts;
use whorl_types::Error;
use whorl_types::calls::{Call, Protocol};
use whorl_types::guardrails::Stage;

use crate::pipeline::{Pipeline, Text};

/// Whether the reply to a call holds text that a model has written, and not only scores.
pub fn writes_text(protocol: Protocol) -> bool {
    matches!(
        protocol,
        Protocol::Chat | Protocol::Responses | Protocol::Messages | Protocol::Neutral
    )
}

/// Changes the body of `call` as the guardrails demand. Fails if it may not be sent.
pub async fn check(pipeline: &mut Pipeline, call: &mut Call) -> Result<(), Error> {
    if !writes_text(call.protocol) {
        pipeline.keep_only_secrecy();
    }

    let mut json = parse(&call.body)?;
    pipeline.slice.yield_if_spent().await;

    if pipeline.runs_at(Stage::Output) {
        texts::require_readable_output(&json)?;
    }
    if !pipeline.runs_at(Stage::Input) {
        return Ok(());
    }
    texts::require_readable_input(&json)?;

    let mut found = Vec::new();
    texts::visit_request(&mut json, &mut |text, kind| {
        found.push(Text::new(text.to_owned(), kind));
        None
    });
    pipeline.check(Stage::Input, &mut found).await?;

    let mut changes = found
        .into_iter()
        .map(|text| text.checked.has_changed().then_some(text.checked.text));
    texts::visit_request(&mut json, &mut |_, _| changes.next().flatten());
    pipeline.slice.yield_if_spent().await;

    // Even unchanged it is written anew, so that a field given twice cannot go on unread.
    call.body = json.to_string().into_bytes();
    pipeline.slice.yield_if_spent().await;
    Ok(())
}

fn parse(body: &[u8]) -> Result<Value, Error> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    serde_json::from_slice(body)
        .map_err(|error| Error::InvalidRequest(format!("the body is not valid JSON: {error}")))
}
