//! Traces that are sent to an OpenTelemetry collector.

use serde_json::{Value, json};
use tempfile::TempDir;
use whorl_e2e::app::isolated;
use whorl_e2e::{App, Provider, Script, eventually, installed, root};

use crate::gateway::{acting, say};
use crate::support::*;

async fn app_with(provider: &Provider, collector: &Provider, protocol: &str) -> App {
    let otlp = format!(
        "[otlp]\nendpoint = '{}'\nprotocol = '{protocol}'",
        collector.url
    );
    App::start(&(provider.config("openai") + &otlp)).await
}

fn has_received(collector: &Provider, text: &str) -> bool {
    let bodies = collector.received().into_iter();
    bodies
        .map(|it| it.bytes)
        .any(|it| String::from_utf8_lossy(&it).contains(text))
}

async fn until_received(collector: &Provider, trace_id: &str) {
    let has_come = async || has_received(collector, trace_id).then_some(());
    eventually("the trace is exported", has_come).await;
}

/// As OpenTelemetry's own classes read them.
async fn checked_spans(collector: &Provider) -> Vec<Value> {
    let dir = TempDir::new().unwrap();
    let mut check = isolated(installed("target/sdk-venv/bin/python"), dir.path());
    check.arg(root().join("tests/sdk/check_spans.py"));
    for (number, export) in collector.received().into_iter().enumerate() {
        assert_eq!(export.path, "/v1/traces");
        let name = match export.headers["content-type"].to_str().unwrap() {
            "application/json" => format!("{number}.json"),
            "application/x-protobuf" => format!("{number}.pb"),
            other => panic!("{other}"),
        };
        std::fs::write(dir.path().join(&name), export.bytes).unwrap();
        check.arg(name);
    }
    let (ok, printed) = crate::cli::run(&mut check).await;
    assert!(ok, "{printed}");
    serde_json::from_str(&printed).unwrap()
}

#[tokio::test]
#[cfg_attr(missing = "python", ignore = "needs the Python packages")]
async fn spans_follow_the_conventions_in_both_encodings() {
    const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
    for protocol in ["http/json", "http/protobuf"] {
        let collector = Provider::always(Script::json(200, json!({}))).await;
        let app = app_with(&acting().await, &collector, protocol).await;
        let client = tenant_with_help(&app, "acme", json!({"traces": {"text": true}})).await;
        let traced = client.with_header("traceparent", &format!("00-{TRACE}-00f067aa0ba902b7-01"));
        for reply in [
            say(&traced, "chat", "Hi", json!({"stream": true})).await,
            say(&client, "messages", "say 400", json!({})).await,
            ask(&client, json!({"user": "ann"})).await,
        ] {
            until_received(&collector, reply.header("x-whorl-trace-id").unwrap()).await;
        }

        let spans = checked_spans(&collector).await;
        let find =
            |field: &str, value: &Value| spans.iter().find(|it| it[field] == *value).unwrap();
        let request = find("parent", &json!("00f067aa0ba902b7"));
        assert_eq!(
            [&request["name"], &request["trace"]],
            ["POST /v1/chat/completions", TRACE]
        );
        assert!(
            request["gen_ai.output.messages"]
                .as_str()
                .unwrap()
                .contains("Hello é日🙂 world")
        );

        let call = find("parent", &request["id"]);
        for (field, value) in [
            ("name", json!("chat upstream-small")),
            ("kind", json!("SPAN_KIND_CLIENT")),
            ("gen_ai.provider.name", json!("openai")),
            ("gen_ai.usage.input_tokens", json!(40)),
            ("gen_ai.usage.output_tokens", json!(7)),
            ("gen_ai.response.finish_reasons", json!(["stop"])),
        ] {
            assert_eq!(call[field], value, "{field} in {call}");
        }
        let refused = find("name", &json!("POST /v1/messages"));
        assert!(find("parent", &refused["id"])["error.type"].is_string());
        assert_eq!(
            find("name", &json!("retrieval"))["parent"],
            find("name", &json!("POST /v1/generate"))["id"]
        );
    }
}

#[tokio::test]
async fn no_text_and_no_end_users_name_leaves_by_default() {
    let collector = Provider::always(Script::json(200, json!({}))).await;
    let app = app_with(&acting().await, &collector, "http/json").await;
    let client = tenant_with_help(&app, "acme", json!({})).await;
    for reply in [
        say(&client, "chat", "Quetzal", json!({"user": "Quetzal"})).await,
        say(&client, "chat", "say 400", json!({})).await,
        say(&client, "chat", "Hi", json!({"model": "Quetzal"})).await,
        ask(&client, json!({"query": "Quetzal refunds?"})).await,
    ] {
        until_received(&collector, reply.header("x-whorl-trace-id").unwrap()).await;
    }
    for text in ["Quetzal", "Hello", "30 days", "scripted refusal"] {
        assert!(!has_received(&collector, text), "{text}");
    }
}

#[tokio::test]
async fn a_collector_that_never_answers_fails_no_call_and_is_given_up_on() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let otlp = format!(
        "[otlp]\nendpoint = 'http://{}'",
        silent.local_addr().unwrap()
    );
    let app = App::start(&(acting().await.config("openai") + &otlp)).await;
    let client = app.tenant("acme", json!({})).await;
    for _ in 0..3 {
        say(&client, "chat", "Hi", json!({})).await.ok();
    }
    let is_logged = async || app.log().contains("did not answer in time").then_some(());
    eventually("the export ends", is_logged).await;
    assert_eq!(
        column(&client.get("/v1/traces").await.ok()["data"], "model"),
        json!(vec!["small"; 3])
    );
}
