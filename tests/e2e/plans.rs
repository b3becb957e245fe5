//! What a tenant's plan allows: models, tokens a minute, requests and answers.

use futures::future::join_all;
use serde_json::{Value, json};
use whorl_e2e::provider::Step;
use whorl_e2e::{App, Client, Provider, Script, Stores, actor, on_backends};

use crate::gateway::{acting, app_for, say};
use crate::support::*;

on_backends!([Embedded, Sqlite, Redis, Postgres]:
    calls_at_once_cannot_pass_a_quota_and_a_failed_answer_is_given_back,
);
on_backends!([Embedded, Redis, Postgres]:
    tokens_a_minute_are_drawn_before_a_call_and_corrected_after_it,
    usage_is_told_by_key_and_route_with_requests_apart_from_attempts,
);

async fn key(app: &App, settings: Value) -> Client {
    let made = app
        .admin
        .post("/v1/admin/tenants/acme/keys", settings)
        .await;
    app.client(made.ok()["key"].as_str())
}

async fn listed(client: &Client) -> Value {
    column(&client.get("/v1/models").await.ok()["data"], "id")
}

fn suite(model: &str) -> Value {
    let case = json!({"id": "a", "input": "Hi", "expect": {"contains": "Hello"}});
    json!({"suite": {"name": "s", "target": {"kind": "chat", "model": model}, "cases": [case]}})
}

#[tokio::test]
async fn a_model_outside_the_plan_cannot_be_reached_by_any_route() {
    let provider = acting().await;
    let config = format!("aliases.best = 'messages'\n{}", actor::config(&provider));
    let app = App::start(&config).await;
    let client = tenant_with_help(&app, "acme", json!({"models": ["chat", "responses"]})).await;
    assert_eq!(listed(&client).await, json!(["chat", "responses"]));
    assert_eq!(client.get("/v1/models/messages").await.status, 404);

    let before = provider.calls();
    for model in ["messages", "best"] {
        let messages = history(&["Hi"]);
        let step = json!({"id": "a", "kind": "ai", "instructions": "Help.", "input": "Hi", "model": model});
        for (route, body) in [
            (
                "chat/completions",
                json!({"model": model, "messages": messages}),
            ),
            ("responses", json!({"model": model, "input": "Hi"})),
            (
                "messages/count_tokens",
                json!({"model": model, "messages": messages}),
            ),
            ("embeddings", json!({"model": model, "input": "Hi"})),
            (
                "rerank",
                json!({"model": model, "query": "a", "documents": ["b"]}),
            ),
            (
                "generate",
                question(json!({"model": model, "strategy": "keyword"})),
            ),
            (
                "agents/run",
                json!({"model": model, "instructions": "Help.", "input": "Hi"}),
            ),
            ("workflows/run", json!({"workflow": {"steps": [step]}})),
            ("evals", suite(model)),
        ] {
            let reply = client.post(&format!("/v1/{route}"), body).await;
            assert_eq!(reply.status, 403, "{route}: {}", reply.text);
        }
    }
    assert_eq!(provider.calls(), before);
}

#[tokio::test]
async fn a_key_narrows_its_tenants_models_for_its_tokens_too_and_a_change_holds_at_once() {
    let (app, _) = app_for(&acting().await, json!({"models": ["chat", "responses"]})).await;
    let narrow = key(&app, json!({"models": ["responses", "messages"]})).await;
    let browser = token(
        &narrow,
        json!({"user": "ann", "namespaces": [], "allow": ["models"]}),
    )
    .await;
    for client in [&narrow, &browser] {
        assert_eq!(listed(client).await, json!(["responses"]));
        say(client, "chat", "Hi", json!({"model": "responses"}))
            .await
            .ok();
        say(client, "chat", "Hi", json!({}))
            .await
            .refused(403, "chat");
    }

    let tenant = "/v1/admin/tenants/acme";
    app.admin
        .patch(tenant, json!({"models": ["gpt"]}))
        .await
        .refused(400, "gpt");
    app.admin.patch(tenant, json!({"models": []})).await.ok();
    assert_eq!(listed(&narrow).await, json!([]));
}

#[tokio::test]
async fn a_fallback_outside_the_plan_is_passed_over() {
    let provider = Provider::start(|_, request| match request.path.as_str() {
        "/v1/chat/completions" => Script::json(503, json!({})).header("retry-after", "0"),
        _ => actor::act(request),
    })
    .await;
    let config = actor::config(&provider).replace(
        "[models.chat]",
        "[models.chat]\nfallbacks = ['messages', 'responses']",
    );
    let app = App::start(&config).await;
    let client = app
        .tenant("acme", json!({"models": ["chat", "responses"]}))
        .await;
    let reply = say(&client, "chat", "Hi", json!({})).await;
    assert_eq!(reply.header("x-whorl-model"), Some("responses"));
}

async fn calls_at_once_cannot_pass_a_quota_and_a_failed_answer_is_given_back(stores: Stores) {
    let provider = acting().await;
    let app = stores.app(&provider.config("openai_compat")).await;
    let plan = json!({"limits": {"monthly_answers": 3}, "user_limits": {"daily_answers": 1}});
    let client = tenant_with_help(&app, "acme", plan).await;
    ask(&client, json!({"query": "Do refunds say 400?"}))
        .await
        .refused(400, "scripted");

    ask(&client, json!({"user": "ann"})).await.ok();
    let error = ask(&client, json!({"user": "ann"}))
        .await
        .refused(429, "answers");
    assert_eq!(
        [&error["scope"], &error["period"], &error["unit"]],
        ["user", "day", "answers"]
    );

    let racing = join_all((0..8).map(|_| ask(&client, json!({})))).await;
    assert_eq!(racing.iter().filter(|it| it.status == 200).count(), 2);
    let month = client.get("/v1/usage").await.ok()["month"].take();
    assert_eq!([&month["answers"], &month["answer_limit"]], [3, 3]);
    say(&client, "chat", "Hi", json!({})).await.ok();

    let metered = app
        .tenant("metered", json!({"limits": {"daily_requests": 2}}))
        .await;
    let before = provider.calls();
    let racing = join_all((0..8).map(|_| say(&metered, "chat", "Hi", json!({})))).await;
    assert_eq!(racing.iter().filter(|it| it.status == 429).count(), 6);
    assert_eq!(provider.calls() - before, 2);
    metered.get("/v1/usage").await.ok();
}

async fn tokens_a_minute_are_drawn_before_a_call_and_corrected_after_it(stores: Stores) {
    let provider = crate::caps::spendthrift(false).await;
    let app = stores.app(&provider.config("openai_compat")).await;
    let client = app
        .tenant("acme", json!({"limits": {"tokens_per_minute": 4000}}))
        .await;
    let spend = async |client, tokens: u32| {
        say(
            client,
            "chat",
            "Hi",
            json!({"max_tokens": tokens, "stream": true}),
        )
        .await
    };

    let never = spend(&client, 4050).await;
    never.refused(429, "tokens");
    assert_eq!(never.header("x-should-retry"), Some("false"));

    assert_eq!(spend(&client, 3900).await.status, 200);
    let later = spend(&client, 3900).await;
    assert_eq!(later.refused(429, "tokens")["code"], "RATE_LIMIT_EXCEEDED");
    assert!(later.header("retry-after").is_some());
    assert_eq!(provider.calls(), 1);

    let frugal = stores.app(&acting().await.config("openai_compat")).await;
    frugal
        .admin
        .put("/v1/admin/tenants/acme", json!({}))
        .await
        .ok();
    let limited = key(&frugal, json!({"limits": {"tokens_per_minute": 4000}})).await;
    for _ in 0..3 {
        assert_eq!(spend(&limited, 3000).await.status, 200);
    }
}

async fn usage_is_told_by_key_and_route_with_requests_apart_from_attempts(stores: Stores) {
    let provider = Provider::start(|number, request| match number {
        0 => Script::stream([whorl_e2e::scripts::openai_chunk(
            json!({"role": "assistant"}),
            None,
        )]),
        _ => actor::act(request),
    })
    .await;
    let app = stores.app(&provider.config("openai_compat")).await;
    let first = tenant_with_help(
        &app,
        "acme",
        json!({"metadata": {"plan": "pro", "seats": [5]}}),
    )
    .await;
    let second = key(&app, json!({})).await;
    say(&first, "chat", "Hi", json!({"stream": true}))
        .await
        .events();
    ask(&second, json!({})).await.ok();
    let dir = tempfile::TempDir::new().unwrap();
    std::fs::write(
        dir.path().join("s.yaml"),
        suite("small")["suite"].to_string(),
    )
    .unwrap();
    let (code, printed) = command(&second, dir.path(), "eval run s.yaml").await;
    assert_eq!(code, 0, "{printed}");

    let report = async |by: &str| {
        app.admin
            .get(&format!("/v1/admin/usage?by={by}"))
            .await
            .ok()["data"]
            .take()
    };
    let by_route = report("route,eval").await;
    let line = |it: &Value| json!([it["eval"], it["requests"], it["calls"]]);
    let of = |route: &str| {
        line(
            by_route
                .as_array()
                .unwrap()
                .iter()
                .find(|it| it["route"].as_str().unwrap().starts_with(route))
                .unwrap(),
        )
    };
    assert_eq!(of("/v1/chat/completions"), json!([false, 1, 2]));
    assert_eq!(of("/v1/generate"), json!([false, 1, 1]));
    assert_eq!(of("/v1/evals"), json!([true, 1, 1]));
    assert_eq!(column(&report("key").await, "calls"), json!([2, 2]));

    let tenant = app.admin.get("/v1/admin/tenants/acme").await.ok();
    assert_eq!(tenant["metadata"], json!({"plan": "pro", "seats": [5]}));
}

#[tokio::test]
async fn short_calls_that_name_no_limit_run_side_by_side_under_tokens_a_minute() {
    let held = Provider::start(|_, request| actor::act(request).after(0, Step::Hold)).await;
    let (_app, client) = app_for(&held, json!({"limits": {"tokens_per_minute": 12_000}})).await;
    let calls = join_all((0..10).map(|_| say(&client, "chat", "Hi", json!({"max_tokens": null}))));
    for reply in interrupted(&held, 10, calls, async {}).await {
        reply.ok();
    }
}

#[tokio::test]
async fn a_run_that_one_key_may_not_resume_is_still_there_for_another() {
    let (app, client) = app_for(&acting().await, json!({})).await;
    let weather = json!({"name": "weather", "parameters": {"type": "object"}});
    let task = json!({"instructions": "Help.", "input": "Hi", "tools": [weather]});
    let paused = client.post("/v1/agents/run", task).await.ok();
    let resume = format!("/v1/runs/{}/resume", paused["run_id"].as_str().unwrap());
    let results = ["call_1", "call_2"].map(|id| json!({"id": id, "output": "sunny"}));

    let narrow = key(&app, json!({"models": ["messages"]})).await;
    narrow
        .post(&resume, json!({"results": results}))
        .await
        .refused(403, "`chat`");
    let resumed = client.post(&resume, json!({"results": results})).await;
    assert_eq!(resumed.ok()["answer"], "Sunny in both.");
}
