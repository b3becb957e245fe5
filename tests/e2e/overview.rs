//! What the operator sees and sets of all tenants at once.

use serde_json::json;
use whorl_e2e::{App, Stores, on_backends};

use crate::caps::{at_a_cent, spend, spendthrift};
use crate::support::column;

async fn each_tenant_is_listed_with_its_caps_and_their_latest_refusals(stores: Stores) {
    let provider = spendthrift(false).await;
    let app = stores.app(&at_a_cent(&provider)).await;
    let limits = json!({"limits": {"daily_usd": 0.05, "monthly_requests": 9}});
    let (full, idle) = (
        app.tenant("full", limits.clone()).await,
        app.tenant("idle", limits).await,
    );
    spend(&idle, 1, json!({})).await.ok();
    spend(&full, 5, json!({})).await.ok();
    let refused = spend(&full, 1, json!({})).await;
    refused.refused(429, "");

    let first = app.admin.get("/v1/admin/caps?limit=1").await.ok();
    let shown = &first["data"][0];
    assert_eq!(
        json!([
            shown["day"]["usd"],
            shown["day"]["usd_limit"],
            shown["month"]["requests"],
            first["next_cursor"]
        ]),
        json!(["0.05", "0.05", 1, "full"])
    );
    let refusal = &shown["refusals"][0];
    assert_eq!(
        json!([
            refusal["scope"],
            refusal["period"],
            refusal["unit"],
            refusal["trace_id"]
        ]),
        json!(["tenant", "day", "usd", refused.header("x-whorl-trace-id")])
    );
    let as_full = app.admin.with_header("x-whorl-tenant", "full");
    assert_eq!(as_full.get("/v1/usage").await.ok()["month"], shown["month"]);
    let second = app.admin.get("/v1/admin/caps?after=full").await.ok();
    assert_eq!(column(&second["data"], "refusals"), json!([[]]));

    let combined = app
        .admin
        .get("/v1/admin/usage?by=model&combined=true")
        .await
        .ok();
    assert_eq!(column(&combined["data"], "usd"), json!(["0.06"]));
    assert_eq!(combined["data"][0].get("tenant"), None);
    app.admin
        .get("/v1/admin/usage?by=user&combined=true")
        .await
        .refused(400, "cannot be by user");

    app.admin.delete("/v1/admin/tenants/full").await.ok();
    app.tenant("full", json!({})).await;
    let anew = app.admin.get("/v1/admin/caps").await.ok();
    assert_eq!(column(&anew["data"], "refusals"), json!([[], []]));
}

on_backends!([Embedded, Redis, Postgres]: each_tenant_is_listed_with_its_caps_and_their_latest_refusals);

#[tokio::test]
async fn a_limit_returns_to_the_configurations_and_a_new_tenant_replaces_none() {
    let config = "[limits]\ndaily_usd = 2.5\nmonthly_answers = 7\nrequests_per_minute = 600";
    let app = App::start(config).await;
    assert_eq!(
        app.admin.get("/v1/admin/defaults").await.ok()["limits"],
        json!({"daily_usd": "2.5", "monthly_answers": 7, "requests_per_minute": 600})
    );

    let path = "/v1/admin/tenants/acme";
    let own = json!({"limits": {"daily_usd": 9, "daily_tokens": 5}});
    let client = app.tenant("acme", own).await;
    app.admin
        .put(&format!("{path}?if_absent=true"), json!({}))
        .await
        .refused(409, "already");
    let inherit = json!({"limits": {"daily_usd": "default"}});
    assert_eq!(
        app.admin.patch(path, inherit).await.ok()["limits"],
        json!({"daily_tokens": 5})
    );
    assert_eq!(
        client.get("/v1/usage").await.ok()["day"]["usd_limit"],
        "2.5"
    );

    app.admin
        .patch(path, json!({"limits": {"requests_per_minute": 0}}))
        .await
        .refused(400, "expected a whole number from 1");
}
