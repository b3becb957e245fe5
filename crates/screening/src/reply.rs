//! A whole reply on its way to the client.

use serde_json::Value;
use whorl_protocol::texts;
use whorl_types::Error;
use whorl_types::common::Fault;
use whorl_types::guardrails::Stage;

use crate::filters::Filters;
use crate::pipeline::{Pipeline, Text};

/// The body as the client may see it. Fails if it may see nothing.
pub async fn check(pipeline: &mut Pipeline, body: String) -> Result<String, Error> {
    if !pipeline.runs_at(Stage::Output) && !pipeline.session.has_masked() {
        return Ok(body);
    }

    let unreadable = |_| Error::provider(Fault::Malformed, "the reply is not JSON");
    let mut json: Value = serde_json::from_str(&body).map_err(unreadable)?;
    drop(body);
    pipeline.slice.yield_if_spent().await;

    let mut found = Vec::new();
    texts::visit_reply(&mut json, &mut |text, kind| {
        found.push((text.to_owned(), kind));
        None
    });

    let mut for_models = Vec::new();
    if pipeline.asks_model_at(Stage::Output) {
        for_models.extend(
            found
                .iter()
                .map(|(text, kind)| Text::new(text.clone(), *kind)),
        );
    }
    let mut filters = Filters::new(pipeline, &mut for_models).await?;

    let mut changes = Vec::new();
    for (text, kind) in found {
        let released = filters.pass(kind, &text).await?;
        changes.push((released != text).then_some(released));
    }

    let mut changes = changes.into_iter();
    texts::visit_reply(&mut json, &mut |_, _| changes.next().flatten());
    filters.yield_if_spent().await;
    Ok(json.to_string())
}
