//! The log of what the admin token has changed.

use serde_json::json;
use whorl_e2e::{App, Stores, on_backends};

use crate::support::*;

on_backends!([Embedded, Redis, Postgres]: each_change_is_kept_beyond_its_tenant_without_a_secret);

async fn each_change_is_kept_beyond_its_tenant_without_a_secret(stores: Stores) {
    const TENANT: &str = "/v1/admin/tenants/acme";
    let app = stores.app("").await;
    let client = tenant_with_help(&app, "acme", json!({"limits": {"daily_tokens": 5}})).await;
    app.tenant("other", json!({})).await;

    let named = app.admin.with_header("x-whorl-actor", "billing job");
    named
        .patch(TENANT, json!({"limits": {"daily_tokens": 9}}))
        .await
        .ok();
    named
        .patch(TENANT, json!({"limits": 7}))
        .await
        .refused(400, "");
    assert_eq!(client.get("/v1/admin/audit").await.status, 403);
    let acting = app.admin.with_header("x-whorl-tenant", "acme");
    ask(&acting, json!({})).await.ok();
    acting.delete("/v1/users/quetzal").await.ok();
    app.admin.delete(&key_route(&client)).await.ok();
    app.admin.delete(TENANT).await.ok();

    let log = app.admin.get("/v1/admin/audit?tenant=acme").await;
    let entries = &log.ok()["data"];
    assert_eq!(
        column(entries, "action"),
        json!([
            "DELETE /v1/admin/tenants/{tenant}",
            "DELETE /v1/admin/tenants/{tenant}/keys/{id}",
            "DELETE /v1/users/{id}",
            "PATCH /v1/admin/tenants/{tenant}",
            "POST /v1/admin/tenants/{tenant}/keys",
            "PUT /v1/admin/tenants/{tenant}",
        ])
    );
    assert_eq!(entries[3]["actor"], "billing job");
    assert_eq!(
        entries[3]["changes"],
        json!([{"field": "limits.daily_tokens", "from": 5, "to": 9}])
    );
    assert!(!log.text.contains(client.key.as_ref().unwrap()) && !log.text.contains("quetzal"));

    let page = app.admin.get("/v1/admin/audit?limit=5").await.ok();
    let rest = format!(
        "/v1/admin/audit?after={}",
        page["next_cursor"].as_str().unwrap()
    );
    assert_eq!(
        column(&app.admin.get(&rest).await.ok()["data"], "tenant"),
        json!(["other", "acme", "acme"])
    );
}

#[tokio::test]
async fn the_command_sets_a_plan_and_prints_what_it_has_changed() {
    let (app, dir) = (App::start("").await, tempfile::TempDir::new().unwrap());
    let whorl = async |line| command(&app.admin, dir.path(), line).await;
    assert_eq!(whorl("tenant set acme --monthly-answers 5").await.0, 0);
    assert_eq!(
        whorl("tenant set acme --monthly-answers 9 --metadata plan=pro")
            .await
            .0,
        0
    );
    assert_ne!(whorl("tenant set acme --each-user --models all").await.0, 0);

    let (_, printed) = whorl("tenant audit acme").await;
    for line in [
        "PATCH /v1/admin/tenants/acme",
        "limits.monthly_answers: 5 -> 9",
        "metadata.plan: unset -> \"pro\"",
    ] {
        assert!(printed.contains(line), "{printed}");
    }
}
