//! `GET /v1/models`, in a form that both vendors' SDKs read.

use serde_json::{Value, json};
use whorl_types::settings::{Model, Settings};

use crate::error::{ApiError, Result};
use crate::reply::Reply;

pub fn list(settings: &Settings) -> Reply {
    let names = || {
        settings
            .models
            .iter()
            .map(|model| &model.name)
            .chain(settings.aliases.iter().map(|(alias, _)| alias))
    };
    let data: Vec<_> = names()
        .filter_map(|name| Some(show(name, settings.model(name).ok()?)))
        .collect();
    Reply::ok(&json!({
        "object": "list",
        "data": data,
        "has_more": false,
        "first_id": names().next(),
        "last_id": names().next_back(),
    }))
}

pub fn get(settings: &Settings, name: &str) -> Result<Reply> {
    let model = settings
        .model(name)
        .map_err(|error| ApiError::not_found(error.to_string()))?;
    Ok(Reply::ok(&show(name, model)))
}

fn show(name: &str, model: &Model) -> Value {
    json!({
        "id": name,
        "object": "model",
        "type": "model",
        "display_name": name,
        "owned_by": model.provider.name,
        "created": 0,
        "created_at": "1970-01-01T00:00:00Z",
        "max_input_tokens": model.context_tokens,
        "max_tokens": model.max_output_tokens,
    })
}
