//! Limits on rate, concurrency and failed authentication.

use futures::future::join_all;
use http::Method;
use serde_json::{Value, json};
use whorl_e2e::provider::Step;
use whorl_e2e::{App, Client, Provider, Reply, Script, Stores, eventually, on_backends, scripts};

use crate::caps::{CHAT, chat, spend};

async fn key_with(app: &App, limits: Value) -> Client {
    app.client(
        app.admin
            .post("/v1/admin/tenants/acme/keys", json!({"limits": limits}))
            .await
            .ok()["key"]
            .as_str(),
    )
}

fn limit_named(reply: &Reply) -> [Value; 2] {
    let mut error = reply.refused(429, "has reached its limit");
    assert!(
        (1..=60).contains(&reply.header("retry-after").unwrap().parse::<u32>().unwrap()),
        "{reply:?}"
    );
    [error["scope"].take(), error["limit"].take()]
}

async fn a_keys_rate_is_checked_before_its_tenants_and_a_refusal_takes_from_neither(
    stores: Stores,
) {
    let app = stores.app("limits.requests_per_minute = 3").await;
    let (free, slow) = (
        app.tenant("acme", json!({})).await,
        key_with(&app, json!({"requests_per_minute": 1})).await,
    );
    let state = |reply: &Reply| {
        ["limit", "remaining"].map(|what| {
            reply
                .header(&format!("x-ratelimit-{what}-requests"))
                .unwrap()
                .to_owned()
        })
    };
    assert_eq!(state(&slow.get("/v1/usage").await), ["1", "0"]);
    for refused in join_all([(); 5].map(|()| slow.get("/v1/usage"))).await {
        assert_eq!(
            (limit_named(&refused), state(&refused)),
            (
                ["key", "requests_per_minute"].map(Value::from),
                ["1", "0"].map(String::from)
            )
        );
    }
    assert_eq!(state(&free.get("/v1/usage").await), ["3", "1"]);
    let anthropic = free
        .with_header("anthropic-version", "2023-06-01")
        .get("/v1/models")
        .await;
    assert_eq!(
        anthropic.header("anthropic-ratelimit-requests-remaining"),
        Some("0")
    );
    assert_eq!(
        limit_named(&free.get("/v1/usage").await),
        ["tenant", "requests_per_minute"]
    );
    assert_eq!(limit_named(&slow.get("/v1/usage").await)[0], "key");
}

async fn a_stream_holds_its_slot_to_its_end_and_a_crash_frees_it(stores: Stores) {
    let script = Script::stream(scripts::openai(&["Yes", "."], (10, 2)));
    let provider = Provider::always(script.after(2, Step::Hold)).await;
    let config = provider.config("openai_compat");
    let app = stores.app(&config).await;
    let client = app
        .tenant("acme", json!({"limits": {"concurrent_requests": 1}}))
        .await;
    let body = chat(9, json!({"stream": true})).to_string();
    let _stream = client.open(Method::POST, CHAT, body.clone()).await;
    assert_eq!(
        limit_named(&client.get("/v1/usage").await),
        ["tenant", "concurrent_requests"]
    );

    let app = stores.launch(&config).start_in(app.kill()).await;
    let client = client.at(&app.url);
    provider.release();
    eventually("the slot has lapsed", async || {
        (client.get("/v1/usage").await.status == 200).then_some(())
    })
    .await;
    for _ in 0..5 {
        assert_eq!(
            client.send(Method::POST, CHAT, body.clone()).await.status,
            200
        );
        spend(&client, 9, json!({"model": "unknown"}))
            .await
            .refused(400, "unknown");
    }
}

on_backends! {
    [Embedded, Redis]:
    a_keys_rate_is_checked_before_its_tenants_and_a_refusal_takes_from_neither,
    a_stream_holds_its_slot_to_its_end_and_a_crash_frees_it,
}

async fn where_the_key_value_store_is_shared_rates_are_shared_through_postgres(stores: Stores) {
    let launch = || {
        stores
            .launch("")
            .variable("config", "without_redis = \"shared_key_value\"")
            .start()
    };
    let (first, second) = (launch().await, launch().await);
    let client = first
        .tenant(
            "acme",
            json!({"limits": {"requests_per_minute": 1, "concurrent_requests": 5}}),
        )
        .await;
    client.get("/v1/usage").await.ok();
    assert_eq!(
        limit_named(&client.at(&second.url).get("/v1/usage").await),
        ["tenant", "requests_per_minute"]
    );
}

on_backends!([Postgres]: where_the_key_value_store_is_shared_rates_are_shared_through_postgres);

#[tokio::test]
async fn failed_authentication_is_limited_by_address_and_locks_out_no_valid_key() {
    let app = App::start("failed_auth_per_minute = 1").await;
    let (valid, wrong) = (
        app.tenant("acme", json!({})).await,
        app.client(Some("wrong")),
    );
    wrong.get("/v1/usage").await.refused(401, "not valid");
    let posing = wrong.with_header("spin-client-addr", "192.0.2.1:9");
    assert_eq!(
        limit_named(&posing.get("/v1/admin/tenants").await),
        ["address", "failed_auth_per_minute"]
    );
    valid.get("/v1/usage").await.ok();
    app.admin.get("/v1/admin/tenants").await.ok();
}

#[tokio::test]
async fn a_limit_that_would_do_nothing_is_refused() {
    let app = App::start("").await;
    let put = async |settings| app.admin.put("/v1/admin/tenants/acme", settings).await;
    put(json!({"user_limits": {"requests_per_minute": 5}}))
        .await
        .refused(400, "not a project or an end user");
    put(json!({"limits": {"concurrent_requests": 0}}))
        .await
        .refused(400, "`limits.concurrent_requests`");
    app.admin
        .post(
            "/v1/admin/tenants/acme/keys",
            json!({"limits": {"daily_usd": 1}}),
        )
        .await
        .refused(400, "`project`");
}
