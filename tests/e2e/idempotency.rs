//! `Idempotency-Key`.

use futures::future::join_all;
use serde_json::json;
use whorl_e2e::provider::Step;
use whorl_e2e::{App, Provider, Script, Stores, eventually, on_backends, scripts};

use crate::caps::{CHAT, chat, spend};
use crate::support::{app_on, right_answer, stored_bytes, usage_rows};

async fn repeats_at_once_and_later_get_the_first_reply_and_cost_once(stores: Stores) {
    let provider = Provider::always(right_answer(scripts::openai).after(0, Step::Hold)).await;
    let app = stores.app(&provider.config("openai_compat")).await;
    let client = app
        .tenant("acme", json!({}))
        .await
        .with_header("idempotency-key", "order-1");
    let release = async {
        eventually("the provider is called", async || {
            (provider.calls() == 1).then_some(())
        })
        .await;
        provider.release();
    };
    let (mut replies, ()) = tokio::join!(
        join_all([(); 5].map(|()| spend(&client, 9, json!({})))),
        release
    );
    replies.push(spend(&client, 9, json!({})).await);
    assert!(replies.iter().all(
        |reply| reply.ok() == replies[0].ok() && reply.header("x-whorl-model") == Some("small")
    ));
    assert_eq!(
        replies
            .iter()
            .filter(|reply| reply.header("idempotent-replayed").is_some())
            .count(),
        5
    );
    assert_eq!((provider.calls(), usage_rows(&app).await.len()), (1, 1));
    assert!(!(stored_bytes(&app) + &stores.dump()).contains("Refunds take"));

    spend(&client, 8, json!({}))
        .await
        .refused(422, "different request");
    spend(
        &app.tenant("other", json!({}))
            .await
            .with_header("idempotency-key", "order-1"),
        9,
        json!({}),
    )
    .await
    .ok();
    assert_eq!(provider.calls(), 2);
}

on_backends!([Embedded, Redis, Postgres]: repeats_at_once_and_later_get_the_first_reply_and_cost_once);

#[tokio::test]
async fn a_stream_goes_on_without_its_client_who_gets_all_of_it_on_retrying() {
    let pause = Step::Pause(std::time::Duration::from_secs(4));
    let provider = Provider::always(right_answer(scripts::openai).after(2, pause)).await;
    let app = App::start(&provider.config("openai_compat")).await;
    let client = app
        .tenant("acme", json!({}))
        .await
        .with_header("idempotency-key", "k");
    client
        .leave_at(CHAT, chat(9, json!({"stream": true})), "Refunds")
        .await;
    let events = spend(&client, 9, json!({"stream": true})).await.events();
    let text: String = events
        .iter()
        .filter_map(|(_, data)| data["choices"][0]["delta"]["content"].as_str())
        .collect();
    assert_eq!(
        (text.as_str(), &events.last().unwrap().1),
        ("Refunds take 30 days [S1].", &json!("[DONE]"))
    );
    assert_eq!((provider.calls(), client.tokens_today().await), (1, 47));
}

#[tokio::test]
async fn a_call_that_failed_runs_again() {
    let provider =
        Provider::in_turn([Script::json(400, json!({})), right_answer(scripts::openai)]).await;
    let app = App::start(&provider.config("openai_compat")).await;
    let client = app
        .tenant("acme", json!({}))
        .await
        .with_header("idempotency-key", "k");
    assert_eq!(
        [
            spend(&client, 9, json!({})).await.status,
            spend(&client, 9, json!({})).await.status
        ],
        [400, 200]
    );
}

#[tokio::test]
async fn a_key_stands_for_the_headers_and_the_query_that_shape_the_reply() {
    let provider = Provider::always(right_answer(scripts::openai)).await;
    let (_app, client) = app_on(&provider, "openai_compat").await;
    let client = client.with_header("idempotency-key", "k");
    spend(&client, 9, json!({})).await.ok();
    for (name, value) in [
        ("x-whorl-namespace", "help"),
        ("anthropic-beta", "a"),
        ("content-type", "application/yaml"),
    ] {
        spend(&client.with_header(name, value), 9, json!({}))
            .await
            .refused(422, "different request");
    }
    client
        .post(&format!("{CHAT}?beta=true"), chat(9, json!({})))
        .await
        .refused(422, "different request");

    // An SDK's retry differs in these.
    let retry = client
        .with_header("x-stainless-retry-count", "1")
        .with_header("x-request-id", "other");
    assert_eq!(
        spend(&retry, 9, json!({}))
            .await
            .header("idempotent-replayed"),
        Some("true")
    );
}
