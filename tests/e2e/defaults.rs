//! A tenant's limits over the operator's, and the admin token beside them.

use serde_json::json;
use whorl_e2e::App;

use crate::support::store;

const ACME: &str = "/v1/admin/tenants/acme";

#[tokio::test]
async fn a_limit_that_is_left_out_is_the_operators_and_only_null_lifts_it() {
    let app = App::start("[limits]\ndaily_tokens = 1000\n[memory]\nmax_documents = 1").await;
    let client = app.tenant("acme", json!({})).await;
    let cap = async || client.get("/v1/usage").await.ok()["day"]["token_limit"].take();
    for (settings, expected) in [
        (json!({"limits": {"requests_per_minute": 600}}), json!(1000)),
        (json!({"limits": {"daily_tokens": null}}), json!(null)),
        (json!({"limits": {}}), json!(1000)),
        (json!({"limits": {"daily_tokens": 5}}), json!(5)),
    ] {
        app.admin.put(ACME, settings.clone()).await.ok();
        assert_eq!(cap().await, expected, "PUT {settings}");
    }
    for (patch, expected) in [
        (json!({"limits": {"monthly_usd": 3}}), json!(5)),
        (json!({"limits": {"daily_tokens": null}}), json!(null)),
        (json!({"limits": {"requests_per_minute": 600}}), json!(null)),
        (json!({"limits": null}), json!(1000)),
    ] {
        app.admin.patch(ACME, patch.clone()).await.ok();
        assert_eq!(cap().await, expected, "PATCH {patch}");
    }

    let two = json!([{"id": "a", "text": "A"}, {"id": "b", "text": "B"}]);
    app.admin
        .put(ACME, json!({"storage": {"max_bytes": 1_000_000}}))
        .await
        .ok();
    assert_eq!(
        store(&client, "notes", two.clone()).await[1]["status"],
        "failed"
    );
    app.admin
        .patch(ACME, json!({"storage": {"max_documents": null}}))
        .await
        .ok();
    assert_eq!(store(&client, "notes", two).await[1]["status"], "created");
}

#[tokio::test]
async fn the_admin_neither_uses_up_a_tenants_rate_nor_is_held_by_it() {
    let app = App::start("").await;
    let client = app
        .tenant("acme", json!({"limits": {"requests_per_minute": 1}}))
        .await;
    let admin = app.admin.with_header("x-whorl-tenant", "acme");
    admin.get("/v1/usage").await.ok();
    client.get("/v1/usage").await.ok();
    client
        .get("/v1/usage")
        .await
        .refused(429, "requests_per_minute");
    admin.get("/v1/traces").await.ok();
}
