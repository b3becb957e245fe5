//! Listing, searching, expiring and erasing traces.

use serde_json::{Value, json};
use whorl_e2e::{App, Client, Provider, Script, Stores, on_backends, scripts};

use crate::caps::spend;
use crate::support::{app_on, ask, column, right_answer, stored_bytes, tenant_with_help};

async fn found(client: &Client, query: &str) -> Value {
    column(
        &client.get(&format!("/v1/traces?{query}")).await.ok()["data"],
        "user",
    )
}

async fn traces_are_searched_newest_first_and_erased_with_their_user(stores: Stores) {
    let app = stores.app("").await;
    let client = tenant_with_help(&app, "acme", json!({"traces": {"text": true}})).await;
    let first = ask(
        &client,
        json!({"user": "ann", "query": "Refunds for Quetzal?"}),
    )
    .await
    .ok()["trace_id"]
        .take();
    ask(&client, json!({"user": "bob", "namespace": "none"}))
        .await
        .refused(404, "namespace");
    ask(&client, json!({"user": "cy", "stream": true}))
        .await
        .events();

    let page = client.get("/v1/traces?limit=2").await.ok();
    assert_eq!(column(&page["data"], "user"), json!(["cy", "bob"]));
    assert_eq!(
        found(
            &client,
            &format!("after={}", page["next_cursor"].as_str().unwrap())
        )
        .await,
        json!(["ann"])
    );
    for (query, users) in [
        ("user=ann", json!(["ann"])),
        ("failed=true", json!(["bob"])),
        ("model=extractive&route=/v1/generate", json!(["cy", "ann"])),
        ("q=quetzal", json!(["ann"])),
        ("q=+quetzal+", json!(["ann"])),
        (&format!("q={}+", first.as_str().unwrap()), json!(["ann"])),
        (&format!("q={}&user=cy", first.as_str().unwrap()), json!([])),
        ("q=30+days&user=cy", json!(["cy"])),
        ("to=2020-01-01T00:00:00Z", json!([])),
        (
            "from=2020-01-01T00:00:00Z&min_duration_ms=0",
            json!(["cy", "bob", "ann"]),
        ),
    ] {
        assert_eq!(found(&client, query).await, users, "{query}");
    }

    let path = format!("/v1/traces/{}", first.as_str().unwrap());
    assert!(
        client.get(&path).await.ok()["text"]["request"]
            .as_str()
            .unwrap()
            .contains("Quetzal")
    );
    client.delete("/v1/users/ann").await.ok();
    client.get(&path).await.refused(404, "no trace");
    assert_eq!(found(&client, "").await, json!(["cy", "bob"]));
    assert!(!stores.dump().contains("Quetzal"));
    client
        .delete("/v1/memory/help/documents/refunds")
        .await
        .ok();
    assert_eq!(found(&client, "q=30+days").await, json!([]));
}

on_backends!([Embedded, Redis, Postgres]: traces_are_searched_newest_first_and_erased_with_their_user);

#[tokio::test]
async fn no_text_is_stored_by_default_even_where_an_error_quotes_it() {
    let quoting = Script::json(400, json!({"error": {"message": "cannot read Quetzal"}}));
    let provider = Provider::in_turn([
        Script::stream(scripts::openai(&["Quetzal"], (1, 1))),
        quoting,
    ])
    .await;
    let (app, client) = app_on(&provider, "openai_compat").await;
    for status in [200, 400] {
        assert_eq!(
            spend(
                &client,
                9,
                json!({"messages": [{"role": "user", "content": "Quetzal"}]})
            )
            .await
            .status,
            status
        );
    }
    assert_eq!(found(&client, "").await, json!([null, null]));
    assert!(!stored_bytes(&app).contains("Quetzal"));
}

#[tokio::test]
async fn a_trace_is_gone_after_its_tenants_retention() {
    let app = App::start("trace_retention_days = 9").await;
    let tenants = [
        ("usual", json!({})),
        ("brief", json!({"traces": {"retention_days": 2}})),
    ];
    let clients = futures::future::join_all(
        tenants.map(|(id, settings)| tenant_with_help(&app, id, settings)),
    )
    .await;
    for client in &clients {
        ask(client, json!({})).await.ok();
    }
    let database = app.database();
    database
        .execute(
            "UPDATE records SET expires_at = expires_at - 3 * 86400000",
            [],
        )
        .unwrap();
    assert_eq!(
        [found(&clients[0], "").await, found(&clients[1], "").await],
        [json!([null]), json!([])]
    );
    app.admin
        .post("/v1/admin/maintenance", json!({}))
        .await
        .ok();
    let left = database.query_row(
        "SELECT count(*) FROM records WHERE path LIKE '%/traces/%'",
        [],
        |row| row.get(0),
    );
    assert_eq!(left, Ok(1));
}

#[tokio::test]
async fn a_traceparent_reaches_the_provider_the_trace_and_the_log() {
    const PARENT: &str = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
    let provider = Provider::always(right_answer(scripts::openai)).await;
    let app = App::start(&format!(
        "log_level = \"debug\"\n{}",
        provider.config("openai_compat")
    ))
    .await;
    let client = app.tenant("acme", json!({})).await;
    for parent in [PARENT, "00-not-a-parent"] {
        spend(&client.with_header("traceparent", parent), 9, json!({}))
            .await
            .ok();
    }
    let sent: Vec<_> = provider
        .received()
        .iter()
        .map(|it| it.headers.get("traceparent").cloned())
        .collect();
    assert_eq!(sent, [Some(PARENT.parse().unwrap()), None]);
    assert_eq!(
        column(&client.get("/v1/traces").await.ok()["data"], "traceparent"),
        json!([null, PARENT])
    );
    let is_logged = || {
        app.log()
            .lines()
            .filter_map(|line| line.parse::<Value>().ok())
            .any(|line| line["traceparent"] == PARENT)
    };
    whorl_e2e::eventually("it is logged", async || is_logged().then_some(())).await;
}

async fn every_trace_id_of_a_tenant_resolves(stores: Stores) {
    let app = stores.app("").await;
    let client = tenant_with_help(&app, "acme", json!({})).await;
    let keys = "/v1/admin/tenants/acme/keys";
    let slow = app
        .admin
        .post(keys, json!({"limits": {"requests_per_minute": 1}}))
        .await;
    let slow = app.client(slow.ok()["key"].as_str());

    for (reply, status) in [
        (slow.get("/v1/models").await, 200),
        (ask(&slow, json!({})).await, 429),
        (client.get("/v1/nowhere").await, 404),
        (client.get("/v1/memory/help/documents/none").await, 404),
        (client.delete("/v1/generate").await, 405),
        (client.post("/v1/generate", json!([])).await, 400),
        (client.get("/v1/admin/tenants").await, 403),
    ] {
        assert_eq!(reply.status, status);
        let path = format!("/v1/traces/{}", reply.header("x-whorl-trace-id").unwrap());
        let is_there = async || Some(client.get(&path).await).filter(|it| it.status == 200);
        let trace = whorl_e2e::eventually(&reply.text, is_there).await.ok();
        assert_eq!(trace["error"]["code"], reply.json()["error"]["code"]);
    }
}

on_backends!([Embedded, Redis, Postgres]: every_trace_id_of_a_tenant_resolves);

#[tokio::test]
async fn a_flood_of_refused_calls_leaves_a_bounded_number_of_traces() {
    let app = App::start("").await;
    let client = app
        .tenant("acme", json!({"limits": {"requests_per_minute": 1}}))
        .await;
    let began = std::time::Instant::now();
    for _ in 0..300 {
        ask(&client, json!({})).await;
    }
    let operator = app.admin.with_header("x-whorl-tenant", "acme");
    let kept = found(&operator, "limit=1000")
        .await
        .as_array()
        .unwrap()
        .len();
    let allowed = 101.0 + began.elapsed().as_secs_f64() * 100.0 / 60.0;
    assert!((100.0..=allowed).contains(&(kept as f64)), "{kept}");
}
