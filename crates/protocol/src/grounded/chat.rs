//! OpenAI's chat completions. Citations are the message's `annotations`.

use serde_json::{Value, json};

use super::{End, Sentence, Writer};
use crate::json::Json;

fn envelope(writer: &Writer, object: &str, choices: Value) -> Value {
    json!({
        "id": format!("chatcmpl-{}", writer.id),
        "object": object,
        "created": writer.created,
        "model": writer.model,
        "choices": choices,
    })
}

fn chunk(writer: &Writer, delta: Value, finish_reason: Option<&str>) -> Value {
    envelope(writer, "chat.completion.chunk", json!([{"index": 0, "delta": delta, "finish_reason": finish_reason}]))
}

fn annotations(writer: &Writer) -> Value {
    let all = writer.sentences.iter().flat_map(Sentence::url_citations);
    all.map(|citation| json!({"type": "url_citation", "url_citation": citation})).collect()
}

fn usage(End { tokens, .. }: &End) -> Value {
    json!({"prompt_tokens": tokens.prompt(), "completion_tokens": tokens.output, "total_tokens": tokens.total()})
}

pub fn start(writer: &Writer) -> Vec<Value> {
    vec![chunk(writer, json!({"role": "assistant", "content": ""}), None)]
}

pub fn add(writer: &Writer, sentence: &Sentence) -> Vec<Value> {
    vec![chunk(writer, json!({"content": sentence.text}), None)]
}

/// All annotations come in one chunk, since the SDKs cannot join several lists of them.
pub fn end(writer: &Writer, end: &End) -> Vec<Value> {
    let mut last = chunk(writer, json!({"annotations": annotations(writer)}), Some(&end.finish_reason));
    last.set("whorl", end.whorl.clone());
    let mut counted = envelope(writer, "chat.completion.chunk", json!([]));
    counted.set("usage", usage(end));
    [last].into_iter().chain(writer.include_usage.then_some(counted)).collect()
}

pub fn whole(writer: &Writer, end: &End) -> Value {
    let message =
        json!({"role": "assistant", "content": writer.text(), "refusal": null, "annotations": annotations(writer)});
    let mut reply = envelope(
        writer,
        "chat.completion",
        json!([{"index": 0, "message": message, "finish_reason": end.finish_reason}]),
    );
    reply.set("usage", usage(end));
    reply.set("whorl", end.whorl.clone());
    reply
}
