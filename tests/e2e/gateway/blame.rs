//! What one tenant's request has caused never keeps another tenant from the provider.

use bytes::Bytes;
use serde_json::json;
use whorl_e2e::provider::{Received, Step};
use whorl_e2e::{Script, scripts};

use super::*;

/// One failure opens a circuit for longer than any test runs.
async fn two_tenants(provider: &Provider, settings: &str) -> (App, Client, Client) {
    let breaker = "breaker = { failures = 1, cooldown_seconds = 600 }";
    let app = App::start(&format!(
        "{breaker}\n{settings}\n{}",
        actor::config(provider)
    ))
    .await;
    let (first, second) = (
        app.tenant("first", json!({})).await,
        app.tenant("second", json!({})).await,
    );
    (app, first, second)
}

/// Plays `script` for a request that says "odd", and acts as usual for any other.
async fn choking(script: Script) -> Provider {
    Provider::start(move |_, it| {
        if it.body.to_string().contains("odd") {
            script.clone()
        } else {
            actor::act(it)
        }
    })
    .await
}

fn failing(status: u16) -> Script {
    Script::json(status, json!({"error": {"message": "scripted failure"}}))
}

/// 2,048 vectors of 3,072 dimensions: 34 MB as base64, and 82 MB as numbers.
fn full_batch(base64: bool) -> Script {
    let vector = if base64 {
        format!("\"{}\"", "A".repeat(16_384))
    } else {
        format!("[{}]", ["-0.012345678"; 3072].join(","))
    };
    let item = Bytes::from(format!("{{\"embedding\":{vector}}}"));
    let mut pieces = vec![
        Bytes::from("{\"usage\":{\"prompt_tokens\":2048},\"data\":["),
        item.clone(),
    ];
    pieces.extend((1..2048).flat_map(|_| [",".into(), item.clone()]));
    pieces.push("]}".into());
    Script::stream(pieces)
}

#[tokio::test]
async fn a_full_batch_of_embeddings_is_fetched_as_base64_or_else_as_numbers_and_charged_once() {
    let provider = Provider::start(|number, request: &Received| {
        match request.body["encoding_format"].as_str() {
            Some("base64") if number > 0 => failing(400),
            format => full_batch(format == Some("base64")),
        }
    })
    .await;
    let (_app, client) = app_for(&provider, json!({})).await;
    for (calls, tokens) in [(1, 2048), (3, 4096)] {
        let reply = client
            .post(
                "/v1/embeddings",
                json!({"input": vec!["a"; 2048], "encoding_format": "base64"}),
            )
            .await
            .ok();
        assert_eq!(
            reply["data"][2047]["embedding"].as_str().map(str::len),
            Some(16_384)
        );
        assert_eq!(
            (provider.calls(), client.tokens_today().await),
            (calls, tokens)
        );
    }
}

#[tokio::test]
async fn a_reply_that_is_too_large_is_not_asked_for_again_and_counts_against_nobody() {
    let long = Script::stream(scripts::openai(&[&"word ".repeat(20_000)], (1, 1)));
    let wide = Script::stream([format!(
        "data: {{\"logprobs\": \"{}\"}}\n\n",
        "x".repeat(17 << 20)
    )]);
    for script in [long, wide] {
        let provider = choking(script).await;
        let (_app, first, _) = two_tenants(&provider, "").await;
        assert_eq!(
            say(&first, "chat", "odd", json!({})).await.refused(502, "")["code"],
            "PROVIDER_INVALID_OUTPUT"
        );
        say(&first, "chat", "Hi", json!({})).await.ok();
        assert_eq!(provider.calls(), 2);
    }
}

#[tokio::test]
async fn an_answer_too_long_for_the_timeout_keeps_no_other_tenant_out() {
    let provider = choking(scripts::saying("Late").after(0, Step::Hold)).await;
    let (_app, first, second) = two_tenants(&provider, "timeout_seconds = 2").await;
    say(&first, "chat", "odd", json!({"max_tokens": 4000}))
        .await
        .refused(504, "nothing for 2 s");
    say(&second, "chat", "Hi", json!({})).await.ok();
}

#[tokio::test]
async fn a_failure_that_a_request_may_have_caused_opens_the_circuit_for_its_tenant_alone() {
    let deep = format!("data: {}{}\n\n", "[".repeat(200), "]".repeat(200));
    for script in [
        failing(500),
        failing(502),
        Script::stream([deep]),
        Script::stream([""]).after(0, Step::Reset),
    ] {
        let provider = choking(script).await;
        let (_app, first, second) = two_tenants(&provider, "").await;
        say(&first, "chat", "odd", json!({}))
            .await
            .refused(502, "provider `chat`");
        say(&first, "chat", "odd", json!({}))
            .await
            .refused(502, "failed repeatedly");
        say(&second, "chat", "Hi", json!({})).await.ok();
    }
}

#[tokio::test]
async fn an_outage_opens_the_circuit_for_all() {
    let provider = Provider::always(failing(503)).await;
    let (_app, first, second) = two_tenants(&provider, "").await;
    say(&first, "chat", "Hi", json!({}))
        .await
        .refused(502, "answered 503");
    say(&second, "chat", "Hi", json!({}))
        .await
        .refused(502, "failed repeatedly");
}

#[tokio::test]
async fn a_rate_limit_that_a_large_request_has_met_sends_no_other_tenant_to_the_fallback() {
    let provider = choking(failing(429).header("retry-after", "600")).await;
    let app = App::start(&actor::config(&provider).replace(
        "[models.chat]\n",
        "[models.chat]\nfallbacks = [\"messages\"]\n",
    ))
    .await;
    let (first, second) = (
        app.tenant("first", json!({})).await,
        app.tenant("second", json!({})).await,
    );
    say(&first, "chat", &"odd ".repeat(10_000), json!({}))
        .await
        .refused(429, "scripted failure");
    assert_eq!(
        say(&second, "chat", "Hi", json!({}))
            .await
            .header("x-whorl-model"),
        Some("chat")
    );
}
