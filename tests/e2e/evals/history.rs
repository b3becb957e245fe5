//! Past runs: listing their suites, running one again, and why one has stopped.

use super::*;

const SUITE: &str = "name: greeting
target: { kind: chat }
cases:
  - { id: hello, input: Hi, expect: { contains: Hello } }
";

#[tokio::test]
async fn a_suite_in_yaml_is_run_again_on_another_model_as_a_comparison() {
    let provider = acting().await;
    let (_app, client) = app_for(&provider, json!({})).await;
    let first = client.post("/v1/evals", json!({"suite": SUITE})).await.ok();
    let path = format!("/v1/evals/{}/order", first["id"].as_str().unwrap());
    let order = client.get(&path).await.ok();
    assert_eq!(order["suite"]["cases"][0]["input"], "Hi");

    let other = merged(&order, json!({"model": "messages", "promotes": false}));
    let second = client.post("/v1/evals", other).await.ok();
    assert_eq!(
        json!([first["promotes"], second["promotes"], second["model"]]),
        json!([true, false, "messages"])
    );

    let renamed = SUITE.replace("greeting", "tone");
    client
        .post("/v1/evals", json!({"suite": renamed}))
        .await
        .ok();
    let page = client.get("/v1/suites?limit=1").await.ok();
    let listed = &page["data"][0];
    assert_eq!(
        json!([listed["id"], listed["runs"], page["next_cursor"]]),
        json!(["greeting", 2, "greeting"])
    );
    let rest = client.get("/v1/suites?after=greeting").await.ok();
    assert_eq!(column(&rest["data"], "id"), json!(["tone"]));
}

#[tokio::test]
async fn a_run_says_why_it_has_stopped_until_it_goes_on() {
    let provider = acting().await;
    let (app, client) = app_for(&provider, json!({"limits": {"daily_tokens": 0}})).await;
    let begun = client.post("/v1/evals", json!({"suite": SUITE})).await.ok();
    let path = format!("/v1/evals/{}", begun["id"].as_str().unwrap());
    let advance = async || client.post(&format!("{path}/advance"), json!({})).await;

    let refusal = advance().await.refused(429, "");
    assert_eq!(client.get(&path).await.ok()["stopped"], refusal["message"]);

    let lifted = json!({"limits": {"daily_tokens": null}});
    app.admin.patch("/v1/admin/tenants/acme", lifted).await.ok();
    let ended = advance().await.ok();
    assert_eq!(
        json!([ended["stopped"], ended["gate"]["passed"]]),
        json!([null, true])
    );
}
