//! From events to a message, whole or streamed.

use serde_json::{Value, json};

use super::write_request::input;
use crate::Dialect;
use crate::json::Json;
use crate::neutral::{Finish, Metered, Part, Seal, Step};
use crate::relay::{Reply, Write};
use crate::sse::Frame;

pub struct Writer;

impl Write for Writer {
    fn start(&mut self, reply: &Reply) -> Vec<Frame> {
        vec![Frame::typed(
            &json!({"type": "message_start", "message": message(reply, Vec::new(), None)}),
        )]
    }

    fn step(&mut self, step: &Step, part: &Part, _: &Reply) -> Vec<Frame> {
        let delta =
            |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        let events = match (step, part) {
            (Step::Open(index), _) => {
                vec![
                    json!({"type": "content_block_start", "index": index, "content_block": empty_block(part)}),
                ]
            }
            (Step::Grow(at, more), Part::Reasoning { .. }) => {
                vec![delta(
                    at,
                    json!({"type": "thinking_delta", "thinking": more}),
                )]
            }
            (Step::Grow(at, more), Part::ToolCall { .. }) => {
                vec![delta(
                    at,
                    json!({"type": "input_json_delta", "partial_json": more}),
                )]
            }
            (Step::Grow(at, more), _) => {
                vec![delta(at, json!({"type": "text_delta", "text": more}))]
            }
            (Step::Close(at), _) => {
                let sealed = if let Part::Reasoning { text, seal } = part {
                    thinking(text, seal.as_ref())
                } else {
                    Value::Null
                };
                let signature = sealed.text("signature").map(|signature| {
                    delta(
                        at,
                        json!({"type": "signature_delta", "signature": signature}),
                    )
                });
                signature
                    .into_iter()
                    .chain([json!({"type": "content_block_stop", "index": at})])
                    .collect()
            }
        };
        events.iter().map(Frame::typed).collect()
    }

    fn end(&mut self, reply: &Reply) -> Vec<Frame> {
        let delta = json!({"stop_reason": stop_reason(reply), "stop_sequence": reply.progress.stop_sequence});
        let last = json!({"type": "message_delta", "delta": delta, "usage": usage(reply.metered)});
        vec![
            Frame::typed(&last),
            Frame::typed(&json!({"type": "message_stop"})),
        ]
    }

    fn whole(&mut self, reply: &Reply) -> Value {
        let block = |part: &Part| {
            let mut block = empty_block(part);
            match part {
                Part::Reasoning { text, seal } => block = thinking(text, seal.as_ref()),
                // Anthropic too leaves the input of a call empty when the output limit cuts it
                // short.
                Part::ToolCall { arguments, .. } => {
                    block.set("input", input(arguments).unwrap_or_else(|| json!({})))
                }
                Part::Text(text) | Part::Refusal(text) => block.set("text", text.as_str()),
                Part::Media(_) | Part::ToolResult { .. } => {}
            }
            block
        };
        let content = reply.transcript.parts.iter().map(block).collect();
        message(reply, content, Some(stop_reason(reply)))
    }
}

fn message(reply: &Reply, content: Vec<Value>, stop_reason: Option<&str>) -> Value {
    json!({
        "id": reply.progress.id,
        "type": "message",
        "role": "assistant",
        "model": reply.progress.model,
        "content": content,
        "stop_reason": stop_reason,
        "stop_sequence": stop_reason.and(reply.progress.stop_sequence.as_ref()),
        "usage": usage(reply.metered),
    })
}

fn empty_block(part: &Part) -> Value {
    match part {
        Part::Reasoning { seal, .. } => match Seal::data_for(seal.as_ref(), Dialect::Messages) {
            Some(redacted) if redacted.kind() == "redacted_thinking" => redacted.clone(),
            _ => json!({"type": "thinking", "thinking": "", "signature": ""}),
        },
        Part::ToolCall { id, name, .. } => {
            json!({"type": "tool_use", "id": id, "name": name, "input": {}})
        }
        _ => json!({"type": "text", "text": ""}),
    }
}

fn thinking(text: &str, seal: Option<&Seal>) -> Value {
    let own = Seal::data_for(seal, Dialect::Messages).cloned();
    own.unwrap_or_else(
        || json!({"type": "thinking", "thinking": text, "signature": Seal::token(seal)}),
    )
}

fn stop_reason(reply: &Reply) -> &'static str {
    match reply.finish() {
        Finish::Length => "max_tokens",
        Finish::ToolCalls => "tool_use",
        Finish::ContentFilter => "refusal",
        Finish::Stop
            if reply
                .transcript
                .parts
                .iter()
                .any(|part| matches!(part, Part::Refusal(_))) =>
        {
            "refusal"
        }
        Finish::Stop if reply.progress.stop_sequence.is_some() => "stop_sequence",
        Finish::Stop => "end_turn",
    }
}

fn usage(Metered { tokens, .. }: &Metered) -> Value {
    json!({
        "input_tokens": tokens.input,
        "cache_creation_input_tokens": tokens.cache_write,
        "cache_read_input_tokens": tokens.cache_read,
        "output_tokens": tokens.output,
    })
}
