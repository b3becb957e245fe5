//! The frames of each provider protocol, as its documentation gives them.

use serde_json::{Value, json};

/// The kinds of provider, each with its way to stream some text for `(input, output)` tokens.
pub const KINDS: [(&str, Frames); 2] = [("openai_compat", openai), ("anthropic", anthropic)];

pub type Frames = fn(&[&str], (u64, u64)) -> Vec<String>;

/// How many frames come before the text, in both protocols.
pub const PREAMBLE: usize = 1;

pub fn data(frame: Value) -> String {
    format!("data: {frame}\n\n")
}

pub fn typed(frame: Value) -> String {
    format!(
        "event: {}\ndata: {frame}\n\n",
        frame["type"].as_str().unwrap()
    )
}

pub fn openai_chunk(delta: Value, finish_reason: Option<&str>) -> String {
    let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
    data(json!({
        "id": "chatcmpl-1",
        "object": "chat.completion.chunk",
        "created": 1,
        "model": "upstream-small",
        "choices": [choice],
    }))
}

pub fn openai_usage_chunk((input, output): (u64, u64)) -> Value {
    let usage = json!({"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output});
    json!({
        "id": "chatcmpl-1",
        "object": "chat.completion.chunk",
        "created": 1,
        "model": "upstream-small",
        "choices": [],
        "usage": usage,
    })
}

pub fn openai(parts: &[&str], usage: (u64, u64)) -> Vec<String> {
    let mut frames = vec![openai_chunk(
        json!({"role": "assistant", "content": ""}),
        None,
    )];
    frames.extend(
        parts
            .iter()
            .map(|part| openai_chunk(json!({"content": part}), None)),
    );
    frames.push(openai_chunk(json!({}), Some("stop")));
    frames.push(data(openai_usage_chunk(usage)));
    frames.push("data: [DONE]\n\n".into());
    frames
}

pub fn anthropic_start(usage: Value) -> String {
    let message = json!({
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "upstream-small",
        "content": [],
        "usage": usage,
    });
    typed(json!({"type": "message_start", "message": message}))
}

pub fn anthropic_end(stop_reason: &str, output: u64) -> String {
    typed(json!({
        "type": "message_delta",
        "delta": {"stop_reason": stop_reason, "stop_sequence": null},
        "usage": {"output_tokens": output},
    })) + &typed(json!({"type": "message_stop"}))
}

pub fn anthropic(parts: &[&str], (input, output): (u64, u64)) -> Vec<String> {
    let open = typed(
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
    );
    let delta = |part| {
        typed(
            json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": part}}),
        )
    };
    let mut frames =
        vec![anthropic_start(json!({"input_tokens": input, "output_tokens": 1})) + &open];
    frames.extend(parts.iter().map(delta));
    frames.push(typed(json!({"type": "content_block_stop", "index": 0})));
    frames.push(anthropic_end("end_turn", output));
    frames
}

/// An error event that both protocols' readers take for an overload.
pub fn overloaded() -> String {
    typed(json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}))
}

/// Each input has cost one token.
pub fn embeddings<T: Into<Value>>(vectors: impl IntoIterator<Item = T>) -> crate::Script {
    let data: Vec<_> = (0..)
        .zip(vectors)
        .map(|(index, vector)| json!({"index": index, "embedding": vector.into()}))
        .collect();
    crate::Script::json(
        200,
        json!({"usage": {"prompt_tokens": data.len()}, "data": data}),
    )
}

/// A chat model's whole answer.
pub fn saying(text: &str) -> crate::Script {
    crate::Script::stream(openai(&[text], (10, 5)))
}
