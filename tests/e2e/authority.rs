//! Work in flight, when its key, its tenant or its end user changes under it.

use serde_json::{Value, json};
use whorl_e2e::actor::{self, Block};
use whorl_e2e::provider::Step;
use whorl_e2e::{App, Client, Provider, Script, Stores, on_backends, scripts};

use crate::caps::{at_a_cent, spend, spendthrift};
use crate::support::*;

const ACME: &str = "/v1/admin/tenants/acme";

/// Calls one tool at every step. Its first reply is held.
async fn calling(tool: &'static str, arguments: Value) -> Provider {
    Provider::start(move |number, request| {
        let script = actor::reply(
            request,
            &[Block::Call {
                id: "c",
                name: tool.into(),
                arguments: arguments.clone(),
            }],
        );
        if number == 0 {
            script.after(0, Step::Hold)
        } else {
            script
        }
    })
    .await
}

fn task(tool: &str) -> Value {
    json!({"instructions": "Help.", "input": "Go.", "tools": [tool], "namespace": "help", "max_steps": 100, "max_tokens": 50})
}

async fn an_agent_makes_no_further_call_once_its_authority_has_ended(stores: Stores) {
    let ends = [
        ("disable", 403, "TENANT_DISABLED"),
        ("revoke", 401, "INVALID_API_KEY"),
        ("lower", 429, "TENANT_BUDGET_EXCEEDED"),
        ("erase", 409, "ERASED"),
        ("replace", 401, "INVALID_API_KEY"),
    ];
    for (end, status, code) in ends {
        let model = calling("memory_search", json!({"query": "refunds"})).await;
        let app = stores.app(&model.config("openai_compat")).await;
        let client = tenant_with_help(&app, "acme", json!({})).await;
        let meanwhile = async {
            match end {
                "disable" => app.admin.patch(ACME, json!({"disabled": true})).await.ok(),
                "revoke" => app.admin.delete(&key_route(&client)).await.ok(),
                "lower" => app
                    .admin
                    .patch(ACME, json!({"limits": {"daily_tokens": 100}}))
                    .await
                    .ok(),
                "erase" => client.delete("/v1/users/ann").await.ok(),
                _ => {
                    app.admin.delete(ACME).await.ok();
                    app.admin.put(ACME, json!({})).await.ok()
                }
            };
        };
        let ann = client.with_header("x-whorl-user", "ann");
        let reply = interrupted(
            &model,
            1,
            ann.post("/v1/agents/run", task("memory_search")),
            meanwhile,
        )
        .await;
        assert_eq!(
            (reply.status, &reply.json()["error"]["code"], model.calls()),
            (status, &json!(code), 1),
            "{end}"
        );
    }
}

async fn nothing_is_written_back_for_an_erased_user_or_left_to_a_tenants_successor(stores: Stores) {
    for is_tenant_replaced in [false, true] {
        let model = calling("memory_store", json!({"text": "Ann keeps ferrets."})).await;
        let app = stores.app(&model.config("openai_compat")).await;
        let settings = json!({"traces": {"text": true}, "cache": {"exact": true}});
        let client = tenant_with_help(&app, "acme", settings.clone()).await;
        let meanwhile = async {
            if is_tenant_replaced {
                app.admin.delete(ACME).await.ok();
                tenant_with_help(&app, "acme", settings).await;
            } else {
                client.delete("/v1/users/ann").await.ok();
            }
        };
        let ann = client
            .with_header("x-whorl-user", "ann")
            .with_header("idempotency-key", "k");
        assert_ne!(
            interrupted(
                &model,
                1,
                ann.post("/v1/agents/run", task("memory_store")),
                meanwhile
            )
            .await
            .status,
            200
        );

        let acme = app.admin.with_header("x-whorl-tenant", "acme");
        let documents = acme.get("/v1/memory/help/documents").await.ok();
        assert_eq!(
            column(&documents["data"], "id"),
            json!(["refunds", "shipping"])
        );
        assert_eq!(acme.get("/v1/traces").await.ok()["data"], json!([]));
        assert!(!(stored_bytes(&app) + &stores.dump()).contains("ferrets"));
    }
}

async fn a_reply_that_ends_after_its_user_was_erased_is_kept_nowhere(stores: Stores) {
    let model = Provider::always(scripts::saying("Ann keeps ferrets.").after(0, Step::Hold)).await;
    let app = stores.app(&model.config("openai_compat")).await;
    let client = app
        .tenant(
            "acme",
            json!({"traces": {"text": true}, "cache": {"exact": true}}),
        )
        .await;
    let erase = async { drop(client.delete("/v1/users/ann").await.ok()) };
    interrupted(&model, 1, spend(&client, 9, json!({"user": "ann"})), erase)
        .await
        .ok();
    assert!(!(stored_bytes(&app) + &stores.dump()).contains("ferrets"));
    assert_eq!(client.get("/v1/traces").await.ok()["data"], json!([]));

    // The name is free again for what begins afterwards.
    spend(&client, 9, json!({"user": "ann"})).await.ok();
    assert_eq!(
        (
            model.calls(),
            column(&client.get("/v1/traces").await.ok()["data"], "user")
        ),
        (2, json!(["ann"]))
    );
}

/// An app whose embedding model holds its reply to any text with the word `slow`.
async fn with_slow_vectors(stores: &Stores) -> (Provider, App, Client) {
    let model = Provider::start(|_, request| {
        let script = actor::embeddings(request, |_| vec![1.0, 0.0]);
        if request.body.to_string().contains("slow") {
            script.after(0, Step::Hold)
        } else {
            script
        }
    })
    .await;
    let app = stores.app(&actor::config(&model)).await;
    let client = app.tenant("acme", json!({})).await;
    (model, app, client)
}

async fn a_store_that_waits_for_its_vectors_is_decided_again_when_it_commits(stores: Stores) {
    let send = async |client: &Client, document: Value| {
        client
            .post(
                "/v1/memory/notes/documents",
                json!({"documents": [document]}),
            )
            .await
    };
    let slow = json!({"id": "plan", "text": "A slow plan."});

    let (model, _app, client) = with_slow_vectors(&stores).await;
    let by_bob = async {
        drop(
            send(
                &client,
                json!({"id": "plan", "text": "Mine.", "user": "bob"}),
            )
            .await
            .ok(),
        )
    };
    let by_ann = client.with_header("x-whorl-user", "ann");
    interrupted(&model, 1, send(&by_ann, slow.clone()), by_bob)
        .await
        .refused(403, "another scope or end user");
    assert_eq!(
        client.get("/v1/memory/notes/documents/plan").await.ok()["text"],
        "Mine."
    );
    client.delete("/v1/memory/notes").await.ok();

    // One who may replace it keeps the restriction that came meanwhile, and pays once.
    let (model, _app, client) = with_slow_vectors(&stores).await;
    let restrict = async {
        drop(
            send(
                &client,
                json!({"id": "plan", "text": "Mine.", "user": "bob"}),
            )
            .await
            .ok(),
        )
    };
    interrupted(&model, 1, send(&client, slow.clone()), restrict)
        .await
        .ok();
    let stored = client.get("/v1/memory/notes/documents/plan").await.ok();
    assert_eq!(
        (&stored["text"], &stored["user"], model.calls()),
        (&slow["text"], &json!("bob"), 2)
    );
    client.delete("/v1/memory/notes").await.ok();

    let (model, app, client) = with_slow_vectors(&stores).await;
    let revoke = async { drop(app.admin.delete(&key_route(&client)).await.ok()) };
    interrupted(&model, 1, send(&client, slow), revoke)
        .await
        .refused(401, "revoked");

    let (model, _app, client) = with_slow_vectors(&stores).await;
    let erase = async { drop(client.delete("/v1/users/carl").await.ok()) };
    let carls = json!({"id": "plan", "text": "A slow plan.", "user": "carl"});
    interrupted(&model, 1, send(&client, carls), erase)
        .await
        .refused(409, "erased");
    assert_eq!(client.get("/v1/memory").await.ok()["data"], json!([]));
}

async fn a_new_cap_counts_the_calls_that_are_in_flight(stores: Stores) {
    let provider = spendthrift(true).await;
    let app = stores.app(&at_a_cent(&provider)).await;
    let client = app.tenant("acme", json!({})).await;
    let cap = async {
        app.admin
            .patch(ACME, json!({"limits": {"daily_usd": 1}}))
            .await
            .ok();
        spend(&client, 41, json!({}))
            .await
            .refused(429, "calls in flight");
    };
    interrupted(&provider, 1, spend(&client, 60, json!({})), cap)
        .await
        .ok();
    spend(&client, 40, json!({})).await.ok();
}

on_backends!([Embedded, Sqlite, Redis, Both]: a_new_cap_counts_the_calls_that_are_in_flight);

on_backends! {
    [Embedded, Both]:
    an_agent_makes_no_further_call_once_its_authority_has_ended,
    a_store_that_waits_for_its_vectors_is_decided_again_when_it_commits,
    nothing_is_written_back_for_an_erased_user_or_left_to_a_tenants_successor,
}

on_backends!([Embedded, Redis, Postgres]: a_reply_that_ends_after_its_user_was_erased_is_kept_nowhere);

#[tokio::test]
async fn neither_a_retry_nor_the_next_case_of_an_eval_runs_for_a_revoked_key() {
    let cases = json!([{"id": "a", "input": "A"}, {"id": "b", "input": "B"}]);
    let suite = json!({"name": "s", "target": {"kind": "chat"}, "expect": {"contains": "Yes"}, "cases": cases});
    let failing = Script::stream([scripts::overloaded()]);
    for (script, is_eval) in [(failing, false), (scripts::saying("Yes."), true)] {
        let model = Provider::always(script.after(0, Step::Hold)).await;
        let (app, client) = app_on(&model, "openai_compat").await;
        let run = client.post("/v1/evals", json!({"suite": suite})).await.ok();
        let request = async {
            if is_eval {
                client
                    .post(
                        &format!("/v1/evals/{}/advance", run["id"].as_str().unwrap()),
                        json!({}),
                    )
                    .await
            } else {
                spend(&client, 9, json!({})).await
            }
        };
        let revoke = async { drop(app.admin.delete(&key_route(&client)).await.ok()) };
        interrupted(&model, 1, request, revoke)
            .await
            .refused(401, "revoked");
        assert_eq!(model.calls(), 1);
    }
}

#[tokio::test]
async fn a_share_names_a_tenant_that_exists_and_ends_with_it() {
    let app = App::start("").await;
    let share = json!({"shared_namespaces": {"help": "library"}});
    app.admin
        .put(ACME, share.clone())
        .await
        .refused(400, "there is no tenant `library`");
    tenant_with_help(&app, "library", json!({})).await;
    let reader = app.tenant("acme", share).await;
    ask(&reader, json!({})).await.ok();

    app.admin.delete("/v1/admin/tenants/library").await.ok();
    assert_eq!(
        app.admin.get(ACME).await.ok()["shared_namespaces"],
        json!({})
    );
    tenant_with_help(&app, "library", json!({})).await;
    ask(&reader, json!({})).await.refused(404, "no namespace");
}
