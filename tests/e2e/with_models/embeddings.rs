//! `/v1/embeddings`, and what else takes the built-in model's vectors.

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::join_all;
use serde_json::{Value, json};
use tempfile::TempDir;
use whorl_e2e::models::json_lines;
use whorl_e2e::{Launch, Provider, root, scripts};

use super::{EMBEDDINGS, app, store_help_centre};
use crate::caps::CHAT;
use crate::support::{column, command, usage_rows};

fn floats(base64: &Value) -> Vec<f32> {
    let bytes = BASE64_STANDARD.decode(base64.as_str().unwrap()).unwrap();
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(f32::from_le_bytes)
        .collect()
}

/// The fixture holds what Transformers gives in 32-bit floats, cut at 256 tokens.
#[tokio::test]
async fn vectors_are_those_of_the_published_model_and_cost_nothing() {
    let app = Launch::new("").with_models().start().await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_tokens": 1}}))
        .await;
    let reference = Value::from(json_lines(root().join("fixtures/reference-vectors.jsonl")));

    let request = json!({"input": column(&reference, "text"), "encoding_format": "base64"});
    let reply = client.post(EMBEDDINGS, request).await;
    assert!(
        reply
            .header("x-whorl-warning")
            .unwrap()
            .contains("first 254 tokens were read of 1 ")
    );
    let data = &reply.ok()["data"];
    for (at, expected) in reference.as_array().unwrap().iter().enumerate() {
        let found = floats(&data[at]["embedding"]);
        let cosine: f32 = found
            .iter()
            .zip(floats(&expected["vector"]))
            .map(|(a, b)| a * b)
            .sum();
        assert!(
            (0.998..1.0001).contains(&cosine),
            "{cosine}: {}",
            expected["text"]
        );
    }

    let listed = client.get("/v1/models").await.ok();
    let alone = client
        .post(
            EMBEDDINGS,
            json!({"model": listed["data"][0]["id"], "input": "thanks"}),
        )
        .await
        .ok();
    let numbers: Vec<f32> = serde_json::from_value(alone["data"][0]["embedding"].clone()).unwrap();
    assert_eq!(numbers, floats(&data[0]["embedding"]));
    assert_eq!(usage_rows(&app).await, []);
}

#[tokio::test]
async fn what_the_model_cannot_honour_is_refused_and_any_text_is_taken() {
    let (_app, client) = app("").await;
    for (request, cause) in [
        (json!({"input": [[1, 2]]}), "tokens"),
        (json!({"input": ""}), "empty"),
        (json!({"input": vec!["a"; 2049]}), "2048"),
        (json!({"input": "a", "dimensions": 64}), "384"),
        (json!({"input": "a", "input_type": "query"}), "input_type"),
        (
            json!({"input": "a", "model": "text-embedding-3-small"}),
            "list",
        ),
    ] {
        client.post(EMBEDDINGS, request).await.refused(400, cause);
    }

    let odd = json!([
        " ",
        "\u{0}",
        "\u{301}".repeat(9000),
        "x".repeat(500_000),
        "[SEP] ##"
    ]);
    let reply = client
        .post(
            EMBEDDINGS,
            json!({"input": odd, "encoding_format": "base64"}),
        )
        .await
        .ok();
    for item in reply["data"].as_array().unwrap() {
        let length: f32 = floats(&item["embedding"]).iter().map(|x| x * x).sum();
        assert!((length - 1.0).abs() < 0.001);
    }
}

#[tokio::test]
async fn a_tenant_whose_share_is_in_use_waits_and_is_refused_while_another_is_served() {
    let (app, client) = app("").await;
    let other = app.tenant("other", json!({})).await;
    let hold = "INSERT INTO slots VALUES ('/gates/interactive/acme', 'held', 9e15)";
    store_help_centre(&client).await;
    app.database().execute(hold, []).unwrap();

    let request = json!({"input": "tea"});
    let (refused, searched, served) = tokio::join!(
        client.post(EMBEDDINGS, request.clone()),
        super::query(&client, "refund"),
        join_all((0..4).map(|_| other.post(EMBEDDINGS, request.clone()))),
    );
    assert_eq!(refused.refused(429, "share")["code"], "RATE_LIMIT_EXCEEDED");
    assert!(
        super::warns(&searched, "only its keywords")
            && searched["hits"][0]["document_id"] == "refunds"
    );
    assert!(served.iter().all(|reply| reply.status == 200));
}

#[tokio::test]
async fn the_semantic_cache_serves_a_rewording_and_never_a_question_in_another_language() {
    let provider = Provider::always(scripts::saying("Paris.")).await;
    let app = Launch::new(&provider.config("openai"))
        .with_models()
        .start()
        .await;
    let client = app
        .tenant("acme", json!({"cache": {"semantic": true}}))
        .await;
    for (question, calls) in [
        ("What is the capital of France?", 1),
        ("Please tell me the capital of France", 1),
        ("How do I brew green tea?", 2),
        // The model has no token for any of these characters.
        ("咖啡 饮料 喝茶", 3),
        ("账户 密码 邮箱", 4),
    ] {
        client
            .post(
                CHAT,
                json!({"messages": [{"role": "user", "content": question}]}),
            )
            .await
            .ok();
        assert_eq!(provider.calls(), calls, "{question}");
    }
}

#[tokio::test]
async fn an_eval_waits_for_pending_vectors_and_grades_by_meaning_only_in_english() {
    let ((_app, client), dir) = (app("").await, TempDir::new().unwrap());
    store_help_centre(&client).await;
    for (similar_to, code, part) in [
        (
            "Refunds reach your account within ten working days.",
            0,
            "passed",
        ),
        ("Brew green tea for two minutes.", 1, "similar_to"),
        ("退款需要十个工作日。", 2, "only English"),
    ] {
        let expect = json!({"similar_to": {"text": similar_to, "min_score": 0.6}});
        let case = json!({"id": "refund", "input": super::MONEY_BACK, "expect": expect});
        let suite = json!({"name": "s", "target": {"kind": "generate", "namespace": "help"}, "cases": [case]});
        std::fs::write(dir.path().join("s.yaml"), suite.to_string()).unwrap();
        let (ended, printed) = command(&client, dir.path(), "eval run s.yaml").await;
        assert!(
            ended == code && printed.contains(part),
            "{ended}: {printed}"
        );
    }
}
