//! Fallbacks, rests and the circuit breaker.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use whorl_e2e::{Script, eventually};

use super::*;
use crate::support::{ask, tenant_with_help};

fn failing(status: u16, retry_after: &str) -> Script {
    Script::json(status, json!({"error": {"message": "scripted failure"}}))
        .header("retry-after", retry_after)
}

/// The default model is on `first`, and falls back to Anthropic on `second` at ten times the price.
async fn with_fallback(first: &Provider, second: &Provider) -> (App, Client) {
    let backup = second
        .config("anthropic")
        .replace("scripted", "backup")
        .replace("models.small", "models.large");
    let backup = backup.replace("input = 1.0, output = 2.0", "input = 10, output = 20");
    let app = App::start(&format!(
        "default_model = \"small\"\n{}fallbacks = [\"large\"]\n{backup}",
        first.config("openai_compat")
    ))
    .await;
    let client = tenant_with_help(&app, "acme", json!({})).await;
    (app, client)
}

#[tokio::test]
async fn a_rate_limited_provider_rests_while_the_next_serves_at_its_own_price() {
    let first = Provider::start(|number, request| {
        if number == 0 {
            failing(429, "5")
        } else {
            actor::act(request)
        }
    })
    .await;
    let second = acting().await;
    let (_app, client) = with_fallback(&first, &second).await;
    let asked = std::time::Instant::now();
    let reply = say(&client, "chat", "Hi", json!({})).await;
    assert_eq!(
        (
            reply.header("x-whorl-model"),
            reply.header("x-whorl-cost-usd")
        ),
        (Some("large"), Some("0.00054"))
    );

    let served_by_first = async || {
        (say(&client, "responses", "Hi", json!({"stream": true}))
            .await
            .header("x-whorl-model")
            == Some("small"))
        .then_some(())
    };
    eventually("the first serves again", served_by_first).await;
    assert!(asked.elapsed().as_secs() >= 5, "the rest was cut short");
    assert_eq!(first.calls(), 2);
}

#[tokio::test]
async fn an_outage_is_retried_and_then_falls_back_but_never_for_a_verified_answer() {
    let (first, second) = (Provider::always(failing(503, "0")).await, acting().await);
    let (_app, client) = with_fallback(&first, &second).await;
    assert_eq!(
        say(&client, "messages", "Hi", json!({}))
            .await
            .header("x-whorl-model"),
        Some("large")
    );
    assert_eq!((first.calls(), second.calls()), (3, 1));
    ask(&client, json!({})).await.refused(502, "answered 503");
    // The fallback has no equivalent for this field.
    say(&client, "chat", "Hi", json!({"seed": 1}))
        .await
        .refused(502, "answered 503");
    assert_eq!(second.calls(), 1);
}

#[tokio::test]
async fn a_permanent_error_never_falls_back() {
    let spent = Script::json(
        429,
        json!({"error": {"type": "insufficient_quota", "message": "no credit"}}),
    );
    let (first, second) = (
        Provider::in_turn([
            failing(400, "0"),
            failing(401, "0"),
            failing(402, "0"),
            spent,
        ])
        .await,
        acting().await,
    );
    let (_app, client) = with_fallback(&first, &second).await;
    for code in [
        "PROVIDER_REJECTED",
        "PROVIDER_UNAUTHORIZED",
        "PROVIDER_BILLING",
        "PROVIDER_BILLING",
    ] {
        let reply = say(&client, "chat", "Hi", json!({})).await;
        assert_eq!(
            (
                &reply.json()["error"]["code"],
                reply.header("x-should-retry")
            ),
            (&json!(code), Some("false"))
        );
    }
    assert_eq!((first.calls(), second.calls()), (4, 0));
}

#[tokio::test]
async fn a_retry_after_beyond_the_timeout_is_passed_to_the_client() {
    let provider = Provider::always(failing(429, "600")).await;
    let (_app, client) = app_for(&provider, json!({})).await;
    let reply = say(&client, "chat", "Hi", json!({})).await;
    assert_eq!(
        reply.refused(429, "scripted failure")["code"],
        "PROVIDER_RATE_LIMITED"
    );
    assert_eq!(
        (reply.header("retry-after"), provider.calls()),
        (Some("600"), 1)
    );
}

#[tokio::test]
async fn the_breaker_spares_a_failing_provider_and_closes_when_it_has_recovered() {
    let is_down = Arc::new(AtomicBool::new(true));
    let state = Arc::clone(&is_down);
    let provider = Provider::start(move |_, request| {
        if state.load(Ordering::SeqCst) {
            failing(500, "0")
        } else {
            actor::act(request)
        }
    })
    .await;
    let app = App::start(&format!(
        "breaker = {{ failures = 2, cooldown_seconds = 4 }}\n{}",
        actor::config(&provider)
    ))
    .await;
    let client = app.tenant("acme", json!({})).await;
    for cause in ["answered 500", "answered 500", "failed repeatedly"] {
        say(&client, "chat", "Hi", json!({}))
            .await
            .refused(502, cause);
    }
    assert_eq!(provider.calls(), 6);
    is_down.store(false, Ordering::SeqCst);
    say(&client, "chat", "Hi", json!({"model": "messages"}))
        .await
        .ok();
    eventually("a probe succeeds", async || {
        (say(&client, "chat", "Hi", json!({})).await.status == 200).then_some(())
    })
    .await;
    say(&client, "chat", "Hi", json!({})).await.ok();
}
