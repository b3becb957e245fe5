//! The console and the help widget, in a real browser.

use serde_json::{Value, json};
use whorl_e2e::actor::{self, Block};
use whorl_e2e::app::isolated;
use whorl_e2e::{ADMIN_TOKEN, App, Client, Provider, installed, root};

use crate::cli::run;
use crate::support::*;

const MARKUP: &str = "<img src=x onerror=alert(1)>";
const ANSWER: &str = "A refund takes up to 10 business days to reach your account [S2]. Gift cards are refundable [S2]. \
                      Every refund comes with a free mug.";

/// Something for each view to show.
async fn furnish(app: &App) -> Client {
    let demo: Value =
        serde_json::from_str(&command(&app.admin, root(), "demo --json").await.1).unwrap();
    let client = app.client(demo["key"].as_str());
    app.admin
        .patch("/v1/admin/tenants/demo", json!({"traces": {"text": true}}))
        .await
        .ok();
    store(
        &client,
        "help",
        json!([{"id": MARKUP, "title": MARKUP, "text": MARKUP}]),
    )
    .await;
    let agent = json!({"instructions": "Help.", "tools": ["memory_search"], "namespace": "help", "guardrails": [{"kind": "pii"}]});
    client
        .post(
            "/v1/agents/run",
            actor::merged(
                &agent,
                json!({"input": format!("ann@example.com {MARKUP}")}),
            ),
        )
        .await
        .ok();
    for template in [
        "Answer in English.\nBe warm.".into(),
        format!("Answer in English.\nBe brisk. {MARKUP}"),
    ] {
        client
            .post("/v1/prompts/reply/versions", json!({"template": template}))
            .await
            .ok();
    }
    client
        .put("/v1/prompts/reply/labels/production", json!({"version": 1}))
        .await
        .ok();
    for wanted in ["refund", "mug", MARKUP] {
        let cases = [("time", "10 business days"), ("tone", wanted)]
            .map(|(id, text)| json!({"id": id, "input": "Hi", "expect": {"contains": text}}));
        let begun = client
            .post(
                "/v1/evals",
                json!({"suite": {"name": "support", "target": {"kind": "chat"}, "cases": cases}}),
            )
            .await
            .ok();
        while client
            .post(
                &format!("/v1/evals/{}/advance", begun["id"].as_str().unwrap()),
                json!({}),
            )
            .await
            .ok()["gate"]
            .is_null()
        {}
    }
    client
}

#[tokio::test]
#[cfg_attr(
    any(missing = "node", missing = "chromium"),
    ignore = "needs `tsx` and `chromium`"
)]
async fn the_console_and_the_help_widget_work_in_chromium() {
    let tsx = installed("tests/sdk/node_modules/.bin/tsx");
    let provider = Provider::start(|_, request| {
        let search = Block::Call {
            id: "call_1",
            name: "memory_search".into(),
            arguments: json!({"query": "gift cards"}),
        };
        let is_first_step =
            request.body["tools"].is_array() && request.body["messages"][2].is_null();
        actor::reply(
            request,
            &if is_first_step {
                vec![Block::Thinking("Look it up."), search]
            } else {
                vec![Block::Text(ANSWER.into())]
            },
        )
    })
    .await;
    let app = App::start(&provider.config("openai_compat")).await;
    let client = furnish(&app).await;
    let chromium = std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .map(|dir| dir.join("chromium"))
        .find(|it| it.exists());
    let target = json!({"url": app.url, "key": client.key, "admin": ADMIN_TOKEN, "executablePath": chromium, "markup": MARKUP});
    let (ok, printed) = run(isolated(tsx, &root().join("tests/sdk"))
        .args(["--test", "browser.test.ts"])
        .env("SUITE_TARGET", target.to_string()))
    .await;
    assert!(ok, "{printed}");
    assert!(
        app.client(None)
            .get("/console/")
            .await
            .header("content-security-policy")
            .unwrap()
            .starts_with("default-src 'none'")
    );
}
