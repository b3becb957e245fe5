//! After a crash, a restore, or a start with the wrong `data_key`.

use serde_json::{Value, json};
use tempfile::TempDir;
use whorl_e2e::app::whorl;
use whorl_e2e::provider::Step;
use whorl_e2e::{App, Backend, Launch, Provider, Script, Stores, eventually, on_backends, scripts};

use crate::caps::{CHAT, at_a_cent, chat, day, spend, spendthrift};
use crate::cli::run;
use crate::support::*;

async fn events(app: &App, after: &str) -> Vec<Value> {
    app.admin
        .get(&format!("/v1/admin/usage/events?after={after}"))
        .await
        .ok()["data"]
        .as_array()
        .unwrap()
        .clone()
}

async fn a_reservation_past_its_deadline_becomes_an_estimated_row(stores: Stores) {
    // It never falls silent, so only the crash ends the call.
    let mut script = Script::stream(scripts::openai(&["word "; 40], (10, 40)));
    let pause = Step::Pause(std::time::Duration::from_millis(200));
    script.steps = script
        .steps
        .into_iter()
        .flat_map(|step| [step, pause.clone()])
        .collect();
    let provider = Provider::always(script).await;
    let config = format!("timeout_seconds = 1\n{}", at_a_cent(&provider));
    let app = stores.app(&config).await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_usd": 1}}))
        .await;
    let _open = client
        .open(
            http::Method::POST,
            CHAT,
            chat(60, json!({"stream": true})).to_string(),
        )
        .await;

    let app = stores.launch(&config).start_in(app.kill()).await;
    let client = client.at(&app.url);
    let row = eventually("the call is charged", async || events(&app, "").await.pop()).await;
    assert_eq!(
        [&row["outcome"], &row["estimated"], &row["usd"]],
        [&json!("lost"), &json!(true), &json!("0.6")]
    );
    let spent = day(&client, "tenant").await;
    assert_eq!([&spent["usd"], &spent["unsettled"]["usd"]], ["0.6", "0"]);
    assert_eq!(
        spend(&client, 41, json!({})).await.refused(429, "$0.6")["retryable"],
        false
    );
    assert_eq!(events(&app, "").await.len(), 1);
}

on_backends!([Embedded, Sqlite, Redis, Both]: a_reservation_past_its_deadline_becomes_an_estimated_row);

#[tokio::test]
async fn a_backup_under_load_holds_only_what_its_rows_do_and_gives_no_id_out_again() {
    let (provider, copy) = (spendthrift(true).await, TempDir::new().unwrap());
    let config = at_a_cent(&provider);
    let app = App::start(&config).await;
    let client = app
        .tenant(
            "acme",
            json!({"limits": {"daily_usd": 1}, "user_limits": {"monthly_usd": 1}}),
        )
        .await;
    let client = client.with_header("x-whorl-user", "ann");
    let back_up = async {
        // As if further calls had been reserved between the copies of the two files.
        let counters =
            rusqlite::Connection::open(app.state_dir().join("sqlite_key_value.db")).unwrap();
        counters
            .execute(
                "UPDATE spin_key_value SET value = ?",
                [900_000_000_000_i64.to_le_bytes()],
            )
            .unwrap();
        assert!(
            run(whorl(copy.path())
                .args(["state", "backup", ".spin", "--state-dir"])
                .arg(app.state_dir()))
            .await
            .0
        );
    };
    interrupted(&provider, 1, spend(&client, 30, json!({})), back_up)
        .await
        .ok();
    let cursor = events(&app, "").await[0]["id"].as_str().unwrap().to_owned();

    let restored = Launch::new(&config).start_in(copy).await;
    let client = client.at(&restored.url);
    spend(&client, 71, json!({})).await.refused(429, "$0.3 ");
    let held = restored
        .admin
        .get("/v1/admin/tenants/acme/reservations")
        .await
        .ok();
    let route = format!(
        "/v1/admin/tenants/acme/reservations/{}",
        held["data"][0]["id"].as_str().unwrap()
    );
    restored.admin.delete(&route).await.ok();
    spend(&client, 100, json!({})).await.ok();
    assert_eq!(events(&restored, &cursor).await.len(), 1);
}

async fn a_server_that_is_restored_gives_no_usage_id_out_again(stores: Stores) {
    let provider = spendthrift(false).await;
    let app = stores.app(&at_a_cent(&provider)).await;
    let client = app.tenant("acme", json!({})).await;
    for cents in [1, 2, 3] {
        spend(&client, cents, json!({})).await.ok();
    }
    let rows = events(&app, "").await;
    let id = |at: usize| rows[at]["id"].as_str().unwrap();
    assert_eq!(
        column(&events(&app, id(0)).await.into(), "usd"),
        json!(["0.02", "0.03"])
    );

    match (&stores.postgres, &stores.redis) {
        (Some(postgres), _) => postgres.query(&format!(
            "DELETE FROM usage WHERE id > {0}; SELECT setval('usage_ids', {0})",
            id(0)
        )),
        (None, redis) => redis
            .as_ref()
            .unwrap()
            .command(&["LTRIM", "whorl/v1/usage", "0", "0"]),
    };
    // No restore is quicker.
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    spend(&client, 4, json!({})).await.ok();
    assert_eq!(
        column(&events(&app, id(2)).await.into(), "usd"),
        json!(["0.04"])
    );
}

on_backends!([Redis, Postgres]: a_server_that_is_restored_gives_no_usage_id_out_again);

#[tokio::test]
#[cfg_attr(missing = "servers", ignore = "needs Redis and Postgres")]
async fn a_node_that_has_lost_its_counters_still_holds_the_cap() {
    let stores = Stores::start(Backend::Postgres).await;
    let first = spendthrift(false).await;
    let app = stores.app(&at_a_cent(&first)).await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_usd": 1}}))
        .await;
    spend(&client, 60, json!({})).await.ok();

    let provider = spendthrift(true).await;
    let fresh = stores.app(&at_a_cent(&provider)).await;
    let client = client.at(&fresh.url);
    let second = async {
        drop(
            spend(&client, 30, json!({}))
                .await
                .refused(429, "calls in flight"),
        )
    };
    interrupted(&provider, 1, spend(&client, 30, json!({})), second)
        .await
        .ok();
}

async fn under_a_wrong_data_key_nothing_is_served_or_sealed(stores: Stores) {
    let secret = |id: &str| json!({"documents": [{"id": id, "text": "Salaries rise in May.", "sensitive": true}]});
    let app = stores.app("").await;
    let client = tenant_with_help(&app, "acme", json!({})).await;
    client
        .post("/v1/memory/hr/documents", secret("pay"))
        .await
        .ok();

    let wrong = stores
        .launch("")
        .variable("data_key", "made-up-other-data-key-0123456789-0123456789");
    let app = wrong.start_in(app.kill()).await;
    let (client, admin) = (
        client.at(&app.url),
        app.admin.with_header("x-whorl-tenant", "acme"),
    );
    for refused in [
        client.get("/healthz").await,
        client
            .post("/v1/memory/hr/query", json!({"query": "salaries"}))
            .await,
        admin
            .post("/v1/memory/hr/query", json!({"query": "salaries"}))
            .await,
        admin
            .post("/v1/memory/other/documents", secret("more"))
            .await,
    ] {
        refused.refused(503, "another `data_key`");
    }

    // The way on for an operator who has lost the key.
    admin.delete("/v1/memory/hr").await.ok();
    client.get("/healthz").await.ok();
    client
        .post("/v1/memory/hr/documents", secret("pay"))
        .await
        .ok();
}

on_backends!([Embedded, Postgres]: under_a_wrong_data_key_nothing_is_served_or_sealed);
