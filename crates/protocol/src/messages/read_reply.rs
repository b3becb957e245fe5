//! From a message, whole or streamed, to events.

use std::collections::BTreeMap;

use serde_json::Value;

use super::usage::Usage;
use crate::Dialect;
use crate::failure::Failure;
use crate::json::Json;
use crate::neutral::{Event, Finish, Progress, Seal};
use crate::relay::Read;

#[derive(Default)]
pub struct Reader {
    open: BTreeMap<u64, Block>,
    calls: usize,
    usage: Usage,
}

enum Block {
    /// The block as the provider will want it back.
    Thinking(Value),
    /// `input` stands for the arguments unless deltas bring them.
    ToolUse { call: usize, input: Option<Value> },
}

impl Reader {
    fn start(
        &mut self,
        index: u64,
        block: &Value,
        progress: &mut Progress,
        events: &mut Vec<Event>,
    ) {
        let text = |field| block.text(field).unwrap_or_default().to_owned();
        match block.kind() {
            "text" => {
                progress.has_extras |= !block.list("citations").is_empty();
                events.push(Event::Text(text("text")));
            }
            "thinking" | "redacted_thinking" => {
                // Hidden thinking can take minutes. From here on the client gets a reply, and
                // pings.
                progress.count_output(0);
                events.push(Event::Reasoning(text("thinking")));
                self.open.insert(index, Block::Thinking(block.clone()));
            }
            "tool_use" => {
                events.push(Event::ToolCall {
                    id: text("id"),
                    name: text("name"),
                });
                self.open.insert(
                    index,
                    Block::ToolUse {
                        call: self.calls,
                        input: block.get("input").cloned(),
                    },
                );
                self.calls += 1;
            }
            _ => progress.count_extra(0),
        }
    }

    fn delta(
        &mut self,
        index: u64,
        delta: &Value,
        progress: &mut Progress,
        events: &mut Vec<Event>,
    ) {
        let text = |field| delta.text(field).unwrap_or_default().to_owned();
        match (delta.kind(), self.open.get_mut(&index)) {
            ("text_delta", _) => events.push(Event::Text(text("text"))),
            (kind @ ("thinking_delta" | "signature_delta"), Some(Block::Thinking(block))) => {
                let field = kind.trim_end_matches("_delta");
                match block.get_mut(field) {
                    Some(Value::String(so_far)) => so_far.push_str(&text(field)),
                    _ => block.set(field, text(field)),
                }
                events.push(Event::Reasoning(text("thinking")));
            }
            ("input_json_delta", Some(Block::ToolUse { call, input })) => {
                let json = text("partial_json");
                input.take_if(|_| !json.is_empty());
                events.push(Event::Arguments { call: *call, json });
            }
            _ => progress.count_extra(text("partial_json").len()),
        }
    }

    fn meter(&mut self, usage: &Value, progress: &mut Progress) {
        if usage.is_object() {
            self.usage.update(usage);
            progress.metered = Some(self.usage.metered());
        }
    }

    fn stop(&mut self, index: u64, events: &mut Vec<Event>) {
        events.extend(match self.open.remove(&index) {
            Some(Block::Thinking(data)) => Some(Event::Seal(Seal {
                origin: Dialect::Messages,
                data,
            })),
            Some(Block::ToolUse { call, input }) => input.map(|input| Event::Arguments {
                call,
                json: input.to_string(),
            }),
            None => None,
        });
    }
}

impl Read for Reader {
    fn whole(
        &mut self,
        reply: &mut Value,
        progress: &mut Progress,
        events: &mut Vec<Event>,
    ) -> Result<(), Failure> {
        if reply.has("error") {
            return Err(Failure::from_event(reply));
        }
        progress.identify(reply.text("id"), reply.text("model"));
        for block in reply.list("content") {
            self.start(0, block, progress, events);
            self.stop(0, events);
        }
        self.meter(reply.at("usage"), progress);
        conclude(reply, reply.at("usage"), progress)
    }

    fn frame(
        &mut self,
        frame: &mut Value,
        progress: &mut Progress,
        events: &mut Vec<Event>,
    ) -> Result<(), Failure> {
        let index = frame.count("index").unwrap_or(0);
        match frame.kind() {
            "message_start" => {
                let message = frame.at("message");
                progress.identify(message.text("id"), message.text("model"));
                self.meter(message.at("usage"), progress);
            }
            "content_block_start" => self.start(index, frame.at("content_block"), progress, events),
            "content_block_delta" => self.delta(index, frame.at("delta"), progress, events),
            "content_block_stop" => self.stop(index, events),
            "message_delta" => {
                self.meter(frame.at("usage"), progress);
                return conclude(frame.at("delta"), frame.at("usage"), progress);
            }
            "message_stop" => progress.closed = true,
            _ if frame.has("error") => return Err(Failure::from_event(frame)),
            _ => {}
        }
        Ok(())
    }
}

fn conclude(holder: &Value, usage: &Value, progress: &mut Progress) -> Result<(), Failure> {
    let Some(reason) = holder.text("stop_reason") else {
        return Ok(());
    };
    progress.metered_is_final = usage.has("output_tokens");
    progress.stop_sequence = holder.text("stop_sequence").map(str::to_owned);
    progress.has_extras |= reason == "pause_turn";
    progress.finish = Some(match reason {
        "max_tokens" | "model_context_window_exceeded" | "pause_turn" => Finish::Length,
        "tool_use" => Finish::ToolCalls,
        "refusal" => Finish::ContentFilter,
        "schema_enforcement_failed" => {
            progress.is_void = true;
            Finish::Stop
        }
        _ => Finish::Stop,
    });
    Ok(())
}

/// The reply of `count_tokens`, which is free.
pub struct CountReader;

impl Read for CountReader {
    fn whole(
        &mut self,
        reply: &mut Value,
        progress: &mut Progress,
        _: &mut Vec<Event>,
    ) -> Result<(), Failure> {
        progress.finish = reply.count("input_tokens").map(|_| Finish::Stop);
        Ok(())
    }
}
