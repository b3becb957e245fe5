//! Answers from documents through the vendors' own APIs, and through `whorl ask`.

use serde_json::json;
use tempfile::TempDir;
use whorl_e2e::app::whorl;
use whorl_e2e::{Provider, scripts};

use crate::caps::CHAT;
use crate::cli::run;
use crate::support::{app_on, token};

const DRAFT: &str = "Refunds take 30 days [S4]. Hats are free.";

#[tokio::test]
async fn a_call_that_names_a_namespace_keeps_its_system_prompt_and_refuses_what_it_cannot_honour() {
    let provider = Provider::always(scripts::saying(DRAFT)).await;
    let (_app, client) = app_on(&provider, "openai_compat").await;
    let messages = json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "How long do refunds take?"}]);
    let reply = client
        .post(
            CHAT,
            json!({"messages": messages, "namespace": "help", "whorl": {"policy": "strip"}}),
        )
        .await
        .ok();
    assert_eq!(
        (
            &reply["choices"][0]["message"]["content"],
            &reply["whorl"]["withheld"]
        ),
        (&json!("Refunds take 30 days. "), &json!(1))
    );
    assert!(
        provider.received()[0].body["messages"][0]
            .to_string()
            .contains("Be brief.")
    );

    let grounded = client.with_header("x-whorl-namespace", "help");
    grounded
        .post(
            CHAT,
            json!({"messages": messages, "tools": [{"type": "function"}]}),
        )
        .await
        .refused(400, "`tools`");
    let browser = token(
        &client,
        json!({"user": "ann", "allow": ["models", "generate"], "namespaces": ["other"]}),
    )
    .await;
    browser
        .post(CHAT, json!({"messages": messages, "namespace": "help"}))
        .await
        .refused(403, "`help`");
}

#[tokio::test]
async fn ask_prints_the_answer_then_each_verdict_and_the_sources() {
    let (provider, dir) = (
        Provider::always(scripts::saying(&format!("\u{1b}{DRAFT}"))).await,
        TempDir::new().unwrap(),
    );
    let (app, client) = app_on(&provider, "openai_compat").await;
    let (ok, printed) = run(whorl(dir.path()).args([
        "ask",
        "-n",
        "help",
        "refunds",
        "--url",
        &app.url,
        "--key",
        client.key.as_ref().unwrap(),
    ]))
    .await;
    let expected = "\n\nStatus: partly supported\n  supported    S1     Refunds take 30 days.\n  unsupported         Hats are free.\n\n\
                    Sources:\n  S1  refunds 0-43  Refunds  https://shop.example/refunds\n";
    assert_eq!((ok, printed), (true, format!("{DRAFT}{expected}")));
}
