//! The admin routes.

use serde_json::json;
use whorl_e2e::{App, Stores, on_backends};

use crate::support::{column, stored_bytes, tenant_with_help};

const ACME: &str = "/v1/admin/tenants/acme";

async fn put_replaces_the_settings_and_patch_merges_them(stores: Stores) {
    let app = stores.app("").await;
    let created = app
        .admin
        .put(
            ACME,
            json!({"limits": {"daily_tokens": 5, "monthly_tokens": 9}}),
        )
        .await
        .ok();
    let patched = app
        .admin
        .patch(
            ACME,
            json!({"disabled": true, "limits": {"daily_tokens": null}}),
        )
        .await
        .ok();
    assert_eq!(
        (&patched["limits"], &patched["disabled"]),
        (
            &json!({"daily_tokens": null, "monthly_tokens": 9}),
            &json!(true)
        )
    );
    assert_eq!(app.admin.get(ACME).await.ok(), patched);

    let replaced = app.admin.put(ACME, json!({})).await.ok();
    assert_eq!(
        replaced,
        json!({
            "id": "acme",
            "created_at": created["created_at"],
            "limits": null,
            "project_limits": {},
            "guardrails": null,
            "user_limits": null,
            "time_zone": null,
            "cache": {"exact": false, "semantic": false},
            "traces": {"text": false, "retention_days": null},
            "allowed_origins": [],
            "storage": null,
            "shared_namespaces": {},
            "disabled": false,
        })
    );
    app.admin
        .patch(ACME, json!({"limits": {"daily": 1}}))
        .await
        .refused(400, "unknown field `daily`");
    app.admin
        .patch("/v1/admin/tenants/nobody", json!({}))
        .await
        .refused(404, "no tenant `nobody`");
}

#[tokio::test]
async fn patching_one_limit_keeps_the_others_of_the_configuration() {
    let app = App::start("limits.daily_usd = 5").await;
    let client = app.tenant("acme", json!({})).await;
    let patched = app
        .admin
        .patch(ACME, json!({"limits": {"requests_per_minute": 60}}))
        .await
        .ok();
    assert_eq!(patched["limits"], json!({"requests_per_minute": 60}));
    assert_eq!(client.get("/v1/usage").await.ok()["day"]["usd_limit"], "5");
}

async fn lists_are_paged_by_cursor(stores: Stores) {
    let app = stores.app("").await;
    for id in ["c", "a", "b"] {
        app.tenant(id, json!({})).await;
    }
    let first = app.admin.get("/v1/admin/tenants?limit=2").await.ok();
    assert_eq!(
        (column(&first["data"], "id"), &first["next_cursor"]),
        (json!(["a", "b"]), &json!("b"))
    );
    let second = app
        .admin
        .get("/v1/admin/tenants?limit=2&after=b")
        .await
        .ok();
    assert_eq!(
        (column(&second["data"], "id"), &second["next_cursor"]),
        (json!(["c"]), &json!(null))
    );
    app.admin
        .get("/v1/admin/tenants?limit=many")
        .await
        .refused(400, "`limit`");
}

async fn a_key_is_shown_once_and_stored_as_a_hash(stores: Stores) {
    let app = stores.app("").await;
    app.admin.put(ACME, json!({})).await.ok();
    let created = app
        .admin
        .post(
            &format!("{ACME}/keys"),
            json!({"name": "server", "project": "web"}),
        )
        .await
        .ok();
    let key = created["key"].as_str().unwrap();
    let secret = key.rsplit('_').next().unwrap();

    app.client(None)
        .with_header("x-api-key", key)
        .get("/v1/usage")
        .await
        .ok();
    let listed = app.admin.get(&format!("{ACME}/keys")).await;
    assert_eq!(column(&listed.ok()["data"], "project"), json!(["web"]));
    assert!(
        !listed.text.contains(secret) && !(stored_bytes(&app) + &stores.dump()).contains(secret)
    );
    app.client(Some(&key.replace(secret, &"0".repeat(secret.len()))))
        .get("/v1/usage")
        .await
        .refused(401, "not valid");
}

#[tokio::test]
async fn a_revoked_or_expired_key_stops_working() {
    let app = App::start("").await;
    let client = app.tenant("acme", json!({})).await;
    client.get("/v1/usage").await.ok();
    let id = app.admin.get(&format!("{ACME}/keys")).await.ok()["data"][0]["id"].take();
    app.admin
        .delete(&format!("{ACME}/keys/{}", id.as_str().unwrap()))
        .await
        .ok();
    client.get("/v1/usage").await.refused(401, "not valid");

    for (expires_at, status) in [
        ("2020-01-01T00:00:00Z", 401),
        ("2999-01-01T00:00:00+02:00", 200),
    ] {
        let created = app
            .admin
            .post(&format!("{ACME}/keys"), json!({"expires_at": expires_at}))
            .await
            .ok();
        assert_eq!(
            app.client(created["key"].as_str())
                .get("/v1/usage")
                .await
                .status,
            status
        );
    }
}

#[tokio::test]
async fn a_disabled_tenants_key_stops_until_it_is_enabled_again() {
    let app = App::start("").await;
    let client = app.tenant("acme", json!({})).await;
    app.admin.patch(ACME, json!({"disabled": true})).await.ok();
    client.get("/v1/usage").await.refused(403, "disabled");
    app.admin.patch(ACME, json!({"disabled": false})).await.ok();
    client.get("/v1/usage").await.ok();
}

async fn a_new_tenant_with_a_deleted_ones_id_inherits_no_key_or_document(stores: Stores) {
    let app = stores.app("").await;
    let old = tenant_with_help(&app, "acme", json!({})).await;
    app.admin.delete(ACME).await.ok();
    app.admin.get(ACME).await.refused(404, "no tenant");
    let new = app.tenant("acme", json!({})).await;
    old.get("/v1/usage").await.refused(401, "not valid");
    new.get("/v1/memory/help/documents/refunds")
        .await
        .refused(404, "no namespace");
}

on_backends! {
    [Embedded, Redis, Postgres]:
    put_replaces_the_settings_and_patch_merges_them,
    lists_are_paged_by_cursor,
    a_key_is_shown_once_and_stored_as_a_hash,
    a_new_tenant_with_a_deleted_ones_id_inherits_no_key_or_document,
}
