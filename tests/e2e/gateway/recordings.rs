//! Real providers' recorded replies, played to every client protocol. The recordings are outside
//! data.

use std::fs;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use whorl_e2e::gather::{Gathered, gather};
use whorl_e2e::{Script, test_data};

use super::*;

#[tokio::test]
#[cfg_attr(
    missing = "provider-replies",
    ignore = "needs `provider-replies` in WHORL_TEST_DATA"
)]
async fn every_recording_reads_the_same_through_every_client_protocol() {
    let folder = test_data("provider-replies");
    let playing = Arc::new(Mutex::new(Script::json(500, json!({}))));
    let script = Arc::clone(&playing);
    let provider = Provider::start(move |_, _| script.lock().unwrap().clone()).await;
    let (_app, client) = app_for(&provider, json!({})).await;

    let manifest = fs::read_to_string(folder.join("manifest.jsonl")).unwrap();
    for entry in manifest
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
    {
        let file = entry["file"].as_str().unwrap();
        let body = fs::read_to_string(folder.join(file)).unwrap();
        // The one recording without a status is a spent quota.
        let status = entry["status"].as_u64().unwrap_or(429) as u16;
        *playing.lock().unwrap() = Script {
            status,
            ..Script::stream([body.clone()])
        }
        .header("retry-after", "0");
        if file.ends_with("embeddings.json") {
            check_embeddings(&client, &body).await;
            continue;
        }
        let model = if file.starts_with("anthropic/") {
            "messages"
        } else {
            "chat"
        };
        for protocol in PROTOCOLS {
            let before = client.tokens_today().await;
            let reply = say(
                &client,
                protocol,
                "Hi",
                json!({"model": model, "stream": file.ends_with(".sse")}),
            )
            .await;
            let charged = client.tokens_today().await - before;
            let context = format!("{file} to {protocol}: {:.2000}", reply.text);
            if status != 200 || file.ends_with("rerank.json") || file.ends_with("moderations.json")
            {
                let code = reply.json()["error"]["code"].take();
                assert!(
                    is_right_error(file, status, reply.status, code.as_str().unwrap()),
                    "{context}"
                );
                assert!(status == 200 || charged == 0, "{context}");
            } else {
                check_reply(
                    gather(protocol, &reply.text),
                    gather(model, &body),
                    charged,
                    &context,
                );
            }
        }
    }
    assert_eq!(manifest.lines().count(), 86);
}

fn check_reply(mut read: Gathered, recorded: Gathered, charged: u64, context: &str) {
    assert!(
        recorded.total_tokens.is_none_or(|total| total == charged) && charged > 0,
        "{charged} for {context}"
    );
    if recorded.failed {
        return assert!(
            read.failed
                && !read.was_cut_by_limit
                && recorded.reasoning.starts_with(&read.reasoning),
            "{context}"
        );
    }
    for (call, original) in read.calls.iter_mut().zip(&recorded.calls) {
        assert!(!call.0.is_empty(), "{context}");
        if original.0.is_empty() {
            call.0.clear();
        }
    }
    read.total_tokens = recorded.total_tokens.and(read.total_tokens);
    assert_eq!(read, recorded, "{context}");
}

fn is_right_error(file: &str, recorded: u16, status: u16, code: &str) -> bool {
    match recorded {
        // Replies of other APIs, which must not pass for a conversation's.
        200 => (status, code) == (502, "PROVIDER_MALFORMED"),
        400 => status == 400,
        401 => (status, code) == (502, "PROVIDER_UNAUTHORIZED"),
        404 => (status, code) == (502, "PROVIDER_MISROUTED"),
        _ if file.contains("quota") => (status, code) == (502, "PROVIDER_BILLING"),
        _ => (status, code) == (429, "PROVIDER_RATE_LIMITED"),
    }
}

async fn check_embeddings(client: &Client, body: &str) {
    let recorded: Value = serde_json::from_str(body).unwrap();
    let (before, inputs) = (
        client.tokens_today().await,
        vec!["text"; recorded["data"].as_array().unwrap().len()],
    );
    let format = if recorded["data"][0]["embedding"].is_string() {
        "base64"
    } else {
        "float"
    };
    assert_eq!(
        client
            .post(
                "/v1/embeddings",
                json!({"input": inputs, "encoding_format": format})
            )
            .await
            .ok(),
        recorded
    );
    assert_eq!(
        recorded["usage"]["total_tokens"],
        client.tokens_today().await - before
    );
}
