//! One model over several deployments.

use whorl_e2e::provider::Received;
use whorl_e2e::{Script, scripts};

use super::*;
use crate::support::*;

/// The model `small` over the providers `a` and `b`, which are paths of one server. `b` costs ten
/// times as much, and has these further keys.
async fn pool(server: &Provider, of_b: &str) -> (App, Client) {
    let provider = |name| {
        format!(
            "providers.{name} = {{ kind = 'openai_compat', endpoint = '{}/{name}' }}\n",
            server.url
        )
    };
    let app = App::start(&format!(
        "{}{}models.small.deployments = [
          {{ provider = 'a', price = {{ input = 1 }} }}, {{ provider = 'b', price = {{ input = 10 }}{of_b} }},
        ]",
        provider("a"),
        provider("b")
    ))
    .await;
    let client = tenant_with_help(&app, "acme", json!({})).await;
    (app, client)
}

fn deployment(request: &Received) -> char {
    request.path.chars().nth(1).unwrap()
}

/// The deployment of each call so far.
fn called(server: &Provider) -> String {
    server.received().iter().map(deployment).collect()
}

async fn with_a(script: Script) -> Provider {
    Provider::start(move |_, request| match deployment(request) {
        'a' => script.clone(),
        _ => actor::act(request),
    })
    .await
}

fn failing(status: u16) -> Script {
    Script::json(status, json!({"error": {"message": "not now"}}))
}

#[tokio::test]
async fn conversations_spread_and_each_stays_where_it_began_and_pays_that_price() {
    let server = acting().await;
    let (app, client) = pool(&server, "").await;
    for number in 0..12 {
        let opening = format!("Question {number}");
        let first = say(&client, "chat", &opening, json!({})).await;
        let later = json!({"messages": history(&[&opening, "An answer", "And then?"])});
        say(&client, "chat", "", later).await.ok();

        let price = match &called(&server)[2 * number..] {
            "aa" => "0.000047",
            "bb" => "0.00047",
            moved => panic!("{moved}"),
        };
        assert_eq!(first.header("x-whorl-cost-usd"), Some(price));
    }
    let report = app.admin.get("/v1/admin/usage?by=provider").await.ok();
    assert_eq!(column(&report["data"], "provider"), json!(["a", "b"]));
    assert_eq!(
        column(&client.get("/v1/models").await.ok()["data"], "id"),
        json!(["small"])
    );
}

#[tokio::test]
async fn a_deployment_that_fails_or_has_lost_its_key_is_passed_over_at_once() {
    for status in [500, 429, 401, 404] {
        let server = with_a(failing(status)).await;
        let (_app, client) = pool(&server, ", weight = 0").await;
        say(&client, "chat", "Hi", json!({})).await.ok();
        assert_eq!(called(&server), "ab", "{status}");
    }
}

#[tokio::test]
async fn a_deployment_that_rests_is_not_called() {
    let server = with_a(failing(429).header("retry-after", "60")).await;
    let (_app, client) = pool(&server, ", weight = 0").await;
    for _ in 0..3 {
        say(&client, "chat", "Hi", json!({})).await.ok();
    }
    assert_eq!(called(&server), "abbb");
}

#[tokio::test]
async fn a_bad_request_goes_to_no_second_deployment() {
    let server = with_a(failing(400)).await;
    let (_app, client) = pool(&server, ", weight = 0").await;
    say(&client, "chat", "Hi", json!({}))
        .await
        .refused(400, "not now");
    assert_eq!(called(&server), "a");
}

#[tokio::test]
async fn an_answer_moves_only_to_the_same_upstream_and_only_before_its_first_text() {
    let server = with_a(failing(500)).await;
    let (_app, client) = pool(&server, ", weight = 0").await;
    ask(&client, json!({})).await.ok();
    assert_eq!(called(&server), "ab");

    let server = with_a(failing(500).header("retry-after", "0")).await;
    let (_app, client) = pool(&server, ", weight = 0, upstream = 'smaller'").await;
    assert_eq!(ask(&client, json!({})).await.status, 502);
    assert!(!called(&server).contains('b'));
    say(&client, "chat", "Hi", json!({})).await.ok();

    let server = with_a(Script::stream([
        scripts::openai_chunk(json!({"content": "Refunds take 30 days [S1]. And"}), None),
        scripts::overloaded(),
    ]))
    .await;
    let (_app, client) = pool(&server, ", weight = 0").await;
    let events = ask(&client, json!({"stream": true})).await.events();
    assert_eq!(event_names(&events).last(), Some(&"error"));
    assert_eq!(called(&server), "a");
}

#[tokio::test]
async fn a_cap_holds_at_the_price_of_the_deployment_that_takes_over() {
    let server = with_a(failing(500)).await;
    let (app, _) = pool(&server, ", weight = 0").await;
    let client = app
        .tenant("thrifty", json!({"limits": {"daily_usd": "0.001"}}))
        .await;
    say(&client, "chat", "Hi", json!({})).await.refused(429, "");
    assert_eq!(called(&server), "a");
}
