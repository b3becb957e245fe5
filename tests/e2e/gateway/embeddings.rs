//! `POST /v1/embeddings`.

use serde_json::json;
use whorl_e2e::Script;

use super::*;
use crate::support::column;

const EMBEDDINGS: &str = "/v1/embeddings";

#[tokio::test]
async fn vectors_come_in_the_form_that_was_asked_for_and_are_charged() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, json!({})).await;
    let floats = client.post(EMBEDDINGS, json!({"input": ["a", "bb"]})).await;
    assert_eq!(
        column(&floats.ok()["data"], "embedding"),
        json!([[1.0, 0.5, -0.25], [2.0, 0.5, -0.25]])
    );
    assert_eq!(floats.header("x-whorl-cost-usd"), Some("0.000003"));
    // 1.0, 0.5 and -0.25 are 3f800000, 3f000000 and be800000.
    let encoded = client
        .post(
            EMBEDDINGS,
            json!({"model": "embed", "input": "a", "encoding_format": "base64"}),
        )
        .await
        .ok();
    assert_eq!(encoded["data"][0]["embedding"], "AACAPwAAAD8AAIC+");
    assert_eq!(client.tokens_today().await, 9);
}

#[tokio::test]
async fn bad_input_and_a_reply_with_too_few_vectors_are_errors() {
    let provider = Provider::always(Script::json(
        200,
        json!({"data": [{"embedding": [1.0]}], "usage": {"prompt_tokens": 2}}),
    ))
    .await;
    let (_app, client) = app_for(&provider, json!({})).await;
    for input in [
        json!(""),
        json!([]),
        json!(["a", 1]),
        json!(null),
        json!(vec!["a"; 2049]),
    ] {
        client
            .post(EMBEDDINGS, json!({"input": input}))
            .await
            .refused(400, "`input`");
    }
    client
        .post(EMBEDDINGS, json!({"model": "messages", "input": "a"}))
        .await
        .refused(400, "no embeddings");
    assert_eq!(provider.calls(), 0);
    client
        .post(EMBEDDINGS, json!({"input": [[1, 2], [3]]}))
        .await
        .refused(502, "one vector for each input");
}
