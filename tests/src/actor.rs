//! A scripted model that speaks all three provider protocols, streamed and not, as their
//! documentation gives them. Like the real providers, it refuses a replayed turn that has lost its
//! signed reasoning.

use serde_json::{Value, json};

use crate::provider::Received;
use crate::scripts::{
    anthropic_end, anthropic_start, data, openai_chunk, openai_usage_chunk, typed,
};
use crate::{Provider, Script};

pub const GREETING: &str = "Hello é日🙂 world";
pub const THOUGHT: &str = "Two cities.";
pub const SIGNATURE: &str = "c2lnbmVk";

#[derive(Clone)]
pub enum Block {
    Thinking(&'static str),
    Redacted(&'static str),
    Text(String),
    Call {
        id: &'static str,
        name: String,
        arguments: Value,
    },
}

/// A configuration with one model for each protocol, named after it, and the model `embed`.
pub fn config(provider: &Provider) -> String {
    let table = |(name, kind, base)| {
        format!(
            "[providers.{name}]\nkind = \"{kind}\"\nendpoint = \"{}{base}\"\nsecret = \"openai_api_key\"\n\
             [models.{name}]\nprovider = \"{name}\"\nupstream = \"upstream-small\"\nprice = {{ input = 1.0, output = 2.0 }}\n",
            provider.url
        )
    };
    let kinds = [
        ("chat", "openai_compat", "/v1"),
        ("responses", "openai_responses", "/v1"),
        ("messages", "anthropic", ""),
    ];
    let embed = "[models.embed]\nprovider = \"chat\"\nprice = { input = 0.5 }\n";
    format!(
        "default_model = \"chat\"\nembedding_model = \"embed\"\n{}{embed}",
        kinds.map(table).concat()
    )
}

/// Answers by what the request holds. Every reply uses 40 tokens in and 7 out.
pub fn act(request: &Received) -> Script {
    let text = request.body.to_string();
    let refuse = |status, message: &str| {
        Script::json(
            status,
            json!({"error": {"type": "invalid_request_error", "message": message}}),
        )
    };
    let weather = |id, city| Block::Call {
        id,
        name: "weather".into(),
        arguments: json!({"city": city}),
    };
    let blocks = match () {
        () if request.path.ends_with("/embeddings") => {
            return embeddings(request, |text| vec![text.len() as f32, 0.5, -0.25]);
        }
        () if request.path.ends_with("/rerank") => return rerank(request),
        () if request.path.ends_with("/count_tokens") => {
            return Script::json(200, json!({"input_tokens": 12}));
        }
        () if text.contains("say 400") => return refuse(400, "scripted refusal"),
        () if text.contains("say 429") => {
            return Script::json(429, json!({"error": {"message": "slow down"}}))
                .header("retry-after", "0");
        }
        () if text.contains("break off") => {
            let mut script = reply(request, &[Block::Text(GREETING.into())]);
            script.steps.truncate(script.find("Hello") + 1);
            return script;
        }
        () if text.contains("sunny") && !text.contains(SIGNATURE) => {
            return refuse(400, "the signed reasoning is missing");
        }
        () if text.contains("sunny") => vec![Block::Text("Sunny in both.".into())],
        () if request.body["tools"].is_array() => {
            vec![
                Block::Thinking(THOUGHT),
                Block::Text("Checking.".into()),
                weather("call_1", "Oslo"),
                weather("call_2", "Rome"),
            ]
        }
        () if text.contains("json_schema") => vec![Block::Text(r#"{"city": "Oslo"}"#.into())],
        () => vec![Block::Text(GREETING.into())],
    };
    reply(request, &blocks)
}

/// Three tokens for each input. Like many compatible servers, it returns numbers whatever form is
/// asked for.
pub fn embeddings(request: &Received, embed: impl Fn(&str) -> Vec<f32>) -> Script {
    let input = &request.body["input"];
    let inputs = input
        .as_array()
        .map_or(std::slice::from_ref(input), Vec::as_slice);
    let item = |(index, text): (usize, &Value)| {
        json!({
            "object": "embedding",
            "index": index,
            "embedding": embed(text.as_str().unwrap()),
        })
    };
    let usage = json!({"prompt_tokens": 3 * inputs.len(), "total_tokens": 3 * inputs.len()});
    Script::json(
        200,
        json!({
            "object": "list",
            "model": "embed",
            "data": inputs.iter().enumerate().map(item).collect::<Vec<_>>(),
            "usage": usage,
        }),
    )
}

/// A longer text scores higher. In TEI's form, it refuses more than 32 as TEI does.
pub fn rerank(request: &Received) -> Script {
    let results = |texts: &[Value], field: &str| {
        let score = |(index, text): (usize, &Value)| json!({"index": index, field: text.as_str().unwrap().len() as f64 / 1000.0});
        Value::from_iter(texts.iter().enumerate().map(score))
    };
    match (
        request.body["texts"].as_array(),
        request.body["documents"].as_array(),
    ) {
        (Some(texts), _) if texts.len() > 32 => {
            let error = format!("batch size {} > maximum allowed batch size 32", texts.len());
            Script::json(413, json!({"error": error, "error_type": "Validation"}))
        }
        (Some(texts), _) => Script::json(200, results(texts, "score")),
        (None, documents) => {
            let meta = json!({"billed_units": {"search_units": 1}});
            Script::json(
                200,
                json!({"results": results(documents.unwrap(), "relevance_score"), "meta": meta}),
            )
        }
    }
}

/// These blocks, in the protocol and the form that the request asks for.
pub fn reply(request: &Received, blocks: &[Block]) -> Script {
    reply_in(request, blocks, halves)
}

/// How a text is cut into the pieces of a stream.
pub type Cut = fn(&str) -> Vec<&str>;

pub fn characters(text: &str) -> Vec<&str> {
    text.split_inclusive(|_| true).collect()
}

pub fn reply_in(request: &Received, blocks: &[Block], cut: Cut) -> Script {
    let (whole, frames) = match request.path.rsplit('/').next().unwrap() {
        "messages" => messages(blocks, cut),
        "responses" => responses(blocks, cut),
        _ => chat(blocks, cut),
    };
    if request.body["stream"] == true {
        Script::stream(frames)
    } else {
        Script::json(200, whole)
    }
}

fn halves(text: &str) -> Vec<&str> {
    <[_; 2]>::from(text.split_at(text.floor_char_boundary(text.len().min(5)))).into()
}

fn has_calls(blocks: &[Block]) -> bool {
    blocks
        .iter()
        .any(|block| matches!(block, Block::Call { .. }))
}

fn messages(blocks: &[Block], cut: Cut) -> (Value, Vec<String>) {
    let (mut content, mut frames) = (
        Vec::new(),
        vec![anthropic_start(
            json!({"input_tokens": 40, "output_tokens": 1}),
        )],
    );
    for (index, block) in blocks.iter().enumerate() {
        let deltas = |kind: &str, field: &str, text: &str| {
            cut(text)
                .into_iter()
                .map(|piece| json!({"type": kind, field: piece}))
                .collect::<Vec<_>>()
        };
        let (whole, start, deltas) = match block {
            Block::Text(text) => (
                json!({"type": "text", "text": text}),
                json!({"text": ""}),
                deltas("text_delta", "text", text),
            ),
            Block::Redacted(data) => (
                json!({"type": "redacted_thinking", "data": data}),
                json!({}),
                Vec::new(),
            ),
            Block::Thinking(text) => (
                json!({"type": "thinking", "thinking": text, "signature": SIGNATURE}),
                json!({"thinking": "", "signature": ""}),
                [
                    deltas("thinking_delta", "thinking", text),
                    vec![json!({"type": "signature_delta", "signature": SIGNATURE})],
                ]
                .concat(),
            ),
            Block::Call {
                id,
                name,
                arguments,
            } => (
                json!({"type": "tool_use", "id": id, "name": name, "input": arguments}),
                json!({"input": {}}),
                deltas("input_json_delta", "partial_json", &arguments.to_string()),
            ),
        };
        frames.push(typed(
            json!({"type": "content_block_start", "index": index, "content_block": merged(&whole, start)}),
        ));
        frames.extend(deltas.into_iter().map(|delta| {
            typed(json!({"type": "content_block_delta", "index": index, "delta": delta}))
        }));
        frames.push(typed(json!({"type": "content_block_stop", "index": index})));
        content.push(whole);
    }
    let reason = if has_calls(blocks) {
        "tool_use"
    } else {
        "end_turn"
    };
    frames.push(anthropic_end(reason, 7));
    let usage = json!({"input_tokens": 40, "output_tokens": 7});
    let head =
        json!({"id": "msg_1", "type": "message", "role": "assistant", "model": "upstream-small"});
    (
        merged(
            &head,
            json!({"content": content, "stop_reason": reason, "stop_sequence": null, "usage": usage}),
        ),
        frames,
    )
}

/// Signs as Gemini does: on the first tool call.
fn chat(blocks: &[Block], cut: Cut) -> (Value, Vec<String>) {
    let (mut message, mut deltas) = (
        json!({"role": "assistant", "content": null}),
        vec![json!({"role": "assistant", "content": ""})],
    );
    let (mut calls, is_signed) = (
        Vec::new(),
        matches!(blocks.first(), Some(Block::Thinking(_))),
    );
    for block in blocks {
        let (field, text) = match block {
            Block::Text(text) => ("content", text.as_str()),
            Block::Thinking(text) | Block::Redacted(text) => ("reasoning_content", *text),
            Block::Call {
                id,
                name,
                arguments,
            } => {
                let (index, arguments) = (calls.len(), arguments.to_string());
                let mut call = json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
                if is_signed && index == 0 {
                    call["extra_content"] = json!({"google": {"thought_signature": SIGNATURE}});
                }
                deltas.push(json!({"tool_calls": [merged(&call, json!({"index": index, "function": {"name": name, "arguments": ""}}))]}));
                deltas.extend(
                    cut(&arguments)
                        .into_iter()
                        .map(|piece| json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})),
                );
                calls.push(call);
                message["tool_calls"] = json!(calls);
                continue;
            }
        };
        message[field] = json!(text);
        deltas.extend(cut(text).into_iter().map(|piece| json!({field: piece})));
    }
    let reason = if has_calls(blocks) {
        "tool_calls"
    } else {
        "stop"
    };
    let head = openai_usage_chunk((40, 7));
    let mut frames: Vec<_> = deltas
        .into_iter()
        .map(|delta| openai_chunk(delta, None))
        .collect();
    frames.extend([
        openai_chunk(json!({}), Some(reason)),
        data(head.clone()),
        "data: [DONE]\n\n".into(),
    ]);
    (
        merged(
            &head,
            json!({
                "object": "chat.completion",
                "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            }),
        ),
        frames,
    )
}

fn responses(blocks: &[Block], cut: Cut) -> (Value, Vec<String>) {
    let begun = json!({
        "id": "resp_1", "object": "response", "created_at": 1, "model": "upstream-small", "status": "in_progress", "output": [],
        "parallel_tool_calls": true, "tool_choice": "auto", "tools": [], "error": null,
    });
    let (mut output, mut events) = (
        Vec::new(),
        vec![json!({"type": "response.created", "response": begun})],
    );
    for (index, block) in blocks.iter().enumerate() {
        let id = format!("item_{index}");
        let event = |kind: &str, fields| {
            merged(
                &json!({"type": format!("response.{kind}"), "item_id": id, "output_index": index}),
                fields,
            )
        };
        let (item, empty, inner, stream, text) = match block {
            Block::Text(text) => (
                json!({
                    "type": "message",
                    "role": "assistant",
                    "status": "completed",
                    "content": [{"type": "output_text", "text": text, "annotations": []}],
                }),
                json!({"content": []}),
                Some(event(
                    "content_part.added",
                    json!({"content_index": 0, "part": {"type": "output_text", "text": "", "annotations": []}}),
                )),
                "output_text.delta",
                text.clone(),
            ),
            Block::Thinking(text) | Block::Redacted(text) => (
                json!({
                    "type": "reasoning",
                    "summary": [{"type": "summary_text", "text": text}],
                    "encrypted_content": SIGNATURE,
                }),
                json!({"summary": [], "encrypted_content": null}),
                Some(event(
                    "reasoning_summary_part.added",
                    json!({"summary_index": 0, "part": {"type": "summary_text", "text": ""}}),
                )),
                "reasoning_summary_text.delta",
                (*text).to_owned(),
            ),
            Block::Call {
                id,
                name,
                arguments,
            } => (
                json!({
                    "type": "function_call",
                    "call_id": id,
                    "name": name,
                    "arguments": arguments.to_string(),
                    "status": "completed",
                }),
                json!({"arguments": ""}),
                None,
                "function_call_arguments.delta",
                arguments.to_string(),
            ),
        };
        let item = merged(&item, json!({"id": id}));
        events.push(event(
            "output_item.added",
            json!({"item": merged(&item, empty)}),
        ));
        events.extend(inner);
        events.extend(cut(&text).into_iter().map(|piece| {
            event(
                stream,
                json!({"delta": piece, "content_index": 0, "summary_index": 0, "logprobs": []}),
            )
        }));
        events.push(event("output_item.done", json!({"item": item})));
        output.push(item);
    }
    let usage = json!({
        "input_tokens": 40, "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": 7, "output_tokens_details": {"reasoning_tokens": 0}, "total_tokens": 47,
    });
    let done = merged(
        &begun,
        json!({"status": "completed", "output": output, "usage": usage}),
    );
    events.push(json!({"type": "response.completed", "response": done}));
    (
        done,
        events
            .iter()
            .enumerate()
            .map(|(number, event)| typed(merged(event, json!({"sequence_number": number}))))
            .collect(),
    )
}

/// An object with some fields added or replaced.
pub fn merged(object: &Value, more: Value) -> Value {
    let mut merged = object.clone();
    merged
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    merged
}
