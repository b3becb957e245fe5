//! Token caps.

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use jiff::Timestamp;
use serde_json::json;
use whorl_e2e::provider::Step;
use whorl_e2e::scripts::{KINDS, PREAMBLE};
use whorl_e2e::{App, Launch, Provider, Script, Stores, eventually, on_backends, scripts};

use crate::support::*;

/// With a prompt of under 1,000 bytes, this call reserves between 30,000 and 31,000 tokens.
const LARGE_OUTPUT: &str = "max_output_tokens = 30_000\n";

#[tokio::test]
async fn of_fifty_calls_at_once_only_the_three_that_fit_reach_the_provider() {
    let provider = Provider::always(
        Script::stream(scripts::openai(&["Yes."], (100, 29_900))).after(0, Step::Hold),
    )
    .await;
    let app = App::start(&format!(
        "{}{LARGE_OUTPUT}[limits]\ndaily_tokens = 100_000",
        provider.config("openai")
    ))
    .await;
    // Neither has spent before: one has the default cap, and one a cap of its own.
    for (turn, settings) in [json!({}), json!({"limits": {"monthly_tokens": 100_000}})]
        .into_iter()
        .enumerate()
    {
        let client = tenant_with_help(&app, &format!("tenant{turn}"), settings).await;
        let mut calls: FuturesUnordered<_> = (0..50)
            .map(|_| ask(&client, json!({"max_tokens": 30_000})))
            .collect();
        let mut statuses: Vec<_> = calls
            .by_ref()
            .take(47)
            .map(|reply| reply.status)
            .collect()
            .await;
        // The first tenant's three were still in flight while the rest were refused.
        provider.release();
        statuses.extend(calls.map(|reply| reply.status).collect::<Vec<_>>().await);
        statuses.sort();
        assert_eq!(statuses, [vec![200; 3], vec![429; 47]].concat());
        assert_eq!(
            (provider.calls(), client.tokens_today().await),
            (3 * (turn + 1), 90_000)
        );
    }
}

#[tokio::test]
async fn a_refusal_names_the_period_and_its_reset_and_tells_sdks_not_to_retry() {
    let provider = Provider::always(right_answer(scripts::openai)).await;
    let app = App::start(&provider.config("openai")).await;
    for (period, limit, reset) in [
        ("day", "daily_tokens", "T00:00:00Z"),
        ("month", "monthly_tokens", "-01T00:00:00Z"),
    ] {
        let client = tenant_with_help(&app, period, json!({"limits": {limit: 100}})).await;
        let reply = ask(&client, json!({"stream": true})).await;
        let error = reply.refused(429, "max_tokens");
        assert_eq!(
            (&error["code"], &error["scope"], &error["period"]),
            (
                &json!("TENANT_BUDGET_EXCEEDED"),
                &json!("tenant"),
                &json!(period)
            )
        );
        assert_eq!(reply.header("x-should-retry"), Some("false"));
        let resets_at = error["resets_at"].as_str().unwrap();
        assert!(
            resets_at.ends_with(reset) && resets_at.parse::<Timestamp>().is_ok(),
            "{resets_at}"
        );
        assert_eq!(
            client.get("/v1/usage").await.ok()[period]["token_limit"],
            100
        );
    }
    assert_eq!(provider.calls(), 0);
}

#[tokio::test]
async fn a_reservation_is_settled_to_the_real_usage() {
    let provider = Provider::always(right_answer(scripts::openai)).await;
    let app = App::start(&(provider.config("openai") + LARGE_OUTPUT)).await;
    let client = tenant_with_help(
        &app,
        "acme",
        json!({"limits": {"daily_tokens": 32_000, "monthly_tokens": 32_000}}),
    )
    .await;
    for _ in 0..5 {
        ask(&client, json!({})).await.ok();
    }
    let usage = client.get("/v1/usage").await.ok();
    assert_eq!(
        (
            &usage["day"]["tokens"],
            &usage["month"]["tokens"],
            &usage["day"]["usd"]
        ),
        (&json!(235), &json!(235), &json!("0.00027"))
    );
}

#[tokio::test]
async fn a_cap_that_is_set_later_counts_what_was_spent_before() {
    let provider = Provider::always(Script::stream(scripts::openai(&["Yes."], (100, 3000)))).await;
    let (app, client) = app_on(&provider, "openai").await;
    ask(&client, json!({})).await.ok();
    app.admin
        .patch(
            "/v1/admin/tenants/acme",
            json!({"limits": {"daily_tokens": 7000}}),
        )
        .await
        .ok();
    ask(&client, json!({"max_tokens": 4000}))
        .await
        .refused(429, "3100 tokens of the day's 7000");
    ask(&client, json!({"max_tokens": 3000})).await.ok();
}

async fn a_client_that_leaves_pays_for_the_input_and_what_was_delivered(stores: Stores) {
    let words: Vec<String> = (1..=500).map(|n| format!("w{n} ")).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let mut app = stores.app("").await;
    for (kind, frames) in KINDS {
        let stalling = Script::stream(frames(&words, (40, 500))).after(PREAMBLE + 100, Step::Hold);
        let provider = Provider::in_turn([stalling, right_answer(frames)]).await;
        app = stores
            .launch(&provider.config(kind))
            .start_in(app.kill())
            .await;
        let client = tenant_with_help(&app, kind, json!({"limits": {"daily_tokens": 6000}})).await;
        let earlier = usage_rows(&app).await.len();
        client
            .leave_at(GENERATE, question(json!({"stream": true})), "w100 ")
            .await;

        eventually("the call is settled", async || {
            (client.tokens_today().await > 0).then_some(())
        })
        .await;
        let rows = usage_rows(&app).await.split_off(earlier);
        let [row] = rows.as_slice() else {
            panic!("{rows:?}")
        };
        assert!(
            row.outcome == "abandoned"
                && row.estimated
                && row.input >= 40
                && (100..500).contains(&row.output),
            "{row:?}"
        );
        assert_eq!(client.tokens_today().await, row.input + row.output);
        eventually("the provider is hung up on", async || {
            (provider.open_replies() == 0).then_some(())
        })
        .await;
        // Two reservations would not fit.
        eventually("the rest is freed", async || {
            (ask(&client, json!({})).await.status == 200).then_some(())
        })
        .await;
    }
}

#[tokio::test]
async fn a_call_is_settled_when_its_client_left_before_any_reply() {
    let provider = Provider::always(right_answer(scripts::openai).after(0, Step::Hold)).await;
    let (_app, client) = app_on(&provider, "openai").await;
    tokio::select! {
        reply = ask(&client, json!({})) => panic!("{reply:?}"),
        () = eventually("the provider is called", async || (provider.calls() == 1).then_some(())) => provider.release(),
    }
    eventually("the call is settled", async || {
        (client.tokens_today().await == 47).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_reservation_stays_charged_when_the_app_is_killed() {
    let provider =
        Provider::always(right_answer(scripts::openai).after(PREAMBLE + 1, Step::Hold)).await;
    let config = provider.config("openai") + LARGE_OUTPUT;
    let app = App::start(&config).await;
    let client = tenant_with_help(&app, "acme", json!({"limits": {"daily_tokens": 50_000}})).await;
    let _stream = client
        .open(
            http::Method::POST,
            GENERATE,
            question(json!({"stream": true})).to_string(),
        )
        .await;
    // The built-in host reads the counters that either runtime wrote.
    let restarted = Launch::new(&config)
        .runtime("builtin")
        .start_in(app.kill())
        .await;
    ask(&client.at(&restarted.url), json!({"max_tokens": 30_000}))
        .await
        .refused(429, "spent or reserved");
}

on_backends! {
    [Embedded, Redis, Postgres, Both]:
    a_client_that_leaves_pays_for_the_input_and_what_was_delivered,
}
