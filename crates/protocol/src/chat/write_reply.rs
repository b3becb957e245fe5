//! From events to a chat completion, whole or in chunks.

use serde_json::{Value, json};

use super::write_request::tool_call;
use super::{DONE, carried};
use crate::json::{Json, non_empty};
use crate::neutral::{Metered, Part, Step};
use crate::relay::{Reply, Write};
use crate::sse::Frame;

pub struct Writer {
    pub include_usage: bool,
}

impl Write for Writer {
    fn start(&mut self, reply: &Reply) -> Vec<Frame> {
        vec![chunk(
            reply,
            json!({"role": "assistant", "content": ""}),
            None,
        )]
    }

    fn step(&mut self, step: &Step, part: &Part, reply: &Reply) -> Vec<Frame> {
        let delta = match (step, part) {
            (Step::Grow(_, more), Part::Text(_)) => json!({"content": more}),
            (Step::Grow(_, more), Part::Refusal(_)) => json!({"refusal": more}),
            (Step::Grow(_, more), Part::Reasoning { .. }) => json!({"reasoning_content": more}),
            (Step::Open(at), Part::ToolCall { id, name, .. }) => {
                let mut call = tool_call(id, name, "");
                call.set("index", reply.transcript.calls_before(*at));
                json!({"tool_calls": [call]})
            }
            (Step::Grow(at, more), Part::ToolCall { .. }) => {
                json!({"tool_calls": [{"index": reply.transcript.calls_before(*at), "function": {"arguments": more}}]})
            }
            _ => return Vec::new(),
        };
        vec![chunk(reply, delta, None)]
    }

    fn end(&mut self, reply: &Reply) -> Vec<Frame> {
        // All at once: some SDKs keep only the last value of a field that they do not know.
        let details = non_empty(carried::details(&reply.transcript.parts));
        let mut frames = Vec::from_iter(
            details.map(|details| chunk(reply, json!({carried::FIELD: details}), None)),
        );
        frames.push(chunk(reply, json!({}), Some(reply.finish().name())));
        if self.include_usage {
            let mut last = envelope(reply, "chat.completion.chunk", json!([]));
            last.set("usage", usage(reply.metered));
            frames.push(Frame::data(last.to_string()));
        }
        frames.push(Frame::data(DONE.into()));
        frames
    }

    fn whole(&mut self, reply: &Reply) -> Value {
        let (mut text, mut refusal, mut reasoning, mut calls) =
            (String::new(), String::new(), String::new(), Vec::new());
        for part in &reply.transcript.parts {
            match part {
                Part::Text(more) => text += more,
                Part::Refusal(more) => refusal += more,
                Part::Reasoning { text: more, .. } => reasoning += more,
                Part::ToolCall {
                    id,
                    name,
                    arguments,
                } => calls.push(tool_call(id, name, arguments)),
                Part::Media(_) | Part::ToolResult { .. } => {}
            }
        }
        let has_text = !text.is_empty() || calls.is_empty() && refusal.is_empty();
        let mut message = json!({
            "role": "assistant",
            "content": has_text.then_some(text),
            "refusal": (!refusal.is_empty()).then_some(refusal),
        });
        if !reasoning.is_empty() {
            message.set("reasoning_content", reasoning);
        }
        for (field, list) in [
            ("tool_calls", calls),
            (carried::FIELD, carried::details(&reply.transcript.parts)),
        ] {
            non_empty(list)
                .into_iter()
                .for_each(|list| message.set(field, list));
        }
        let choice = json!({"index": 0, "message": message, "logprobs": null, "finish_reason": reply.finish().name()});
        let mut whole = envelope(reply, "chat.completion", json!([choice]));
        whole.set("usage", usage(reply.metered));
        whole
    }
}

fn envelope(reply: &Reply, object: &str, choices: Value) -> Value {
    json!({
        "id": reply.progress.id,
        "object": object,
        "created": reply.created,
        "model": reply.progress.model,
        "choices": choices,
    })
}

fn chunk(reply: &Reply, delta: Value, finish_reason: Option<&str>) -> Frame {
    let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
    Frame::data(envelope(reply, "chat.completion.chunk", json!([choice])).to_string())
}

fn usage(
    Metered {
        tokens, reasoning, ..
    }: &Metered,
) -> Value {
    json!({
        "prompt_tokens": tokens.prompt(),
        "completion_tokens": tokens.output,
        "total_tokens": tokens.total(),
        "prompt_tokens_details": {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write},
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    })
}
