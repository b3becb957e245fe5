//! `whorl eval case`: what a user once asked, as a case that expects what they were told.

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::{Value, json};
use whorl_definitions::variables::as_text;
use whorl_evals::expect::{Expect, Judge};
use whorl_evals::suite::{Case, Message, Speaker};
use whorl_protocol::sse::Frame;

use crate::client::{Client, events};
use crate::table::printable;

/// Where each protocol has the text of an answer: in a whole reply, and in one event.
const ANSWERS: [&str; 3] = [
    "/choices/0/message/content",
    "/choices/0/delta/content",
    "/delta/text",
];

pub fn print(client: &Client, trace_id: &str, as_json: bool) -> Result<()> {
    let trace = client.call(Method::GET, &["v1", "traces", trace_id], None)?;
    let text = |part: &str| trace.get("text")?.get(part)?.as_str();
    let request =
        text("request").context("this trace holds no text: set the tenant's `traces.text`")?;
    let request: Value =
        serde_json::from_str(request).context("the trace holds only the start of its request")?;
    let asked = ["history", "messages", "input", "query"]
        .iter()
        .filter_map(|field| request.get(field));
    let mut history: Vec<_> = asked.flat_map(turns).collect();
    let input = history
        .pop_if(|last| last.role == Speaker::User)
        .map(|last| last.content);
    let given = ["/variables", "/inputs", "/prompt/variables"]
        .iter()
        .find_map(|at| request.pointer(at)?.as_object().cloned());
    anyhow::ensure!(
        input.is_some() || given.is_some(),
        "this trace's request ends in no message from a user"
    );
    let rubric = format!(
        "It says the same as this answer: {}",
        answer(text("reply").unwrap_or_default())
    );
    let expect = Expect {
        judge: Some(Judge::Plain(rubric)),
        ..Expect::default()
    };
    let case = Case {
        id: format!("trace-{trace_id}"),
        input,
        history,
        variables: given.unwrap_or_default().into(),
        relevant: None,
        expect,
    };
    print!(
        "{}",
        if as_json {
            format!("{}\n", json!(case))
        } else {
            printable(&serde_norway::to_string(&[case])?)
        }
    );
    Ok(())
}

fn turns(field: &Value) -> Vec<Message> {
    let turn = |item: &Value| match item.get("role") {
        Some(role) => Some(Message {
            role: serde_json::from_value(role.clone()).ok()?,
            content: content(item.get("content")?),
        }),
        None => Some(Message {
            role: Speaker::User,
            content: content(item),
        }),
    };
    let items = field
        .as_array()
        .map_or(std::slice::from_ref(field), Vec::as_slice);
    items
        .iter()
        .filter_map(turn)
        .filter(|turn| !turn.content.is_empty())
        .collect()
}

fn content(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(content).collect(),
        other => other.get("text").map(as_text).unwrap_or_default(),
    }
}

fn answer(reply: &str) -> String {
    let piece = |json: Value| {
        let is_delta = json
            .get("type")
            .is_some_and(|kind| kind == "response.output_text.delta");
        let items = json
            .get("output")
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter(|it| it.get("role").is_some());
        let listed = items
            .chain([&json])
            .filter_map(|holder| holder.get("content"));
        let known = ANSWERS
            .iter()
            .filter_map(|at| json.pointer(at))
            .chain(json.get("delta").filter(|_| is_delta));
        known.chain(listed).map(content).collect::<String>()
    };
    let event = |frame: Frame| {
        let json: Value = serde_json::from_str(&frame.data).ok()?;
        Some(if frame.name.as_deref() == Some("text") {
            content(&json)
        } else {
            piece(json)
        })
    };
    match serde_json::from_str::<Value>(reply) {
        Ok(whole) if whole.get("id").is_some() => piece(whole),
        _ if reply.starts_with("data: ") || reply.starts_with("event: ") => {
            events(reply.as_bytes()).filter_map(event).collect()
        }
        _ => reply.to_owned(),
    }
}
