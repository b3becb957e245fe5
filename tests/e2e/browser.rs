//! Browser tokens and CORS.

use http::Method;
use serde_json::json;
use whorl_e2e::{App, Launch, Stores, eventually, on_backends};

use crate::caps::{at_a_cent, day, spend, spendthrift};
use crate::support::{GENERATE, ask, column, store, tenant_with_help, token};

const SITE: &str = "https://app.example";

#[tokio::test]
async fn a_token_answers_from_its_namespaces_reads_its_own_traces_and_does_nothing_else() {
    let app = App::start("").await;
    let server = tenant_with_help(&app, "acme", json!({})).await;
    store(
        &server,
        "staff",
        json!([{"id": "pay", "text": "Refunds of salaries."}]),
    )
    .await;
    let ann = token(&server, json!({"user": "ann", "namespaces": ["help"]})).await;

    let own = ask(
        &ann.with_header("x-whorl-user", "bob"),
        json!({"user": "bob"}),
    )
    .await
    .ok()["trace_id"]
        .take();
    let others = ask(&server, json!({"user": "ann"})).await.ok()["trace_id"].take();
    assert_eq!(
        ann.get(&format!("/v1/traces/{}", own.as_str().unwrap()))
            .await
            .ok()["user"],
        "ann"
    );
    ann.get(&format!("/v1/traces/{}", others.as_str().unwrap()))
        .await
        .refused(404, "no trace");
    assert_eq!(
        column(&ann.get("/v1/traces").await.ok()["data"], "id"),
        json!([own])
    );
    assert_eq!(ann.get("/v1/traces?user=bob").await.ok()["data"], json!([]));

    ask(
        &ann,
        json!({"namespace": null, "namespaces": ["help", "staff"]}),
    )
    .await
    .refused(403, "`staff`");
    for path in [
        "/v1/tokens",
        "/v1/chat/completions",
        "/v1/memory/help/query",
        "/v1/memory/help/documents",
    ] {
        ann.post(path, json!({})).await.refused(403, "not allowed");
    }
    ann.delete("/v1/users/bob")
        .await
        .refused(403, "not allowed");
    ann.get("/v1/admin/tenants")
        .await
        .refused(403, "admin token");
}

#[tokio::test]
async fn a_token_is_always_capped_and_can_only_lower_its_tenants_cap_on_a_user() {
    let provider = spendthrift(false).await;
    let app = App::start(&at_a_cent(&provider)).await;
    let server = app.tenant("acme", json!({})).await;
    let mint = async |user, limits| {
        token(
            &server,
            json!({"user": user, "allow": ["models", "usage"], "limits": limits}),
        )
        .await
    };
    assert_eq!(
        day(&mint("ann", json!({})).await, "user").await["token_limit"],
        100_000
    );

    app.admin
        .patch(
            "/v1/admin/tenants/acme",
            json!({"user_limits": {"daily_usd": 0.05}}),
        )
        .await
        .ok();
    for (user, own, cents) in [("bob", 0.02, 2), ("cy", 9.0, 5)] {
        spend(
            &mint(user, json!({"daily_usd": own})).await,
            cents,
            json!({}),
        )
        .await
        .ok();
        let again = mint(user, json!({"daily_usd": own})).await;
        assert_eq!(
            spend(&again, 1, json!({"user": "someone else"}))
                .await
                .refused(429, "")["scope"],
            "user"
        );
    }
    let paced = mint("di", json!({"requests_per_minute": 1})).await;
    paced
        .get("/v1/usage?scope=tenant")
        .await
        .refused(403, "own end user");
    assert_eq!(
        paced
            .get("/v1/usage")
            .await
            .refused(429, "requests_per_minute")["scope"],
        "token"
    );
}

#[tokio::test]
async fn a_token_that_is_altered_expired_or_from_a_revoked_key_is_refused() {
    let app = App::start("").await;
    let server = app.tenant("acme", json!({})).await;
    let mint = async |user, seconds| {
        token(
            &server,
            json!({"user": user, "allow": ["traces"], "expires_in": seconds}),
        )
        .await
    };
    let (ann, bob) = (mint("ann", 900).await, mint("bob", 1).await);
    let part = |client: &whorl_e2e::Client, at| {
        client
            .key
            .as_ref()
            .unwrap()
            .split('.')
            .nth(at)
            .unwrap()
            .to_owned()
    };
    app.client(Some(&format!("{}.{}", part(&bob, 0), part(&ann, 1))))
        .get("/v1/traces")
        .await
        .refused(401, "not valid");
    let expired = eventually("it expires", async || {
        Some(bob.get("/v1/traces").await).filter(|it| it.status != 200)
    })
    .await;
    expired.refused(401, "expired");

    ann.get("/v1/traces").await.ok();
    let id = app.admin.get("/v1/admin/tenants/acme/keys").await.ok()["data"][0]["id"].take();
    app.admin
        .delete(&format!(
            "/v1/admin/tenants/acme/keys/{}",
            id.as_str().unwrap()
        ))
        .await
        .ok();
    ann.get("/v1/traces").await.refused(401, "not valid");
}

#[tokio::test]
async fn without_a_data_key_only_tokens_are_refused() {
    let app = Launch::new("").variable("data_key", "").start().await;
    let server = tenant_with_help(&app, "acme", json!({})).await;
    server
        .post("/v1/tokens", json!({"user": "ann", "namespaces": ["help"]}))
        .await
        .refused(503, "`data_key`");
    ask(&server, json!({})).await.ok();
}

async fn a_listed_origin_passes_a_preflight_without_a_key_and_can_read_a_401(stores: Stores) {
    let app = stores.app("").await;
    let server = tenant_with_help(
        &app,
        "acme",
        json!({"allowed_origins": ["https://App.example/"]}),
    )
    .await;
    let other = tenant_with_help(&app, "other", json!({})).await;
    let asked = "authorization,x-stainless-lang,anthropic-version";
    let preflight = async |origin, path| {
        let client = app
            .client(None)
            .with_header("origin", origin)
            .with_header("access-control-request-method", "POST");
        client
            .with_header("access-control-request-headers", asked)
            .send(Method::OPTIONS, path, "")
            .await
    };
    let allowed = |reply: whorl_e2e::Reply| {
        (
            reply.status,
            reply.header("access-control-allow-origin") == Some(SITE),
        )
    };

    assert_eq!(
        preflight(SITE, "/v1/messages")
            .await
            .header("access-control-allow-headers"),
        Some(asked)
    );
    assert_eq!(allowed(preflight(SITE, GENERATE).await), (204, true));
    assert_eq!(
        allowed(preflight(SITE, "/v1/admin/maintenance").await),
        (403, false)
    );
    let unlisted = preflight("https://app.example.evil", GENERATE).await;
    assert_eq!(
        (
            unlisted.status,
            unlisted.header("access-control-allow-origin")
        ),
        (403, None)
    );

    let claims = json!({"user": "ann", "namespaces": ["help"]});
    let (own_token, others_token) = (
        token(&server, claims.clone()).await,
        token(&other, claims).await,
    );
    for (client, expected) in [
        (app.client(Some("wrong")), (401, true)),
        (own_token, (200, true)),
        (other, (200, false)),
        (others_token, (403, false)),
    ] {
        assert_eq!(
            allowed(ask(&client.with_header("origin", SITE), json!({"stream": true})).await),
            expected
        );
    }
    app.admin
        .patch("/v1/admin/tenants/acme", json!({"allowed_origins": []}))
        .await
        .ok();
    assert_eq!(allowed(preflight(SITE, GENERATE).await), (403, false));
}

on_backends!([Embedded, Redis, Postgres, Both]: a_listed_origin_passes_a_preflight_without_a_key_and_can_read_a_401);
