//! A client that speaks its provider's protocol, and what the reservation makes of its request.

use serde_json::json;
use whorl_e2e::{Launch, PROVIDER_KEY, Script, scripts};

use super::*;
use crate::support::column;

#[tokio::test]
async fn marks_allowed_fields_and_beta_headers_arrive_and_the_prefix_stays_the_same_bytes() {
    let provider = acting().await;
    let config = actor::config(&provider).replace(
        "[models.messages]\n",
        "[models.messages]\nallow_fields = [\"zeta\"]\n",
    );
    let app = App::start(&config).await;
    let client = app.tenant("acme", json!({})).await;
    let client = client
        .with_header("anthropic-beta", "unheard-of-2027-01-01")
        .with_header("anthropic-version", "2026-10-21");
    let prefix = r#"{"model":"messages","zeta":{"b":1,"a":[0.1]},"tools":[{"name":"t","input_schema":{"type":"object"}}],"system":[{"type":"text","text":"é","cache_control":{"type":"ephemeral","ttl":"1h"}}],"max_tokens":9,"messages":["#;
    for question in ["one", "two"] {
        client
            .send(
                http::Method::POST,
                "/v1/messages?beta=true",
                format!(r#"{prefix}{{"role":"user","content":"{question}"}}]}}"#),
            )
            .await
            .ok();
    }
    for sent in provider.received() {
        assert!(
            sent.bytes
                .starts_with(prefix.replacen("messages", "upstream-small", 1).as_bytes()),
            "{:?}",
            sent.bytes
        );
        assert_eq!(
            [
                &sent.headers["anthropic-beta"],
                &sent.headers["anthropic-version"]
            ],
            ["unheard-of-2027-01-01", "2026-10-21"]
        );
    }
    say(&client, "messages", "Hi", json!({"model": "chat"}))
        .await
        .ok();
    assert!(
        !provider
            .received()
            .pop()
            .unwrap()
            .headers
            .contains_key("anthropic-beta")
    );
}

#[tokio::test]
async fn a_reply_passes_through_unchanged() {
    let body = json!({
        "novel": [1],
        "choices": [{"index": 0, "message": {"content": "x"}, "logprobs": {"content": []}, "finish_reason": "stop"}],
    });
    let provider = Provider::always(Script::json(200, body.clone())).await;
    let (_app, client) = app_for(&provider, json!({})).await;
    assert_eq!(
        say(&client, "chat", "Hi", json!({"seed": 7, "logprobs": true}))
            .await
            .text,
        body.to_string()
    );
    assert_eq!(last_sent(&provider)["seed"], 7);
}

#[tokio::test]
async fn usage_is_always_asked_for_but_reaches_only_a_client_that_asked_too() {
    let provider = Provider::always(Script::stream(scripts::openai(&["Hi"], (40, 7)))).await;
    let (_app, client) = app_for(&provider, json!({})).await;
    let events = say(
        &client,
        "chat",
        "Hi",
        json!({"stream": true, "stream_options": {"include_usage": false}}),
    )
    .await
    .events();
    assert!(
        events
            .iter()
            .all(|(_, chunk)| chunk == "[DONE]" || chunk["choices"][0].is_object()),
        "{events:?}"
    );
    assert_eq!(client.tokens_today().await, 47);
    assert_eq!(
        last_sent(&provider)["stream_options"]["include_usage"],
        true
    );
}

#[tokio::test]
async fn several_choices_and_media_are_reserved_and_what_has_no_bound_needs_an_allowance() {
    let provider = acting().await;
    let config = actor::config(&provider)
        + "[models.searching]\nprovider = \"messages\"\nallowance_tokens = 10_000\n";
    let app = App::start(&config).await;
    let (capped, free) = (
        app.tenant("capped", json!({"limits": {"daily_tokens": 20_000}}))
            .await,
        app.tenant("free", json!({})).await,
    );
    say(&capped, "chat", "Hi", json!({"n": 4, "max_tokens": 4000}))
        .await
        .ok();
    say(&capped, "chat", "Hi", json!({"n": 5, "max_tokens": 4000}))
        .await
        .refused(429, "needs up to");
    let image = json!([{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]}]);
    say(
        &capped,
        "chat",
        "",
        json!({"messages": image, "model": "messages"}),
    )
    .await
    .ok();
    say(&capped, "chat", "", json!({"messages": image}))
        .await
        .refused(429, "needs up to");

    let search = |model| json!({"model": model, "tools": [{"type": "web_search_20250305", "name": "web_search"}]});
    say(&capped, "messages", "Hi", search("messages"))
        .await
        .refused(400, "`allowance_tokens`");
    say(&capped, "messages", "Hi", search("searching"))
        .await
        .ok();
    say(&free, "messages", "Hi", search("messages")).await.ok();
    say(&free, "chat", "Hi", json!({"service_tier": "ultrafast"}))
        .await
        .refused(400, "no price for `ultrafast`");
    let escaping = free.with_header("anthropic-beta", "server-side-fallback-2026-06-01");
    say(&escaping, "messages", "Hi", json!({"model": "messages"}))
        .await
        .refused(400, "outside the operator's list");
}

#[tokio::test]
async fn azure_gets_its_own_header_and_either_of_its_paths() {
    let provider = acting().await;
    for (base, more, path) in [
        ("/openai/v1", "", "/openai/v1/chat/completions"),
        (
            "",
            "api_version = \"2024-10-21\"",
            "/openai/deployments/mine/chat/completions?api-version=2024-10-21",
        ),
    ] {
        let config = format!(
            "[providers.azure]\nendpoint = \"{}{base}\"\n{more}\n[models.mine]\nprovider = \"azure\"",
            provider.url
        );
        let app = Launch::new(&config)
            .variable(
                "secrets",
                &json!({"azure_api_key": PROVIDER_KEY}).to_string(),
            )
            .start()
            .await;
        say(
            &app.tenant("acme", json!({})).await,
            "chat",
            "Hi",
            json!({}),
        )
        .await
        .ok();
        let sent = provider.received().pop().unwrap();
        assert_eq!(
            (
                sent.path.as_str(),
                sent.headers["api-key"].to_str().unwrap()
            ),
            (path, PROVIDER_KEY)
        );
    }
}

#[tokio::test]
async fn an_alias_is_listed_and_served_by_its_model() {
    let provider = acting().await;
    let app = App::start(&format!(
        "aliases.\"team/fast\" = \"messages\"\n{}",
        actor::config(&provider)
    ))
    .await;
    let client = app.tenant("acme", json!({})).await;
    assert_eq!(
        column(&client.get("/v1/models").await.ok()["data"], "id"),
        json!(["chat", "embed", "messages", "responses", "team/fast"])
    );
    assert_eq!(
        client.get("/v1/models/team%2Ffast").await.ok()["owned_by"],
        "messages"
    );
    assert_eq!(
        say(&client, "chat", "Hi", json!({"model": "team/fast"}))
            .await
            .header("x-whorl-model"),
        Some("messages")
    );
}
