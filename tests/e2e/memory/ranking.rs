//! Importance, recency, diversity, parents and reranking.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use whorl_e2e::{App, Client, Provider, Script, scripts};

use super::{found, ids, search};
use crate::support::{column, store};

#[tokio::test]
async fn memories_fade_at_the_rate_of_their_type_and_importance_lifts_them() {
    let app = App::start("").await;
    let client = app.tenant("acme", json!({})).await;
    let now: Timestamp = app.admin.get("/v1/admin/tenants/acme").await.ok()["created_at"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    let aged = |(kind, days): (&str, i64)| {
        let created_at = now - SignedDuration::from_hours(24 * days);
        json!({"id": kind, "text": "note", "type": kind, "created_at": created_at})
    };
    store(
        &client,
        "notes",
        [
            ("conversation", 6),
            ("workflow", 28),
            ("episodic", 90),
            ("document", 900),
        ]
        .map(aged)
        .into(),
    )
    .await;
    let hits = search(&client, json!({"query": "note"})).await;
    assert_eq!(
        column(&hits, "type"),
        json!(["document", "episodic", "workflow", "conversation"])
    );
    for (hit, lifetimes) in hits
        .as_array()
        .unwrap()
        .iter()
        .zip([0.0, 1.0, 2.0, 3.0_f64])
    {
        let (recency, score) = (
            hit["breakdown"]["recency"].as_f64().unwrap(),
            hit["score"].as_f64().unwrap(),
        );
        assert!(
            (recency - (-lifetimes).exp()).abs() < 1e-3
                && (score - (0.7 + 0.15 * 0.5 + 0.15 * recency)).abs() < 1e-9,
            "{hit}"
        );
    }
    store(
        &client,
        "notes",
        json!([{"id": "vital", "text": "note", "importance": 1}]),
    )
    .await;
    assert_eq!(found(&client, "note").await[0], "vital");
}

#[tokio::test]
async fn mmr_passes_over_a_repeat_and_a_parent_is_attached_and_is_no_hit() {
    let app = App::start("[memory]\nchunk_size = 30\nchunk_overlap = 0").await;
    let client = app.tenant("acme", json!({})).await;
    let long = "Tea grows on high green hills. Coffee does not grow at all.";
    store(&client, "notes", json!([{"id": "a", "text": "Tea is hot."}, {"id": "twin", "text": "Tea is hot!"}, {"id": "long", "text": long}])).await;
    assert_eq!(
        ids(&client, json!({"query": "tea", "limit": 2})).await,
        json!(["a", "twin"])
    );
    assert_eq!(
        ids(
            &client,
            json!({"query": "tea", "limit": 2, "mmr_lambda": 0.5})
        )
        .await,
        json!(["a", "long"])
    );
    let hits = search(&client, json!({"query": "coffee", "expand_parents": true})).await;
    assert_eq!(
        (column(&hits, "text"), &hits[0]["parent"]["text"]),
        (json!(["Coffee does not grow at all."]), &json!(long))
    );
}

/// By keyword, the 25 notes are found in the order of their ids. One more is out of the key's
/// scope.
async fn reranking(provider: &Provider, kind: &str, setting: &str) -> (App, Client) {
    let config = provider
        .config(kind)
        .replace("output = 2.0", "rerank = 2.0");
    let app = App::start(&format!("memory.{setting} = \"small\"\n{config}")).await;
    let client = app.tenant("acme", json!({})).await;
    let notes = (0..25).map(|n| json!({"id": n.to_string(), "text": format!("note {n}")}));
    store(
        &client,
        "notes",
        [json!({"id": "x", "text": "note hidden", "scopes": ["hr"]})]
            .into_iter()
            .chain(notes)
            .collect(),
    )
    .await;
    (app, client)
}

async fn top(client: &Client) -> (Value, Value) {
    let reply = client
        .post(
            "/v1/memory/notes/query",
            json!({"query": "note", "limit": 2, "rerank": true}),
        )
        .await
        .ok();
    (column(&reply["hits"], "document_id"), reply)
}

#[tokio::test]
async fn each_rerank_endpoint_reorders_the_top_twenty_that_the_key_may_see() {
    let results = |field: &'static str, scale: f64| {
        Value::from_iter(
            (0..20)
                .rev()
                .map(|n| json!({"index": n, field: f64::from(n) * scale})),
        )
    };
    for (kind, texts, reply) in [
        (
            "cohere",
            "documents",
            json!({"results": results("relevance_score", 0.05), "meta": {"billed_units": {"search_units": 1}}}),
        ),
        (
            "llama_cpp",
            "documents",
            json!({"results": results("relevance_score", 0.5), "usage": {"total_tokens": 70}}),
        ),
        ("tei", "texts", results("score", 0.05)),
    ] {
        let provider = Provider::always(Script::json(200, reply)).await;
        let (_app, client) = reranking(&provider, kind, "rerank_model").await;
        assert_eq!(
            (&found(&client, "note").await[0], provider.calls()),
            (&json!("0"), 0)
        );
        let ((order, reply), sent) = (top(&client).await, provider.received().remove(0));
        assert_eq!(
            (order, sent.path.as_str(), &sent.body[texts][0]),
            (json!(["19", "18"]), "/v1/rerank", &json!("note 0")),
            "{kind}"
        );
        let usd: f64 = reply["usage"]["usd"].as_str().unwrap().parse().unwrap();
        assert!(
            usd > 0.0
                && (usd > 0.002) == (kind == "cohere")
                && reply["hits"][0]["score"].as_f64() < Some(1.0),
            "{reply}"
        );
    }
}

#[tokio::test]
async fn a_chat_rerankers_json_may_be_wrapped_and_any_other_reply_leaves_the_fused_order() {
    let scores =
        json!({"scores": (0..20).map(|n| if n == 7 { 1.0 } else { 0.0 }).collect::<Vec<_>>()});
    let replies = [
        format!("Sure!\n```json\n{scores}\n```"),
        r#"{"scores": [1]}"#.into(),
        "Note 7.".into(),
        scores.to_string().replace("1.0", "9"),
        format!("<think>{scores}"),
    ];
    let provider = Provider::in_turn(
        [
            replies.map(|text| scripts::saying(&text)).as_slice(),
            &[Script::json(400, json!({}))],
        ]
        .concat(),
    )
    .await;
    let (_app, client) = reranking(&provider, "openai_compat", "rerank_chat_model").await;
    let (order, reply) = top(&client).await;
    assert_eq!(
        (
            order,
            column(&column(&reply["hits"], "breakdown"), "relevance")
        ),
        (json!(["7", "0"]), json!([1.0, 0.0]))
    );
    for _ in 0..5 {
        let (order, reply) = top(&client).await;
        assert!(
            order == json!(["0", "1"])
                && reply["warnings"][0]
                    .as_str()
                    .unwrap()
                    .contains("reranking failed"),
            "{reply}"
        );
    }
}
