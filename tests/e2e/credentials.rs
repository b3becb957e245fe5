//! No key reaches a reply, a log line, a trace or a row.

use serde_json::json;
use whorl_e2e::scripts::KINDS;
use whorl_e2e::{ADMIN_TOKEN, App, Launch, PROVIDER_KEY, Provider, Script, scripts};

use crate::support::*;

const WRONG_KEY: &str = "whk_0123456789abcdef_wrong-client-key";

#[tokio::test]
async fn keys_that_a_provider_echoes_or_a_client_gets_wrong_appear_nowhere() {
    let echo = json!({
        "type": "error",
        "error": {"type": "invalid_request_error", "message": format!("bad key {PROVIDER_KEY}")},
    });
    let echoes = [
        Script::json(401, echo.clone()),
        Script::json(400, echo.clone()),
        Script::stream([scripts::typed(echo)]),
        Script {
            status: 400,
            ..Script::stream([format!("<html>{PROVIDER_KEY}</html>")])
        },
    ];
    for (kind, _) in KINDS {
        let provider = Provider::in_turn(
            echoes
                .iter()
                .flat_map(|it| [it.clone(), it.clone()])
                .collect::<Vec<_>>(),
        )
        .await;
        let app = App::start(&format!("log_level = \"debug\"\n{}", provider.config(kind))).await;
        let client = tenant_with_help(&app, "acme", json!({})).await;
        let mut seen = String::new();
        for stream in echoes.iter().flat_map(|_| [false, true]) {
            let reply = ask(&client, json!({"stream": stream})).await;
            assert!(
                reply.text.contains("\"code\":\"PROVIDER_"),
                "{}",
                reply.text
            );
            let trace = client
                .get(&format!(
                    "/v1/traces/{}",
                    reply.header("x-whorl-trace-id").unwrap()
                ))
                .await;
            seen += &format!("{reply:?}{}", trace.ok());
        }
        let refused = ask(&app.client(Some(WRONG_KEY)), json!({})).await;
        refused.refused(401, "not valid");
        let log = app.log();
        assert!(
            log.contains("bad key [REDACTED]") && log.contains("\"level\":\"debug\""),
            "{log}"
        );

        seen += &format!("{refused:?}{log}{}", stored_bytes(&app));
        for key in [
            PROVIDER_KEY,
            WRONG_KEY,
            ADMIN_TOKEN,
            client.key.as_ref().unwrap(),
        ] {
            assert!(!seen.contains(key), "{key} leaked on {kind}");
        }
        assert!(!format!("{:?}", provider.received()).contains(client.key.as_ref().unwrap()));
    }
}

#[tokio::test]
async fn a_providers_message_is_scrubbed_before_it_is_cut_to_256_characters() {
    let message = format!("{}{PROVIDER_KEY}{}", "é".repeat(240), "z".repeat(500));
    let provider =
        Provider::always(Script::json(400, json!({"error": {"message": message}}))).await;
    let (_app, client) = app_on(&provider, "openai").await;
    let error = ask(&client, json!({})).await.refused(400, "answered 400");
    assert_eq!(
        error["message"],
        format!(
            "provider `scripted` answered 400: {}[REDACTED]zzzzzz",
            "é".repeat(240)
        )
    );
}

#[tokio::test]
async fn a_named_secret_goes_to_its_provider_and_a_redirect_is_not_followed() {
    let elsewhere = Provider::always(right_answer(scripts::openai)).await;
    let provider =
        Provider::always(Script::json(307, json!({})).header("location", &elsewhere.url)).await;
    let config = provider
        .config("openai")
        .replace("openai_api_key", "vendor_key");
    let app = Launch::new(&config)
        .variable("secrets", r#"{"vendor_key": "made-up-vendor-key"}"#)
        .start()
        .await;
    let client = tenant_with_help(&app, "acme", json!({})).await;
    assert!(ask(&client, json!({})).await.text.contains("answered 307"));
    assert_eq!(
        provider.received()[0].headers["authorization"],
        "Bearer made-up-vendor-key"
    );
    assert_eq!(elsewhere.calls(), 0);
}
