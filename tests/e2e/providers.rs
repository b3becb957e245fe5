//! What is sent to a provider, and what happens when it fails.

use serde_json::json;
use whorl_e2e::provider::Step;
use whorl_e2e::scripts::{KINDS, PREAMBLE};
use whorl_e2e::{App, PROVIDER_KEY, Provider, Script, scripts};

use crate::support::*;

fn failing(status: u16) -> Script {
    Script::json(status, json!({"error": {"message": "scripted failure"}}))
        .header("retry-after", "0")
}

#[tokio::test]
async fn anthropic_gets_a_messages_request() {
    let provider = Provider::always(right_answer(scripts::anthropic)).await;
    let (_app, client) = app_on(&provider, "anthropic").await;
    ask(&client, json!({"stop": "END"})).await.ok();
    let sent = provider.received().remove(0);
    assert_eq!(sent.path, "/v1/messages");
    assert_eq!(
        (
            &sent.headers["x-api-key"],
            &sent.headers["anthropic-version"]
        ),
        (
            &PROVIDER_KEY.parse::<http::HeaderValue>().unwrap(),
            &"2023-06-01".parse::<http::HeaderValue>().unwrap()
        )
    );
    let expected = json!({
        "model": "upstream-small",
        "max_tokens": 4096,
        "temperature": 0.2,
        "stop_sequences": ["END"],
        "stream": true,
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&sent.body[field], value, "{field}");
    }
    assert!(sent.body["system"].to_string().contains("[S{n}]"));
}

#[tokio::test]
async fn openai_and_its_imitators_get_a_chat_request_with_their_own_name_for_the_limit() {
    for (kind, limit) in [
        ("openai", "max_completion_tokens"),
        ("openai_compat", "max_tokens"),
    ] {
        let provider = Provider::always(right_answer(scripts::openai)).await;
        let (_app, client) = app_on(&provider, kind).await;
        ask(
            &client,
            json!({"stop": ["a", "b"], "max_tokens": 50, "temperature": 0.7}),
        )
        .await
        .ok();
        let mut sent = provider.received().remove(0);
        assert_eq!(sent.path, "/v1/chat/completions");
        assert_eq!(
            sent.headers["authorization"],
            format!("Bearer {PROVIDER_KEY}")
        );
        assert_eq!(
            column(
                &sent
                    .body
                    .as_object_mut()
                    .unwrap()
                    .remove("messages")
                    .unwrap(),
                "role"
            ),
            json!(["system", "user"])
        );
        assert_eq!(
            sent.body,
            json!({"model": "upstream-small", limit: 50, "temperature": 0.7, "stop": ["a", "b"], "stream": true, "stream_options": {"include_usage": true}})
        );
    }
}

#[tokio::test]
async fn a_stream_cut_at_every_byte_gives_the_same_answer_with_lf_and_crlf() {
    for (kind, frames) in KINDS {
        let bytewise = |line_end: &str| {
            let whole = frames(&["é日", "🙂"], (40, 7))
                .concat()
                .replace('\n', line_end);
            Script::stream(whole.bytes().map(|byte| vec![byte]))
        };
        let provider = Provider::in_turn([bytewise("\n"), bytewise("\r\n")]).await;
        let (_app, client) = app_on(&provider, kind).await;
        for _ in 0..2 {
            let events = ask(&client, json!({"stream": true})).await.events();
            assert_eq!(streamed_text(&events), "é日🙂", "{kind}");
            assert_eq!(events.last().unwrap().1["usage"]["total_tokens"], 47);
        }
    }
}

#[tokio::test]
async fn a_transient_failure_is_retried_twice_and_no_more() {
    let provider = Provider::in_turn([
        failing(500),
        failing(429),
        right_answer(scripts::openai),
        failing(503),
    ])
    .await;
    let (_app, client) = app_on(&provider, "openai_compat").await;
    assert_eq!(ask(&client, json!({})).await.ok()["status"], "supported");
    assert_eq!(provider.calls(), 3);
    assert_eq!(
        ask(&client, json!({}))
            .await
            .refused(502, "answered 503: scripted failure")["code"],
        "PROVIDER_UNAVAILABLE"
    );
    assert_eq!((provider.calls(), client.tokens_today().await), (6, 47));
}

#[tokio::test]
async fn a_permanent_failure_is_not_retried_and_no_other_provider_is_tried() {
    let spent = Script::json(
        429,
        json!({"error": {"type": "insufficient_quota", "message": "no credit"}}),
    );
    let (provider, other) = (
        Provider::in_turn([failing(400), spent]).await,
        Provider::always(right_answer(scripts::openai)).await,
    );
    let second = other
        .config("openai")
        .replace("scripted", "other")
        .replace("models.small", "models.large");
    let app = App::start(&format!(
        "default_model = \"small\"\n{}{second}",
        provider.config("openai")
    ))
    .await;
    let client = tenant_with_help(&app, "acme", json!({})).await;
    assert_eq!(
        ask(&client, json!({}))
            .await
            .refused(400, "scripted failure")["code"],
        "PROVIDER_REJECTED"
    );
    assert_eq!(
        ask(&client, json!({})).await.refused(502, "out of credit")["code"],
        "PROVIDER_BILLING"
    );
    assert_eq!((provider.calls(), other.calls()), (2, 0));
}

#[tokio::test]
async fn an_attempt_that_fails_before_any_text_is_retried_and_its_tokens_are_charged() {
    let overloaded =
        right_answer(scripts::anthropic).after(PREAMBLE, Step::Send(scripts::overloaded().into()));
    let provider = Provider::in_turn([overloaded, right_answer(scripts::anthropic)]).await;
    let (app, client) = app_on(&provider, "anthropic").await;
    let events = ask(&client, json!({"stream": true})).await.events();
    assert_eq!(streamed_text(&events), "Refunds take 30 days [S1].");
    // The failed attempt reported 40 tokens in and 1 out.
    assert_eq!(events.last().unwrap().1["usage"]["total_tokens"], 41 + 47);
    assert_eq!(
        (usage_rows(&app).await.len(), client.tokens_today().await),
        (2, 41 + 47)
    );
}

#[tokio::test]
async fn after_the_first_chunk_a_failure_ends_the_stream_with_a_typed_error() {
    for (kind, frames) in KINDS {
        let cut_short = Script::stream(
            frames(&["Refunds take "], (40, 7))
                .into_iter()
                .take(PREAMBLE + 1),
        );
        let failures = [
            (
                cut_short
                    .clone()
                    .after(PREAMBLE + 1, Step::Send(scripts::overloaded().into())),
                "PROVIDER_UNAVAILABLE",
            ),
            (
                cut_short
                    .clone()
                    .after(PREAMBLE + 1, Step::Send("data: {broken\n\n".into())),
                "PROVIDER_MALFORMED",
            ),
            (
                cut_short.clone().after(PREAMBLE + 1, Step::Reset),
                "PROVIDER_MALFORMED",
            ),
            (cut_short, "PROVIDER_MALFORMED"),
        ];
        let provider = Provider::in_turn(failures.clone().map(|(script, _)| script)).await;
        let (app, client) = app_on(&provider, kind).await;
        for (_, code) in &failures {
            let events = ask(&client, json!({"stream": true})).await.events();
            assert_eq!(
                event_names(&events),
                ["evidence", "chunk", "error"],
                "{kind}"
            );
            assert_eq!(events.last().unwrap().1["error"]["code"], *code, "{kind}");
        }
        assert_eq!(provider.calls(), failures.len());
        assert!(
            usage_rows(&app)
                .await
                .iter()
                .all(|row| row.estimated && row.input > 0 && row.output > 0)
        );
    }
}

#[tokio::test]
async fn a_silent_provider_times_out_and_loses_its_connection() {
    let scripts =
        [0, PREAMBLE + 1].map(|count| right_answer(scripts::openai).after(count, Step::Hold));
    let provider = Provider::in_turn(scripts).await;
    let app = App::start(&format!(
        "timeout_seconds = 2\n{}",
        provider.config("openai")
    ))
    .await;
    let client = tenant_with_help(&app, "acme", json!({})).await;
    for _ in 0..2 {
        assert_eq!(
            ask(&client, json!({}))
                .await
                .refused(504, "nothing for 2 s")["code"],
            "PROVIDER_TIMEOUT"
        );
    }
    whorl_e2e::eventually("the provider is hung up on", async || {
        (provider.open_replies() == 0).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_provider_that_ignores_the_output_limit_is_cut_off() {
    let page = "word ".repeat(1000);
    let provider = Provider::always(Script::stream(scripts::openai(
        &vec![page.as_str(); 200],
        (1, 1),
    )))
    .await;
    let (_app, client) = app_on(&provider, "openai_compat").await;
    ask(&client, json!({"max_tokens": 10}))
        .await
        .refused(502, "past the output limit");
}

#[tokio::test]
async fn a_provider_that_is_down_costs_nothing() {
    // Bound but not listening, so that no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let provider = Provider::always(failing(500)).await;
    let app = App::start(&provider.config("openai").replace(
        &provider.url,
        &format!("http://{}", socket.local_addr().unwrap()),
    ))
    .await;
    let client = tenant_with_help(&app, "acme", json!({})).await;
    ask(&client, json!({})).await.refused(502, "connection");
    assert_eq!(client.tokens_today().await, 0);
}
