//! From events to a response, whole or streamed. Each part is one output item.

use serde_json::{Value, json};

use super::namespaces;
use crate::Dialect;
use crate::json::Json;
use crate::neutral::{Finish, Metered, Part, Seal, Step};
use crate::relay::{Reply, Write};
use crate::sse::Frame;

pub struct Writer {
    /// The fields of the request that a response repeats.
    echo: Value,
    sequence: u64,
}

impl Writer {
    pub fn echo_of(request: &Value) -> Value {
        let mut echo = json!({"tools": [], "tool_choice": "auto", "parallel_tool_calls": true, "metadata": {}, "store": false});
        for field in [
            "instructions",
            "tools",
            "tool_choice",
            "parallel_tool_calls",
            "metadata",
            "temperature",
            "top_p",
            "text",
            "reasoning",
        ] {
            if request.has(field) || !echo.has(field) {
                echo.set(field, request.at(field).clone());
            }
        }
        echo
    }

    pub fn new(echo: Value) -> Self {
        Self { echo, sequence: 0 }
    }

    fn frame(&mut self, kind: &str, mut fields: Value) -> Frame {
        fields.set("type", format!("response.{kind}"));
        fields.set("sequence_number", self.sequence);
        self.sequence += 1;
        Frame::typed(&fields)
    }

    fn response(&self, reply: &Reply, is_done: bool) -> Value {
        let incomplete = match reply.finish() {
            Finish::Length if is_done => Some("max_output_tokens"),
            Finish::ContentFilter if is_done => Some("content_filter"),
            _ => None,
        };
        let parts = reply
            .transcript
            .parts
            .iter()
            .enumerate()
            .filter(|_| is_done);
        let mut response = self.echo.clone();
        for (field, value) in [
            ("id", json!(reply.progress.id)),
            ("object", json!("response")),
            ("created_at", json!(reply.created)),
            ("model", json!(reply.progress.model)),
            (
                "status",
                json!(incomplete.map_or(status(is_done), |_| "incomplete")),
            ),
            ("error", Value::Null),
            (
                "incomplete_details",
                json!(incomplete.map(|reason| json!({"reason": reason}))),
            ),
            (
                "output",
                parts
                    .map(|(at, part)| item(&self.echo, reply, at, part, true))
                    .collect(),
            ),
            ("usage", json!(is_done.then(|| usage(reply.metered)))),
        ] {
            response.set(field, value);
        }
        response
    }
}

impl Write for Writer {
    fn start(&mut self, reply: &Reply) -> Vec<Frame> {
        let begun = json!({"response": self.response(reply, false)});
        vec![
            self.frame("created", begun.clone()),
            self.frame("in_progress", begun),
        ]
    }

    fn step(&mut self, step: &Step, part: &Part, reply: &Reply) -> Vec<Frame> {
        let (Step::Open(at) | Step::Grow(at, _) | Step::Close(at)) = *step;
        let shape = Shape::of(part);
        let event = |name: &str, suffix: &str, field: &str, value: Value| {
            let mut fields =
                json!({"item_id": item_id(reply, at, part), "output_index": at, field: value});
            shape
                .inner
                .into_iter()
                .for_each(|(_, _, index)| fields.set(index, 0));
            match part {
                Part::Text(_) if name == shape.stream => fields.set("logprobs", json!([])),
                Part::ToolCall { name, .. } if suffix == "done" => {
                    fields.set("name", namespaces::resolve(self.echo.list("tools"), name).1)
                }
                _ => {}
            }
            (format!("{name}.{suffix}"), fields)
        };
        let inner = |suffix, text| {
            shape
                .inner
                .map(|(name, _, _)| event(name, suffix, "part", shape.inner_part(text)))
        };
        let outer = |suffix, is_done| {
            Some((
                format!("output_item.{suffix}"),
                json!({"output_index": at, "item": item(&self.echo, reply, at, part, is_done)}),
            ))
        };
        let events = match step {
            Step::Open(_) => [outer("added", false), inner("added", ""), None],
            Step::Grow(_, more) => [
                Some(event(shape.stream, "delta", "delta", json!(more))),
                None,
                None,
            ],
            Step::Close(_) => [
                Some(event(shape.stream, "done", shape.field, json!(shape.text))),
                inner("done", shape.text),
                outer("done", true),
            ],
        };
        events
            .into_iter()
            .flatten()
            .map(|(kind, fields)| self.frame(&kind, fields))
            .collect()
    }

    fn end(&mut self, reply: &Reply) -> Vec<Frame> {
        let response = self.response(reply, true);
        let status = response.text("status").unwrap_or_default().to_owned();
        vec![self.frame(&status, json!({"response": response}))]
    }

    fn whole(&mut self, reply: &Reply) -> Value {
        self.response(reply, true)
    }
}

/// The names that this API has for one kind of part.
struct Shape<'a> {
    text: &'a str,
    /// The events that carry the text, and the field that holds all of it.
    stream: &'static str,
    field: &'static str,
    /// For an item that holds its text in a part: that part's events, type and index field.
    inner: Option<(&'static str, &'static str, &'static str)>,
}

impl<'a> Shape<'a> {
    fn of(part: &'a Part) -> Self {
        let (text, stream, field, inner) = match part {
            Part::ToolCall { arguments, .. } => (
                arguments.as_str(),
                "function_call_arguments",
                "arguments",
                None,
            ),
            Part::Reasoning { text, .. } => (
                text.as_str(),
                "reasoning_summary_text",
                "text",
                Some(("reasoning_summary_part", "summary_text", "summary_index")),
            ),
            Part::Refusal(text) => (
                text.as_str(),
                "refusal",
                "refusal",
                Some(("content_part", "refusal", "content_index")),
            ),
            Part::Text(text) => (
                text.as_str(),
                "output_text",
                "text",
                Some(("content_part", "output_text", "content_index")),
            ),
            Part::Media(_) | Part::ToolResult { .. } => ("", "output_text", "text", None),
        };
        Self {
            text,
            stream,
            field,
            inner,
        }
    }

    fn inner_part(&self, text: &str) -> Value {
        let mut part = json!({"type": self.inner.map(|(_, kind, _)| kind), self.field: text});
        if self.stream == "output_text" {
            part.set("annotations", json!([]));
        }
        part
    }
}

fn item_id(reply: &Reply, at: usize, part: &Part) -> String {
    let prefix = match part {
        Part::ToolCall { .. } => "fc",
        Part::Reasoning { .. } => "rs",
        _ => "msg",
    };
    format!("{prefix}_{}_{at}", reply.seed)
}

fn item(request: &Value, reply: &Reply, at: usize, part: &Part, is_done: bool) -> Value {
    let (id, shape, status) = (item_id(reply, at, part), Shape::of(part), status(is_done));
    let inner =
        Vec::from_iter((is_done && !shape.text.is_empty()).then(|| shape.inner_part(shape.text)));
    match part {
        Part::ToolCall {
            id: call_id,
            name,
            arguments,
        } => {
            let arguments = if is_done { arguments.as_str() } else { "" };
            let (namespace, name) = namespaces::resolve(request.list("tools"), name);
            let mut call =
                json!({"id": id, "type": "function_call", "status": status, "call_id": call_id});
            call.set("name", name);
            call.set("arguments", arguments);
            namespace
                .into_iter()
                .for_each(|namespace| call.set("namespace", namespace));
            call
        }
        Part::Reasoning { seal, .. } => {
            match Seal::data_for(seal.as_ref(), Dialect::Responses).filter(|_| is_done) {
                Some(own) => own.clone(),
                None => {
                    json!({
                        "id": id,
                        "type": "reasoning",
                        "summary": inner,
                        "encrypted_content": is_done.then(|| Seal::token(seal.as_ref())),
                    })
                }
            }
        }
        _ => {
            json!({"id": id, "type": "message", "status": status, "role": "assistant", "content": inner})
        }
    }
}

fn status(is_done: bool) -> &'static str {
    if is_done { "completed" } else { "in_progress" }
}

fn usage(
    Metered {
        tokens, reasoning, ..
    }: &Metered,
) -> Value {
    json!({
        "input_tokens": tokens.prompt(),
        "input_tokens_details": {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write},
        "output_tokens": tokens.output,
        "output_tokens_details": {"reasoning_tokens": reasoning},
        "total_tokens": tokens.total(),
    })
}
