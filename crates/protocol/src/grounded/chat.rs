//! OpenAI's chat completions. Citations are the message's `annotations`.

use serde_json::{Value, json};

use super::answer::{Draft, End, Sentence};
use crate::json::Json;

fn envelope(draft: &Draft, object: &str, choices: Value) -> Value {
    json!({
        "id": format!("chatcmpl-{}", draft.id),
        "object": object,
        "created": draft.created,
        "model": draft.model,
        "choices": choices,
    })
}

fn chunk(draft: &Draft, delta: Value, finish_reason: Option<&str>) -> Value {
    envelope(
        draft,
        "chat.completion.chunk",
        json!([{"index": 0, "delta": delta, "finish_reason": finish_reason}]),
    )
}

fn annotations(draft: &Draft) -> Value {
    let all = draft.sentences.iter().flat_map(Sentence::url_citations);
    all.map(|citation| json!({"type": "url_citation", "url_citation": citation}))
        .collect()
}

fn usage(End { tokens, .. }: &End) -> Value {
    json!({"prompt_tokens": tokens.prompt(), "completion_tokens": tokens.output, "total_tokens": tokens.total()})
}

pub fn start(draft: &Draft) -> Vec<Value> {
    vec![chunk(
        draft,
        json!({"role": "assistant", "content": ""}),
        None,
    )]
}

pub fn add(draft: &Draft, sentence: &Sentence) -> Vec<Value> {
    vec![chunk(draft, json!({"content": sentence.text}), None)]
}

/// All annotations come in one chunk, since the SDKs cannot join several lists of them.
pub fn end(draft: &Draft, end: &End) -> Vec<Value> {
    let mut last = chunk(
        draft,
        json!({"annotations": annotations(draft)}),
        Some(&end.finish_reason),
    );
    last.set("whorl", end.whorl.clone());
    let mut counted = envelope(draft, "chat.completion.chunk", json!([]));
    counted.set("usage", usage(end));
    [last]
        .into_iter()
        .chain(draft.include_usage.then_some(counted))
        .collect()
}

pub fn whole(draft: &Draft, end: &End) -> Value {
    let message = json!({"role": "assistant", "content": draft.text(), "refusal": null, "annotations": annotations(draft)});
    let mut reply = envelope(
        draft,
        "chat.completion",
        json!([{"index": 0, "message": message, "finish_reason": end.finish_reason}]),
    );
    reply.set("usage", usage(end));
    reply.set("whorl", end.whorl.clone());
    reply
}
