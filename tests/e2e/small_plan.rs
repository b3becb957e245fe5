//! A cap that is smaller than a model's whole output limit.

use futures::future::join_all;
use serde_json::{Value, json};
use whorl_e2e::provider::Received;
use whorl_e2e::{App, Provider, Script, Stores, on_backends, scripts};

use crate::caps::{CHAT, spendthrift};
use crate::support::{ask, tenant_with_help, token};

/// 4,096 tokens of output cost $0.4096, and input is free.
fn config(provider: &Provider) -> String {
    let usual = provider.config("openai_compat");
    usual.replace("input = 1.0, output = 2.0", "input = 0, output = 100")
        + "context_tokens = 12000\n"
}

fn hello() -> Value {
    json!({"messages": [{"role": "user", "content": "Hi"}]})
}

fn limits(provider: &Provider) -> Vec<u64> {
    let limit = |sent: &Received| sent.body["max_tokens"].as_u64().unwrap();
    provider.received().iter().map(limit).collect()
}

async fn calls_go_on_until_256_tokens_no_longer_fit(stores: Stores) {
    let provider = Provider::always(Script::stream(scripts::openai(&["Yes."], (10, 248)))).await;
    let app = stores.launch(&config(&provider)).start().await;
    let settings = json!({"limits": {"daily_usd": 0.10}, "cache": {"exact": true}});
    let client = app.tenant("acme", settings).await;

    let named = json!({"messages": hello()["messages"], "max_tokens": 2000});
    client.post(CHAT, named).await.refused(429, "$0.2 ");
    for _ in 0..4 {
        let reply = client.post(CHAT, hello()).await;
        reply.ok();
        assert!(
            reply
                .header("x-whorl-warning")
                .unwrap()
                .contains("max_tokens was lowered")
        );
    }
    client.post(CHAT, hello()).await.refused(429, "$0.0256 ");
    // None came from the cache, which would go on serving a reply that was cut short.
    assert_eq!(limits(&provider), [1000, 752, 504, 256]);
}

async fn lowered_calls_that_race_do_not_pass_the_lowest_cap(stores: Stores) {
    let provider = spendthrift(false).await;
    let app = stores.launch(&config(&provider)).start().await;
    let caps = json!({"limits": {"daily_usd": 0.30}, "user_limits": {"monthly_usd": 0.10}});
    let client = app
        .tenant("acme", caps)
        .await
        .with_header("x-whorl-user", "ann");

    join_all((0..12).map(|_| client.post(CHAT, hello()))).await;
    let spent: u64 = limits(&provider).iter().sum();
    assert!((256..=1000).contains(&spent), "{:?}", limits(&provider));
}

on_backends!(
    [Embedded, Redis, Postgres]:
    calls_go_on_until_256_tokens_no_longer_fit,
    lowered_calls_that_race_do_not_pass_the_lowest_cap
);

#[tokio::test]
async fn an_answer_is_lowered_too_and_a_browser_is_told_no_figures() {
    let provider = spendthrift(false).await;
    let app = App::start(&config(&provider)).await;
    let server = tenant_with_help(&app, "acme", json!({"limits": {"daily_usd": 0.05}})).await;
    let browser = token(&server, json!({"user": "ann", "namespaces": ["help"]})).await;

    let answer = ask(&browser, json!({})).await.ok();
    assert!(
        answer["warnings"].to_string().contains("lowered to 500"),
        "{answer}"
    );

    let refusal = ask(&browser, json!({})).await;
    refusal.refused(429, "does not fit the tenant's budget for the day");
    assert!(!refusal.text.contains('$') && !refusal.text.contains("0.05"));
    ask(&server, json!({})).await.refused(429, "$0.05");
}
