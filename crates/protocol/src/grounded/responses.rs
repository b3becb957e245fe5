//! OpenAI's Responses. The answer is one `output_text`, whose `annotations` are the citations.

use serde_json::{Value, json};

use super::answer::{Draft, End, Sentence};
use crate::json::Json;

fn response(draft: &Draft) -> Value {
    json!({
        "id": format!("resp_{}", draft.id), "object": "response", "created_at": draft.created, "model": draft.model,
        "status": "in_progress", "output": [], "parallel_tool_calls": false, "tool_choice": "none", "tools": [],
    })
}

fn item(draft: &Draft, status: &str, content: Value) -> Value {
    json!({
        "id": format!("msg_{}", draft.id),
        "type": "message",
        "role": "assistant",
        "status": status,
        "content": content,
    })
}

fn annotations(sentences: &[Sentence]) -> impl Iterator<Item = Value> {
    sentences
        .iter()
        .flat_map(Sentence::url_citations)
        .map(|mut citation| {
            citation.set("type", "url_citation");
            citation
        })
}

fn part(draft: &Draft) -> Value {
    json!({
        "type": "output_text",
        "text": draft.text(),
        "annotations": Value::from_iter(annotations(&draft.sentences)),
    })
}

/// An event about the one part of the one item.
fn event(draft: &Draft, kind: &str, mut fields: Value) -> Value {
    fields.set("type", format!("response.{kind}"));
    fields.set("item_id", format!("msg_{}", draft.id));
    fields.set("output_index", 0);
    fields.set("content_index", 0);
    fields
}

pub fn start(draft: &Draft) -> Vec<Value> {
    vec![
        json!({"type": "response.created", "response": response(draft)}),
        json!({
            "type": "response.output_item.added",
            "output_index": 0,
            "item": item(draft, "in_progress", json!([])),
        }),
        event(draft, "content_part.added", json!({"part": part(draft)})),
    ]
}

pub fn add(draft: &Draft, sentence: &Sentence) -> Vec<Value> {
    let earlier: usize = draft
        .sentences
        .iter()
        .map(|sentence| sentence.citations.len())
        .sum();
    let added = |(index, annotation)| {
        event(
            draft,
            "output_text.annotation.added",
            json!({"annotation_index": index, "annotation": annotation}),
        )
    };
    let text = event(
        draft,
        "output_text.delta",
        json!({"delta": sentence.text, "logprobs": []}),
    );
    [text]
        .into_iter()
        .chain(
            (earlier..)
                .zip(annotations(std::slice::from_ref(sentence)))
                .map(added),
        )
        .collect()
}

pub fn end(draft: &Draft, end: &End) -> Vec<Value> {
    let whole = whole(draft, end);
    vec![
        event(
            draft,
            "output_text.done",
            json!({"text": draft.text(), "logprobs": []}),
        ),
        event(draft, "content_part.done", json!({"part": part(draft)})),
        json!({"type": "response.output_item.done", "output_index": 0, "item": whole.list("output").first()}),
        json!({"type": format!("response.{}", whole.text("status").unwrap_or_default()), "response": whole}),
    ]
}

pub fn whole(
    draft: &Draft,
    End {
        finish_reason,
        tokens,
        whorl,
    }: &End,
) -> Value {
    let reason = match finish_reason.as_str() {
        "length" => Some("max_output_tokens"),
        other => Some(other).filter(|reason| *reason == "content_filter"),
    };
    let (mut reply, status) = (
        response(draft),
        if reason.is_some() {
            "incomplete"
        } else {
            "completed"
        },
    );
    reply.set("status", status);
    reply.set(
        "incomplete_details",
        reason.map(|reason| json!({"reason": reason})),
    );
    reply.set("output", vec![item(draft, status, json!([part(draft)]))]);
    reply.set(
        "usage",
        json!({
            "input_tokens": tokens.prompt(), "output_tokens": tokens.output, "total_tokens": tokens.total(),
            "input_tokens_details": {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write},
            "output_tokens_details": {"reasoning_tokens": 0},
        }),
    );
    reply.set("whorl", whorl.clone());
    reply
}
