//! Reads a reply of any protocol as a client would. It shares no code with Whorl, and so can judge
//! it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

#[derive(Debug, Default, PartialEq)]
pub struct Gathered {
    /// With any refusal.
    pub text: String,
    pub reasoning: String,
    /// The id, name and arguments of each tool call.
    pub calls: Vec<(String, String, Value)>,
    pub was_cut_by_limit: bool,
    pub total_tokens: Option<u64>,
    pub failed: bool,
}

/// `protocol` is `chat`, `responses` or `messages`. `body` is a whole reply or a stream.
pub fn gather(protocol: &str, body: &str) -> Gathered {
    let frames: Vec<Value> = match serde_json::from_str(body) {
        Ok(whole) => vec![whole],
        Err(_) => body
            .lines()
            .filter_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok())
            .collect(),
    };
    let mut reader = Reader::default();
    for frame in &frames {
        reader.gathered.failed |= frame["error"].is_object();
        match protocol {
            "chat" => reader.chat(frame),
            "messages" => reader.messages(frame),
            _ => reader.responses(frame),
        }
    }
    let parse = |[id, name, arguments]: [String; 3]| {
        (
            id,
            name,
            serde_json::from_str(&arguments).unwrap_or(if arguments.is_empty() {
                json!({})
            } else {
                arguments.into()
            }),
        )
    };
    Gathered {
        calls: reader.calls.into_values().map(parse).collect(),
        ..reader.gathered
    }
}

#[derive(Default)]
struct Reader {
    gathered: Gathered,
    calls: BTreeMap<u64, [String; 3]>,
    anthropic_usage: BTreeMap<&'static str, u64>,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> impl Iterator<Item = (u64, &Value)> {
    (0..).zip(value.as_array().into_iter().flatten())
}

impl Reader {
    fn call(&mut self, index: u64, pieces: [&str; 3]) {
        self.calls
            .entry(index)
            .or_default()
            .iter_mut()
            .zip(pieces)
            .for_each(|(known, piece)| known.push_str(piece));
    }

    fn chat(&mut self, frame: &Value) {
        self.gathered.total_tokens = frame["usage"]["total_tokens"]
            .as_u64()
            .or(self.gathered.total_tokens);
        for (_, choice) in list(&frame["choices"]).filter(|(_, choice)| choice["index"] == 0) {
            let message = choice.get("delta").unwrap_or(&choice["message"]);
            self.gathered.was_cut_by_limit |= choice["finish_reason"] == "length";
            self.gathered
                .text
                .extend([text(&message["content"]), text(&message["refusal"])]);
            self.gathered.reasoning.extend([
                text(&message["reasoning"]),
                text(&message["reasoning_content"]),
            ]);
            for (_, part) in list(&message["content"]) {
                self.gathered.text += text(&part["text"]);
                self.gathered
                    .reasoning
                    .extend(list(&part["thinking"]).map(|(_, inner)| text(&inner["text"])));
            }
            for (place, call) in list(&message["tool_calls"]) {
                let index = if choice.get("delta").is_some() {
                    call["index"].as_u64().unwrap()
                } else {
                    place
                };
                self.call(
                    index,
                    [
                        &call["id"],
                        &call["function"]["name"],
                        &call["function"]["arguments"],
                    ]
                    .map(text),
                );
            }
        }
    }

    fn messages(&mut self, frame: &Value) {
        for usage in [&frame["usage"], &frame["message"]["usage"]] {
            let fields = [
                "input_tokens",
                "cache_creation_input_tokens",
                "cache_read_input_tokens",
                "output_tokens",
            ];
            self.anthropic_usage.extend(
                fields
                    .into_iter()
                    .filter_map(|field| Some((field, usage[field].as_u64()?))),
            );
        }
        self.gathered.total_tokens = Some(self.anthropic_usage.values().sum());
        self.gathered.was_cut_by_limit |=
            frame["stop_reason"] == "max_tokens" || frame["delta"]["stop_reason"] == "max_tokens";
        let index = frame["index"].as_u64().unwrap_or(0);
        for (index, block) in list(&frame["content"])
            .chain([(index, &frame["content_block"]), (index, &frame["delta"])])
        {
            self.gathered.text += text(&block["text"]);
            self.gathered.reasoning += text(&block["thinking"]);
            if block["type"] == "tool_use" {
                let input = if frame["content"].is_array() {
                    block["input"].to_string()
                } else {
                    String::new()
                };
                self.call(index, [text(&block["id"]), text(&block["name"]), &input]);
            } else if self.calls.contains_key(&index) {
                self.call(index, ["", "", text(&block["partial_json"])]);
            }
        }
    }

    /// A stream is read from its deltas, and must end with a response that says the same.
    fn responses(&mut self, frame: &Value) {
        let (index, delta) = (
            frame["output_index"].as_u64().unwrap_or(0),
            text(&frame["delta"]),
        );
        match text(&frame["type"]).trim_start_matches("response.") {
            "output_text.delta" | "refusal.delta" => self.gathered.text += delta,
            "reasoning_summary_text.delta" => self.gathered.reasoning += delta,
            "function_call_arguments.delta" => self.call(index, ["", "", delta]),
            "output_item.added" if frame["item"]["type"] == "function_call" => {
                self.call(
                    index,
                    [
                        &frame["item"]["call_id"],
                        &frame["item"]["name"],
                        &frame["item"]["arguments"],
                    ]
                    .map(text),
                );
            }
            "completed" | "incomplete" => {
                let mut whole = Self::default();
                whole.responses(&frame["response"]);
                assert_eq!(
                    (
                        &whole.gathered.text,
                        &whole.gathered.reasoning,
                        &whole.calls
                    ),
                    (&self.gathered.text, &self.gathered.reasoning, &self.calls)
                );
                *self = whole;
            }
            "" => {
                self.gathered.total_tokens = frame["usage"]["total_tokens"].as_u64();
                self.gathered.was_cut_by_limit =
                    frame["incomplete_details"]["reason"] == "max_output_tokens";
                for (index, item) in list(&frame["output"]) {
                    self.gathered.text.extend(
                        list(&item["content"])
                            .flat_map(|(_, part)| [text(&part["text"]), text(&part["refusal"])]),
                    );
                    self.gathered
                        .reasoning
                        .extend(list(&item["summary"]).map(|(_, part)| text(&part["text"])));
                    if item["type"] == "function_call" {
                        self.call(
                            index,
                            [&item["call_id"], &item["name"], &item["arguments"]].map(text),
                        );
                    }
                }
            }
            _ => {}
        }
    }
}
