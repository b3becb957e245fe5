//! The procedures of docs/operations.md.

use std::fs;

use serde_json::json;
use tempfile::TempDir;
use whorl_e2e::app::whorl;
use whorl_e2e::{App, Backend, Client, Launch, Provider, Stores, on_backends, root, scripts};

use crate::cli::run;
use crate::support::*;

/// A tenant that has documents and a prompt, and has spent 47 of its 4,000 tokens.
async fn in_use(app: &App) -> Client {
    let client = tenant_with_help(app, "acme", json!({"limits": {"daily_tokens": 4000}})).await;
    client
        .post("/v1/prompts/p/versions", json!({"template": "Be brief."}))
        .await
        .ok();
    ask(&client, json!({"max_tokens": 10})).await.ok();
    client
}

async fn assert_whole(client: &Client) {
    assert_eq!(
        ask(client, json!({"max_tokens": 4090}))
            .await
            .refused(429, "spent or reserved 47 tokens")["retryable"],
        false
    );
    assert_eq!(
        ask(client, json!({"max_tokens": 10, "prompt": "p"}))
            .await
            .ok()["status"],
        "supported"
    );
    assert_eq!(client.tokens_today().await, 94);
}

async fn provider() -> (Provider, String) {
    let provider = Provider::always(right_answer(scripts::openai)).await;
    let config = provider.config("openai_compat");
    (provider, config)
}

#[tokio::test]
async fn a_backup_of_a_running_app_is_a_state_directory() {
    let ((_provider, config), copy) = (provider().await, TempDir::new().unwrap());
    let app = App::start(&config).await;
    let client = in_use(&app).await;
    let back_up = async || {
        run(whorl(copy.path())
            .args(["state", "backup", ".spin", "--state-dir"])
            .arg(app.state_dir()))
        .await
    };
    assert!(back_up().await.0 && back_up().await.1.contains("exists"));
    let restored = Launch::new(&config).start_in(copy).await;
    assert_whole(&client.at(&restored.url)).await;
}

#[tokio::test]
#[cfg_attr(missing = "servers", ignore = "needs Redis and Postgres")]
async fn the_embedded_stores_move_to_postgres_and_redis() {
    let stores = Stores::start(Backend::Both).await;
    let (_provider, config) = provider().await;
    let old = App::start(&config).await;
    let client = in_use(&old).await;
    let exported = command(&client, root(), "export -n help").await.1;
    let dir = old.kill();
    fs::write(dir.path().join("help.jsonl"), exported).unwrap();

    let copy = async || {
        run(whorl(dir.path())
            .args(["state", "to-postgres"])
            .envs(stores.launch("").variables))
        .await
    };
    assert!(copy().await.1.contains("start Whorl on it once"));
    let new = stores.app(&config).await;
    new.admin.get("/healthz").await.ok();
    let (ok, printed) = copy().await;
    assert!(ok && copy().await.1.contains("already"), "{printed}");
    assert_eq!(
        command(
            &client.at(&new.url),
            dir.path(),
            "ingest -n help help.jsonl"
        )
        .await
        .0,
        0
    );
    assert_whole(&client.at(&new.url)).await;
    assert_eq!(
        column(
            &new.admin.get("/v1/admin/usage/events").await.ok()["data"],
            "id"
        )
        .as_array()
        .unwrap()
        .len(),
        2
    );
}

#[tokio::test]
async fn every_key_can_be_rotated() {
    let (provider, config) = provider().await;
    let app = App::start(&config).await;
    let old = in_use(&app).await;
    let made = app
        .admin
        .post("/v1/admin/tenants/acme/keys", json!({}))
        .await
        .ok();
    app.admin.delete(&key_route(&old)).await.ok();
    old.get("/v1/usage").await.refused(401, "not valid");

    let client = app.client(made["key"].as_str());
    store(
        &client,
        "hr",
        json!([{"id": "pay", "text": "Salaries rise in May.", "sensitive": true}]),
    )
    .await;
    let (browser, exported) = (
        token(&client, json!({"user": "ann", "namespaces": ["help"]})).await,
        command(&client, root(), "export -n hr").await.1,
    );
    client.delete("/v1/memory/hr").await.ok();
    let (old_admin, dir) = (app.admin.clone(), app.kill());
    fs::write(dir.path().join("hr.jsonl"), exported).unwrap();
    let rotated = ["admin_token", "data_key", "openai_api_key"]
        .iter()
        .fold(Launch::new(&config), |launch, name| {
            launch.variable(name, &format!("made-up-second-{name}-0123456789"))
        });
    let app = rotated.start_in(dir).await;

    let client = client.at(&app.url);
    assert_eq!(
        command(
            &client,
            app.state_dir().parent().unwrap(),
            "ingest -n hr hr.jsonl"
        )
        .await
        .0,
        0
    );
    assert_eq!(
        client
            .post("/v1/memory/hr/query", json!({"query": "salaries"}))
            .await
            .ok()["hits"][0]["sensitive"],
        true
    );
    assert_whole(&client).await;
    assert_eq!(
        provider.received().pop().unwrap().headers["authorization"],
        "Bearer made-up-second-openai_api_key-0123456789"
    );
    old_admin
        .at(&app.url)
        .get("/v1/admin/tenants")
        .await
        .refused(401, "not valid");
    ask(&browser.at(&app.url), json!({}))
        .await
        .refused(401, "not valid");
}

on_backends!([Embedded, Both]: a_release_serves_beside_a_later_one_for_as_long_as_that_allows);

async fn a_release_serves_beside_a_later_one_for_as_long_as_that_allows(stores: Stores) {
    let (_provider, config) = provider().await;
    let mut app = stores.app(&config).await;
    let client = in_use(&app).await;
    for (version, oldest_reader) in [(6, 5), (7, 6)] {
        let migration = format!(
            "ALTER TABLE usage ADD COLUMN later{version} TEXT; ALTER TABLE reservations ADD COLUMN later{version} TEXT;
             DELETE FROM tallies WHERE sheet = 'format'; INSERT INTO tallies VALUES ('format', 'oldest_reader', {oldest_reader});"
        );
        match &stores.postgres {
            Some(postgres) => drop(postgres.query(&format!(
                "{migration} INSERT INTO whorl_migrations VALUES ({version})"
            ))),
            None => app
                .database()
                .execute_batch(&format!("{migration} PRAGMA user_version = {version}"))
                .unwrap(),
        }
        app = stores.launch(&config).start_in(app.kill()).await;
        match oldest_reader {
            5 => assert_whole(&client.at(&app.url)).await,
            _ => drop(app.admin.get("/healthz").await.refused(503, "has format 7")),
        }
    }
}

#[tokio::test]
async fn the_manuals_translation_of_a_litellm_configuration_is_valid() {
    let (manual, dir) = (
        fs::read_to_string(root().join("docs/litellm.md")).unwrap(),
        TempDir::new().unwrap(),
    );
    fs::write(
        dir.path().join("whorl.toml"),
        manual
            .split("```toml\n")
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap(),
    )
    .unwrap();
    let keys = ["OPENAI", "ANTHROPIC"]
        .map(|vendor| (format!("SPIN_VARIABLE_{vendor}_API_KEY"), "made-up"));
    let (ok, printed) = run(whorl(dir.path()).arg("check").envs(keys)).await;
    assert!(
        ok && printed.contains("model backup: claude-sonnet-5-5"),
        "{printed}"
    );
}

/// `fixtures/stores/N` was written in format `N`, and never changes.
#[tokio::test]
async fn a_store_of_each_format_opens_whole() {
    for fixture in fs::read_dir(root().join("fixtures/stores"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let dir = TempDir::new().unwrap();
        fs::create_dir(dir.path().join(".spin")).unwrap();
        for file in ["sqlite_db.db", "sqlite_key_value.db"] {
            fs::copy(fixture.join(file), dir.path().join(".spin").join(file)).unwrap();
        }
        // What expires is to be read as on the day that it was written.
        let database = rusqlite::Connection::open(dir.path().join(".spin/sqlite_db.db")).unwrap();
        database
            .execute(
                "UPDATE records SET expires_at = NULL WHERE path GLOB 'demo/*' OR path GLOB '/audit/*'",
                [],
            )
            .unwrap();
        let app = Launch::new("[limits]\nmonthly_tokens = 1")
            .start_in(dir)
            .await;
        let client = app.client(Some(
            fs::read_to_string(fixture.join("made-up-key.txt"))
                .unwrap()
                .trim(),
        ));
        assert_eq!(
            ask(&client, json!({"query": "How long does a refund take?"}))
                .await
                .ok()["status"],
            "supported"
        );
        assert_eq!(
            client.get("/v1/memory/help/documents/sealed").await.ok()["text"],
            "The café code is 4711."
        );
        let rendered = client
            .post("/v1/prompts/greet/render", json!({"label": "production"}))
            .await
            .ok();
        assert_eq!(rendered["text"], "Be brief.");
        let usage = client.get("/v1/usage").await.ok();
        assert_eq!(
            [&usage["day"]["token_limit"], &usage["month"]["token_limit"]],
            [&json!(200_000), &json!(null)]
        );
        assert!(
            app.admin
                .get("/v1/admin/tenants/demo/keys")
                .await
                .ok()
                .to_string()
                .contains("4441720f1e5d94cd")
        );
        for trace in column(&client.get("/v1/traces").await.ok()["data"], "id")
            .as_array()
            .unwrap()
        {
            client
                .get(&format!("/v1/traces/{}", trace.as_str().unwrap()))
                .await
                .ok();
        }
        if !fixture.ends_with("1") {
            assert_eq!(
                client.get("/v1/runs/kept").await.ok()["output"][0]["document_id"],
                "refunds.md"
            );
        }

        if fixture.ends_with("4") {
            let query = json!({"query": "permits"});
            let hits = client.post("/v1/memory/files/query", query).await.ok()["hits"].take();
            assert_eq!(column(&hits, "page"), json!([1]));
        }

        if fixture.ends_with("5") {
            let tenant = app.admin.get("/v1/admin/tenants/demo").await.ok();
            let id = tenant["metadata"]["response"].as_str().unwrap();
            let response = client.get(&format!("/v1/responses/{id}")).await.ok();
            assert!(response["output"].to_string().contains("4711"));
            let log = app.admin.get("/v1/admin/audit").await.ok();
            assert_eq!(log["data"][1]["changes"][0]["to"], 1000);
        }

        // It is found while it has the terms of its own release, and has its headings afterwards.
        let first_hit = async || {
            let query = json!({"query": "refund", "filter": {"type": "document"}});
            client.post("/v1/memory/help/query", query).await.ok()["hits"][0].take()
        };
        assert_eq!(first_hit().await["document_id"], "refunds.md");
        assert_eq!(
            client.post("/v1/memory/help/reindex", json!({})).await.ok()["remaining"],
            0
        );
        assert_eq!(first_hit().await["headings"][0], "Refunds");
        let sealed = client
            .post("/v1/memory/help/query", json!({"query": "4711"}))
            .await
            .ok();
        assert_eq!(sealed["hits"][0]["document_id"], "sealed");

        // An eval of a bare model rests on no document.
        client
            .delete("/v1/memory/help/documents/brewing.md")
            .await
            .ok();
        let listed = client.get("/v1/evals").await.ok();
        let eval = client
            .get(&format!(
                "/v1/evals/{}",
                listed["data"][0]["id"].as_str().unwrap()
            ))
            .await
            .ok();
        assert_eq!(
            [&eval["suite"], &eval["cases"][0]["attempts"][0]["output"]],
            ["smoke", "Hello"]
        );
        let rows = app
            .admin
            .get("/v1/admin/usage/events?from=2026-01-01")
            .await
            .ok();
        assert_eq!(rows["data"][0]["usd"], "0.000054");
    }
}
