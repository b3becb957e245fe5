//! Errors keep each protocol's envelope, and a broken stream never ends cleanly.

use serde_json::json;
use whorl_e2e::actor::{Block, GREETING};
use whorl_e2e::gather::gather;
use whorl_e2e::provider::{Received, Step};
use whorl_e2e::{PROVIDER_KEY, Script, eventually, scripts};

use super::*;
use crate::support::{stored_bytes, usage_rows};

/// The greeting's stream up to its first text, or to just before it, and then `ending`.
fn broken(request: &Received, with_text: bool, ending: Option<Step>) -> Script {
    let mut script = actor::act(request);
    script
        .steps
        .truncate(script.find("Hello") + usize::from(with_text));
    script.steps.extend(ending);
    script
}

fn streamed_directions() -> impl Iterator<Item = (&'static str, &'static str, bool)> {
    directions().filter(|(_, _, stream)| *stream)
}

#[tokio::test]
async fn an_overload_before_any_text_is_retried_unseen() {
    let overload = || Some(Step::Send(scripts::overloaded().into()));
    let provider = Provider::start(move |number, request| {
        if number % 2 == 0 {
            broken(request, false, overload())
        } else {
            actor::act(request)
        }
    })
    .await;
    let (_app, client) = app_for(&provider, json!({})).await;
    for (protocol, model, stream) in streamed_directions() {
        let reply = say(
            &client,
            protocol,
            "Hi",
            json!({"model": model, "stream": stream}),
        )
        .await;
        let read = gather(protocol, &reply.text);
        assert!(
            read.text == GREETING && !read.failed,
            "{protocol} to {model}: {}",
            reply.text
        );
        assert!(
            reply.text.matches("event: message_start").count()
                + reply.text.matches("event: response.created").count()
                <= 1
        );
    }
    assert_eq!(provider.calls(), 18);
}

#[tokio::test]
async fn after_some_text_an_overload_a_cut_or_garbage_ends_the_stream_with_a_typed_error() {
    let endings = [
        (
            Some(Step::Send(scripts::overloaded().into())),
            "PROVIDER_UNAVAILABLE",
        ),
        (
            Some(Step::Send("data: {\"broken\n\n".into())),
            "PROVIDER_MALFORMED",
        ),
        (Some(Step::Reset), "PROVIDER_MALFORMED"),
        (None, "PROVIDER_MALFORMED"),
    ];
    let played = endings.clone();
    let provider =
        Provider::start(move |number, request| broken(request, true, played[number % 4].0.clone()))
            .await;
    let (_app, client) = app_for(&provider, json!({})).await;
    for (protocol, model, stream) in streamed_directions() {
        for (_, code) in &endings {
            let reply = say(
                &client,
                protocol,
                "Hi",
                json!({"model": model, "stream": stream}),
            )
            .await;
            let (name, last) = reply.events().pop().unwrap();
            assert_eq!(
                (name.as_str(), &last["error"]["code"]),
                (if protocol == "chat" { "" } else { "error" }, &json!(code)),
                "{}",
                reply.text
            );
            assert_eq!(gather(protocol, &reply.text).text, "Hello");
        }
    }
    assert_eq!(provider.calls(), 36);
}

#[tokio::test]
async fn a_stream_that_trickles_for_ever_or_never_begins_times_out() {
    let trickle = (0..200).flat_map(|_| {
        [
            Step::Send(": still here\n\n".into()),
            Step::Pause(std::time::Duration::from_millis(100)),
        ]
    });
    let provider = Provider::always(Script {
        steps: trickle.collect(),
        ..Script::stream([""])
    })
    .await;
    let app = App::start(&format!(
        "timeout_seconds = 1\n{}",
        provider.config("openai")
    ))
    .await;
    say(
        &app.tenant("acme", json!({})).await,
        "chat",
        "Hi",
        json!({"stream": true}),
    )
    .await
    .refused(504, "had not ended after 10 s");

    // It accepts connections and never reads from them.
    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let config = provider.config("openai").replace(
        &provider.url,
        &format!("http://{}", mute.local_addr().unwrap()),
    );
    let app = App::start(&format!("timeout_seconds = 1\n{config}")).await;
    say(
        &app.tenant("acme", json!({})).await,
        "messages",
        "Hi",
        json!({}),
    )
    .await
    .refused(504, "nothing for 1 s");
}

#[tokio::test]
async fn a_client_that_leaves_during_the_reasoning_pays_for_it() {
    let provider = Provider::start(|_, request| {
        let script = actor::reply(
            request,
            &[
                vec![Block::Thinking("hm hm "); 50],
                vec![Block::Text("Hello".into())],
            ]
            .concat(),
        );
        script.clone().after(script.find("Hello") + 1, Step::Hold)
    })
    .await;
    let app = App::start(&format!(
        "timeout_seconds = 5\n{}",
        actor::config(&provider)
    ))
    .await;
    let client = app.tenant("acme", json!({})).await;
    let leave = |model| {
        client.leave_at(
            "/v1/messages",
            request(
                "messages",
                "Hi",
                json!({"model": model, "stream": true, "max_tokens": 500}),
            ),
            "Hello",
        )
    };
    futures::future::join_all(PROTOCOLS.map(leave)).await;
    let rows = eventually("all are settled", async || {
        Some(usage_rows(&app).await).filter(|rows| rows.len() == 3)
    })
    .await;
    assert!(
        rows.iter()
            .all(|row| row.outcome == "abandoned" && row.estimated && row.output == 500),
        "{rows:?}"
    );
}

#[tokio::test]
async fn each_route_has_its_protocols_envelope_and_no_key_in_it() {
    let echo = json!({"error": {"message": format!("bad key {PROVIDER_KEY}"), "code": "context_length_exceeded"}});
    let provider = Provider::start(move |_, request| {
        Script::json(
            if request.body.to_string().contains("long") {
                400
            } else {
                401
            },
            echo.clone(),
        )
    })
    .await;
    let (app, client) = app_for(&provider, json!({})).await;
    let poor = app
        .tenant("poor", json!({"limits": {"daily_tokens": 1}}))
        .await;
    for (protocol, model, stream) in directions() {
        let options = json!({"model": model, "stream": stream});
        let spent = if protocol == "messages" {
            "rate_limit_error"
        } else {
            "insufficient_quota"
        };
        for (client, text, status, kind, code) in [
            (
                &app.client(Some("wrong-client-key")),
                "Hi",
                401,
                "authentication_error",
                "INVALID_API_KEY",
            ),
            (&poor, "Hi", 429, spent, "TENANT_BUDGET_EXCEEDED"),
            (
                &client,
                "long",
                400,
                "invalid_request_error",
                "context_length_exceeded",
            ),
            (&client, "Hi", 502, "api_error", "PROVIDER_UNAUTHORIZED"),
        ] {
            let reply = say(client, protocol, text, options.clone()).await;
            let error = reply.refused(status, "");
            assert_eq!(
                (&error["type"], &error["code"]),
                (&json!(kind), &json!(code))
            );
            assert_eq!(reply.json()["type"] == "error", protocol == "messages");
            assert!(!reply.text.contains(PROVIDER_KEY) && !reply.text.contains("wrong-client-key"));
        }
    }
    assert!(!(app.log() + &stored_bytes(&app)).contains(PROVIDER_KEY));
}

#[tokio::test]
async fn a_wrong_endpoint_is_the_operators_fault_and_costs_the_tenant_nothing() {
    let scripts = [
        Script::json(404, json!({"error": {"message": "no such model"}})),
        Script::stream(["<html>Sign in</html>"]),
    ];
    let provider = Provider::in_turn(scripts).await;
    let (_app, client) = app_for(&provider, json!({})).await;
    for cause in ["no such model", "a web page"] {
        assert_eq!(
            say(&client, "chat", "Hi", json!({}))
                .await
                .refused(502, cause)["code"],
            "PROVIDER_MISROUTED"
        );
    }
    assert_eq!((provider.calls(), client.tokens_today().await), (2, 0));
}

#[tokio::test]
async fn a_malformed_body_is_refused_on_every_route() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, json!({})).await;
    for path in [
        "/v1/chat/completions",
        "/v1/responses",
        "/v1/messages",
        "/v1/messages/count_tokens",
        "/v1/embeddings",
    ] {
        for (body, cause) in [
            ("{", "not valid JSON"),
            ("[]", "JSON object"),
            ("{}", "must be"),
            (r#"{"model": 1}"#, "`model`"),
            (r#"{"stream": "yes"}"#, "`stream`"),
        ] {
            client
                .send(http::Method::POST, path, body)
                .await
                .refused(400, cause);
        }
    }
    assert_eq!(provider.calls(), 0);
}
