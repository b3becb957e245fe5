//! The words of a request and of its reply, from the texts that a trace keeps.

use serde_json::Value;

use crate::json::Json;
use crate::neutral::Metered;
use crate::prepare::{Api, Client};
use crate::relay::Relay;
use crate::{Dialect, errand};

/// The role and the text of each turn. Nothing of a request that was cut short.
pub fn turns(dialect: Dialect, request: &str) -> Vec<(String, String)> {
    let body: Value = serde_json::from_str(request).unwrap_or_default();
    let listed = body.list(dialect.turns_field()).iter();
    let fields = [
        ("system", "system"),
        ("system", "instructions"),
        ("user", "input"),
    ];
    let plain = fields
        .into_iter()
        .map(|(role, field)| (role, body.at(field)));
    plain
        .chain(listed.filter_map(|turn| Some((turn.text("role")?, turn.at("content")))))
        .map(|(role, content)| (role.to_owned(), words(content)))
        .filter(|(_, text)| !text.is_empty())
        .collect()
}

fn words(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => {
            Vec::from_iter(parts.iter().filter_map(|it| it.text("text"))).join("\n")
        }
        _ => String::new(),
    }
}

/// The text of a reply, whole or streamed, and why it ended. Nothing of one that was cut short.
pub fn answer(dialect: Dialect, reply: &str) -> Option<(String, &'static str)> {
    let mut relay = Relay::new(Api::Talk(dialect), Client::default(), "", 0);
    relay.feed(reply.as_bytes(), &mut String::new()).ok()?;
    relay.end().ok()?;
    let parts = relay.rest(&Metered::default(), Value::Null).ok()?;
    Some((errand::text(&parts), relay.progress.finish?.name()))
}
