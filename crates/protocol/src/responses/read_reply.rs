//! From a response, whole or streamed, to events.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::Dialect;
use crate::chat::read_reply::from_details;
use crate::failure::Failure;
use crate::json::Json;
use crate::neutral::{Event, Finish, Progress, Seal};
use crate::relay::Read;

#[derive(Default)]
pub struct Reader {
    /// The number of each tool call, by the index of its item.
    calls: BTreeMap<u64, usize>,
    /// Items whose content has come as deltas, and so is not read again when they are done.
    streamed: BTreeSet<u64>,
    /// For a reply that does not count its searches itself.
    web_searches: u64,
    has_drawn: bool,
}

impl Reader {
    fn added(
        &mut self,
        index: u64,
        item: &Value,
        progress: &mut Progress,
        events: &mut Vec<Event>,
    ) {
        let text = |field| item.text(field).unwrap_or_default().to_owned();
        match item.kind() {
            "function_call" if !self.calls.contains_key(&index) => {
                self.calls.insert(index, self.calls.len());
                events.push(Event::ToolCall {
                    id: text("call_id"),
                    name: text("name"),
                });
            }
            "function_call" | "message" => {}
            // Hidden reasoning can take minutes. From here on the client gets a reply, and pings.
            "reasoning" => {
                progress.has_reasoned = true;
                progress.count_output(0);
            }
            _ => progress.count_extra(0),
        }
    }

    fn done(&mut self, index: u64, item: &Value, progress: &mut Progress, events: &mut Vec<Event>) {
        self.added(index, item, progress, events);
        let reads_a_page = matches!(
            item.at("action").kind(),
            "open_page" | "find_in_page" | "find"
        );
        self.web_searches += u64::from(item.kind() == "web_search_call" && !reads_a_page);
        self.has_drawn |= item.kind() == "image_generation_call" && item.at("status") != "failed";
        progress.has_extras |= item
            .list("content")
            .iter()
            .any(|part| !part.list("annotations").is_empty() || !part.list("logprobs").is_empty());
        if !self.streamed.contains(&index) {
            let text = |holder: &Value, field| holder.text(field).unwrap_or_default().to_owned();
            events.extend(self.calls.get(&index).map(|&call| Event::Arguments {
                call,
                json: text(item, "arguments"),
            }));
            events.extend(
                item.list("summary")
                    .iter()
                    .chain(item.list("content"))
                    .map(|part| match part.kind() {
                        "refusal" => Event::Refusal(text(part, "refusal")),
                        "summary_text" | "reasoning_text" => Event::Reasoning(text(part, "text")),
                        _ => Event::Text(text(part, "text")),
                    }),
            );
        }
        // Without its encrypted content, the item would only name something that was never stored.
        if item.kind() == "reasoning" && item.has("encrypted_content") {
            let mut data = item.clone();
            data.unset("status");
            events.push(Event::Seal(Seal {
                origin: Dialect::Responses,
                data,
            }));
        }
    }

    fn conclude(&self, response: &Value, progress: &mut Progress) -> Result<(), Failure> {
        let usage = response.at("usage");
        if let (Some(input), Some(output)) =
            (usage.count("input_tokens"), usage.count("output_tokens"))
        {
            let details = usage.at("input_tokens_details");
            let mut metered = from_details(
                input,
                details,
                output,
                usage.at("output_tokens_details"),
                response,
            );
            metered.long_cache_write = details
                .at("cache_write_tokens_details")
                .count("ttl_12h_tokens")
                .unwrap_or(0);
            metered.web_searches.get_or_insert(self.web_searches);
            // The tokens of an image are not always reported.
            progress.metered_is_final = !self.has_drawn || metered.image_output > 0;
            progress.metered = Some(metered);
        }
        progress.finish = match response.text("status") {
            _ if response.has("error") => return Err(Failure::from_event(response)),
            Some("completed") if self.calls.is_empty() => Some(Finish::Stop),
            Some("completed") => Some(Finish::ToolCalls),
            Some("incomplete")
                if response.at("incomplete_details").at("reason") == "content_filter" =>
            {
                Some(Finish::ContentFilter)
            }
            Some("incomplete") => Some(Finish::Length),
            _ => None,
        };
        progress.closed = true;
        Ok(())
    }
}

impl Read for Reader {
    fn whole(
        &mut self,
        reply: &mut Value,
        progress: &mut Progress,
        events: &mut Vec<Event>,
    ) -> Result<(), Failure> {
        progress.identify(reply.text("id"), reply.text("model"));
        for (index, item) in (0..).zip(reply.list("output")) {
            self.done(index, item, progress, events);
        }
        self.conclude(reply, progress)
    }

    fn frame(
        &mut self,
        frame: &mut Value,
        progress: &mut Progress,
        events: &mut Vec<Event>,
    ) -> Result<(), Failure> {
        let (index, response) = (
            frame.count("output_index").unwrap_or(0),
            frame.at("response"),
        );
        progress.identify(response.text("id"), response.text("model"));
        let delta = frame.text("delta").unwrap_or_default().to_owned();
        if !delta.is_empty() {
            self.streamed.insert(index);
        }
        match frame.kind().trim_start_matches("response.") {
            "output_item.added" => self.added(index, frame.at("item"), progress, events),
            "output_item.done" => self.done(index, frame.at("item"), progress, events),
            "output_text.delta" => events.push(Event::Text(delta)),
            "refusal.delta" => events.push(Event::Refusal(delta)),
            "reasoning_summary_text.delta" | "reasoning_text.delta" => {
                events.push(Event::Reasoning(delta))
            }
            "function_call_arguments.delta" => events.extend(
                self.calls
                    .get(&index)
                    .map(|&call| Event::Arguments { call, json: delta }),
            ),
            "completed" | "incomplete" | "failed" => return self.conclude(response, progress),
            kind if kind == "error" || frame.has("error") => {
                return Err(Failure::from_event(frame));
            }
            _ if !delta.is_empty() => progress.count_extra(delta.len()),
            _ => {}
        }
        Ok(())
    }
}
