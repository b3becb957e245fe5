//! From a chat completion, whole or in chunks, to events.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use whorl_types::common::{Fault, Tokens};

use super::repair::Repair;
use crate::Dialect;
use crate::failure::Failure;
use crate::json::{Json, compact, non_empty};
use crate::neutral::{Event, Finish, Metered, Progress, Seal};
use crate::prepare::Tier;
use crate::relay::Read;

#[derive(Default)]
pub struct Reader {
    repair: Repair,
    seed: String,
    unfinished_choices: BTreeSet<u64>,
    /// DeepSeek needs its `reasoning_content` back, so that reasoning gets a seal when it ends.
    in_reasoning_content: bool,
    /// OpenRouter's and Gemini's signatures, which may come at any point.
    details: Vec<Value>,
    message_extra: Value,
    call_extras: Vec<Value>,
    tiers: Vec<Tier>,
}

impl Reader {
    pub fn new(seed: &str) -> Self {
        Self {
            seed: seed.to_owned(),
            ..Self::default()
        }
    }

    fn read(
        &mut self,
        reply: &mut Value,
        holder: &str,
        progress: &mut Progress,
        events: &mut Vec<Event>,
    ) -> Result<(), Failure> {
        progress.identify(reply.text("id"), reply.text("model"));
        let mut failure = reply.has("error").then(|| Failure::from_event(reply));
        for choice in reply.list_mut("choices") {
            self.repair.choice(choice, holder, &self.seed);
            failure = failure.or(self.choice(choice, holder, progress, events).err());
        }
        let usage = [reply.at("usage"), reply.at("x_groq").at("usage")]
            .into_iter()
            .find(|usage| usage.has("prompt_tokens"));
        if let Some(usage) = usage {
            progress.metered = Some(metered(usage, reply));
            progress.metered_is_final = progress.finish.is_some() || failure.is_some();
        }
        // A stream may name its tier in other chunks than the one with the usage.
        if reply.has("service_tier") {
            self.tiers = Tier::all_in(reply, &["service_tier"]);
        }
        if let Some(metered) = &mut progress.metered {
            metered.tiers.clone_from(&self.tiers);
        }
        failure.map_or(Ok(()), Err)
    }

    fn choice(
        &mut self,
        choice: &Value,
        holder: &str,
        progress: &mut Progress,
        events: &mut Vec<Event>,
    ) -> Result<(), Failure> {
        let (number, message) = (choice.count("index").unwrap_or(0), choice.at(holder));
        let has_extras = message.has("audio")
            || message.has("function_call")
            || !message.list("annotations").is_empty();
        progress.has_extras |= has_extras || choice.has("logprobs") || message.has("extra_content");
        let has_output = ["content", "reasoning", "reasoning_content", "tool_calls"]
            .iter()
            .any(|field| message.has(field) && message.at(field) != "");
        if has_extras || number > 0 && has_output {
            progress.count_extra(message.text("content").map_or(0, str::len));
        }
        if number == 0 {
            self.message(message, events);
        }
        let finish = match choice.text("finish_reason").unwrap_or_default() {
            "" if holder == "delta" => {
                self.unfinished_choices.extend(
                    (has_output || message.has("role") && progress.finish.is_none())
                        .then_some(number),
                );
                progress.finish = progress
                    .finish
                    .filter(|_| self.unfinished_choices.is_empty());
                return Ok(());
            }
            reason @ ("error" | "insufficient_system_resource") => {
                return Err(Failure::new(
                    Fault::Unavailable,
                    format!("its reply ended with `{reason}`"),
                ));
            }
            "length" | "model_length" => Finish::Length,
            "content_filter" => Finish::ContentFilter,
            _ if self.call_extras.is_empty() => Finish::Stop,
            _ => Finish::ToolCalls,
        };
        self.unfinished_choices.remove(&number);
        progress.finish = Some(finish).filter(|_| self.unfinished_choices.is_empty());
        Ok(())
    }

    fn message(&mut self, message: &Value, events: &mut Vec<Event>) {
        let text = |field| {
            message
                .text(field)
                .filter(|text| !text.is_empty())
                .map(str::to_owned)
        };
        self.in_reasoning_content |= text("reasoning_content").is_some();
        events.extend(
            text("reasoning_content")
                .or_else(|| text("reasoning"))
                .map(Event::Reasoning),
        );
        message
            .list("reasoning_details")
            .iter()
            .for_each(|detail| self.keep_detail(detail));
        if message.has("extra_content") {
            self.message_extra = message.at("extra_content").clone();
        }
        if text("content").is_some() || !message.list("tool_calls").is_empty() {
            self.seal_reasoning_content(events);
        }
        events.extend(text("content").map(Event::Text));
        events.extend(text("refusal").map(Event::Refusal));
        for delta in message.list("tool_calls") {
            let known = self.call_extras.len();
            let call = delta
                .count("index")
                .filter(|_| self.repair.is_streamed)
                .map_or(known, |index| index as usize);
            let function = delta.at("function");
            if call >= known {
                self.call_extras.push(Value::Null);
                let field = |holder: &Value, name| holder.text(name).unwrap_or_default().to_owned();
                events.push(Event::ToolCall {
                    id: field(delta, "id"),
                    name: field(function, "name"),
                });
            }
            if let Some(extra) = self
                .call_extras
                .get_mut(call)
                .filter(|_| delta.has("extra_content"))
            {
                *extra = delta.at("extra_content").clone();
            }
            let json = match function.at("arguments") {
                Value::String(json) => json.clone(),
                Value::Null => String::new(),
                parsed => parsed.to_string(),
            };
            events.extend((!json.is_empty()).then_some(Event::Arguments { call, json }));
        }
    }

    /// OpenRouter streams a detail in pieces that share an index and a type.
    fn keep_detail(&mut self, piece: &Value) {
        let continues = |last: &&mut Value| {
            last.at("index") == piece.at("index")
                && last.kind() == piece.kind()
                && !piece.has("data")
        };
        let Some(detail) = self.details.last_mut().filter(continues) else {
            return self.details.push(piece.clone());
        };
        for (name, value) in piece
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
        {
            match (name.as_str(), detail.get_mut(name), value) {
                ("text" | "summary", Some(Value::String(text)), Value::String(more)) => {
                    text.push_str(more)
                }
                _ => detail.set(name, value.clone()),
            }
        }
    }

    fn seal_reasoning_content(&mut self, events: &mut Vec<Event>) {
        if std::mem::take(&mut self.in_reasoning_content) {
            events.push(Event::Seal(Seal {
                origin: Dialect::Chat,
                data: json!({"reasoning_content": true}),
            }));
        }
    }
}

impl Read for Reader {
    fn whole(
        &mut self,
        reply: &mut Value,
        progress: &mut Progress,
        events: &mut Vec<Event>,
    ) -> Result<(), Failure> {
        self.read(reply, "message", progress, events)
    }

    fn frame(
        &mut self,
        frame: &mut Value,
        progress: &mut Progress,
        events: &mut Vec<Event>,
    ) -> Result<(), Failure> {
        self.repair.is_streamed = true;
        self.read(frame, "delta", progress, events)
    }

    fn take_repaired(&mut self) -> bool {
        std::mem::take(&mut self.repair.changed)
    }

    fn end(&mut self, progress: &mut Progress, events: &mut Vec<Event>) {
        self.seal_reasoning_content(events);
        let is_signed = !self.details.is_empty()
            || self
                .call_extras
                .iter()
                .chain([&self.message_extra])
                .any(|extra| !extra.is_null());
        progress.has_extras |= is_signed;
        // Providers check signatures only inside a tool loop.
        if is_signed && !self.call_extras.is_empty() {
            let details = non_empty(std::mem::take(&mut self.details));
            let data = compact(
                json!({"reasoning_details": details, "extra_content": self.message_extra, "calls": self.call_extras}),
            );
            events.push(Event::Seal(Seal {
                origin: Dialect::Chat,
                data,
            }));
        }
    }
}

fn metered(usage: &Value, reply: &Value) -> Metered {
    let prompt = usage.count("prompt_tokens").unwrap_or(0);
    // Gemini and xAI count reasoning in the total alone.
    let output = usage.count("completion_tokens").unwrap_or(0).max(
        usage
            .count("total_tokens")
            .unwrap_or(0)
            .saturating_sub(prompt),
    );
    let mut metered = from_details(
        prompt,
        usage.at("prompt_tokens_details"),
        output,
        usage.at("completion_tokens_details"),
        reply,
    );
    if let Some(hits) = usage
        .count("prompt_cache_hit_tokens")
        .filter(|_| metered.tokens.cache_read == 0)
    {
        metered.tokens.cache_read = hits.min(metered.tokens.input);
        metered.tokens.input -= metered.tokens.cache_read;
    }
    // As OpenRouter, Perplexity and xAI report them.
    metered.web_searches = metered
        .web_searches
        .or(usage.at("server_tool_use").count("web_search_requests"))
        .or(usage.count("num_search_queries"))
        .or(usage.count("num_sources_used"));
    metered
}

/// Both of OpenAI's APIs give totals, and details that the totals include. What their tools use is
/// beside those.
pub fn from_details(
    prompt: u64,
    prompt_details: &Value,
    output: u64,
    output_details: &Value,
    reply: &Value,
) -> Metered {
    let count = |holder: &Value, name| holder.count(name).unwrap_or(0);
    let (cache_read, cache_write) = (
        count(prompt_details, "cached_tokens"),
        count(prompt_details, "cache_write_tokens"),
    );
    let (tools, images) = (
        reply.at("tool_usage"),
        reply.at("tool_usage").at("image_gen"),
    );
    let (image_input, image_output) = (
        count(images, "input_tokens"),
        count(images, "output_tokens"),
    );
    let input = prompt.saturating_sub(cache_read + cache_write);
    Metered {
        tokens: Tokens {
            input: input + image_input,
            cache_read,
            cache_write,
            output: output + image_output,
        },
        reasoning: count(output_details, "reasoning_tokens"),
        audio_input: count(prompt_details, "audio_tokens"),
        audio_output: count(output_details, "audio_tokens"),
        image_input,
        image_output: image_output + count(output_details, "image_tokens"),
        web_searches: tools.at("web_search").count("num_requests"),
        tiers: Tier::all_in(reply, &["service_tier"]),
        ..Metered::default()
    }
}
