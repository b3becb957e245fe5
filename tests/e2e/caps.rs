//! Caps in USD, at three levels, in a tenant's own calendar, and under crashes.

use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;
use serde_json::{Value, json};
use whorl_e2e::provider::Step;
use whorl_e2e::{
    App, Client, Launch, Provider, Reply, Script, Stores, actor, eventually, on_backends, scripts,
};

use crate::support::{column, usage_rows};

pub const CHAT: &str = "/v1/chat/completions";

/// A token of output costs a cent, and input is free.
pub fn at_a_cent(provider: &Provider) -> String {
    provider
        .config("openai_compat")
        .replace("input = 1.0, output = 2.0", "input = 0, output = 10_000")
}

/// Uses 10 tokens in, and all the output that it may.
pub async fn spendthrift(hold: bool) -> Provider {
    Provider::start(move |_, request| {
        let script = Script::stream(scripts::openai(
            &["Yes."],
            (10, request.body["max_tokens"].as_u64().unwrap()),
        ));
        if hold {
            script.after(0, Step::Hold)
        } else {
            script
        }
    })
    .await
}

pub fn chat(cents: u64, more: Value) -> Value {
    actor::merged(
        &json!({"messages": [{"role": "user", "content": "Hi"}], "max_tokens": cents}),
        more,
    )
}

pub async fn spend(client: &Client, cents: u64, more: Value) -> Reply {
    client.post(CHAT, chat(cents, more)).await
}

pub async fn project_key(app: &App, tenant: &str, project: &str) -> Client {
    app.client(
        app.admin
            .post(
                &format!("/v1/admin/tenants/{tenant}/keys"),
                json!({"project": project}),
            )
            .await
            .ok()["key"]
            .as_str(),
    )
}

pub async fn day(client: &Client, scope: &str) -> Value {
    client.get(&format!("/v1/usage?scope={scope}")).await.ok()["day"].take()
}

async fn calls_at_once_are_admitted_exactly_as_far_as_a_cap_in_usd_allows(stores: Stores) {
    for (calls, cents, admitted, spent) in [(50, 3, 3, "0.09"), (200, 1, 10, "0.1")] {
        let provider = spendthrift(true).await;
        let app = stores
            .app(&(at_a_cent(&provider) + "[limits]\ndaily_usd = 0.10"))
            .await;
        let client = app.tenant(&format!("new{calls}"), json!({})).await;
        let mut pending: FuturesUnordered<_> = (0..calls)
            .map(|_| spend(&client, cents, json!({})))
            .collect();
        for refused in pending
            .by_ref()
            .take(calls - admitted)
            .collect::<Vec<_>>()
            .await
        {
            assert_eq!(refused.refused(429, "calls in flight")["retryable"], true);
            assert_eq!(
                [
                    refused.header("x-should-retry"),
                    refused.header("retry-after")
                ],
                [Some("true"), Some("1")]
            );
        }
        provider.release();
        assert_eq!(
            pending.map(|reply| reply.status).collect::<Vec<_>>().await,
            vec![200; admitted]
        );
        assert_eq!(
            (provider.calls(), &day(&client, "tenant").await["usd"]),
            (admitted, &json!(spent))
        );
        let refused = spend(&client, cents, json!({})).await;
        assert_eq!(
            (
                &refused.refused(429, "of the day's $0.1")["unit"],
                refused.header("x-should-retry")
            ),
            (&json!("usd"), Some("false"))
        );
    }
}

async fn under_a_cap_in_usd_a_model_without_a_price_is_refused_and_a_free_one_always_works(
    stores: Stores,
) {
    let provider = spendthrift(false).await;
    let more = "[models.unpriced]\nprovider = \"scripted\"\n[models.free]\nprovider = \"scripted\"\nprice = { input = 0 }";
    let app = stores
        .app(&format!(
            "default_model = \"small\"\n{}{more}",
            at_a_cent(&provider)
        ))
        .await;
    let client = app
        .tenant("acme", json!({"limits": {"monthly_usd": "0.05"}}))
        .await;
    spend(&client, 1, json!({"model": "unpriced"}))
        .await
        .refused(400, "has no price");
    assert_eq!(provider.calls(), 0);
    spend(&client, 5, json!({})).await.ok();
    app.admin
        .patch(
            "/v1/admin/tenants/acme",
            json!({"limits": {"monthly_usd": 0.01}}),
        )
        .await
        .ok();
    spend(&client, 1, json!({})).await.refused(429, "month");
    spend(&client, 1, json!({"model": "free"})).await.ok();
}

async fn each_level_has_its_cap_and_a_call_that_one_refuses_costs_nothing_at_the_others(
    stores: Stores,
) {
    let provider = spendthrift(false).await;
    let app = stores.app(&at_a_cent(&provider)).await;
    let settings = json!({
        "limits": {"daily_usd": 0.10},
        "project_limits": {"web": {"daily_usd": 0.06}},
        "user_limits": {"monthly_usd": 0.04},
    });
    let (server, web) = (
        app.tenant("acme", settings).await,
        project_key(&app, "acme", "web").await,
    );
    let ann = web.with_header("x-whorl-user", "ann");
    let scope = |reply: Reply| reply.refused(429, "")["scope"].take();

    assert_eq!(scope(spend(&server, 5, json!({"user": 42})).await), "user");
    spend(&ann, 4, json!({})).await.ok();
    assert_eq!(
        scope(spend(&server, 1, json!({"user": "ann"})).await),
        "user"
    );
    assert_eq!(
        scope(spend(&web, 3, json!({"user": "bob"})).await),
        "project"
    );
    spend(&web, 2, json!({"user": "bob"})).await.ok();
    assert_eq!(scope(spend(&server, 5, json!({})).await), "tenant");
    spend(&server, 4, json!({})).await.ok();
    let spent = join_all(
        ["tenant", "project", "user"].map(async |scope| day(&ann, scope).await["usd"].take()),
    )
    .await;
    assert_eq!(spent, ["0.1", "0.06", "0.04"]);
}

#[tokio::test]
async fn the_day_turns_at_the_tenants_midnight_and_a_new_zone_grants_no_second_allowance() {
    let provider = spendthrift(false).await;
    let app = App::start(&at_a_cent(&provider)).await;
    let settings = |zone| json!({"limits": {"daily_usd": 0.01}, "time_zone": zone});
    let client = app.tenant("acme", settings("UTC")).await;
    app.admin
        .patch(
            "/v1/admin/tenants/acme",
            json!({"time_zone": "Asia/Kolkata"}),
        )
        .await
        .ok();
    assert!(
        day(&client, "tenant").await["resets_at"]
            .as_str()
            .unwrap()
            .ends_with("T18:30:00Z")
    );
    spend(&client, 1, json!({})).await.ok();
    // At any moment, one of these is on another date than India.
    for zone in ["Pacific/Kiritimati", "-12:00"] {
        app.admin
            .put("/v1/admin/tenants/acme", settings(zone))
            .await
            .ok();
        spend(&client, 1, json!({})).await.refused(429, "day");
    }
    app.admin
        .put("/v1/admin/tenants/acme", settings("Mars/Olympus"))
        .await
        .refused(400, "`time_zone`");
}

async fn a_month_opens_with_no_job_and_a_call_that_spans_its_end_is_charged_to_one_period(
    stores: Stores,
) {
    const HELD: &str = r#"{"date":"2025-01-31","at_least_until":99999999999999}"#;
    let provider = spendthrift(true).await;
    let app = stores.app(&at_a_cent(&provider)).await;
    let client = app
        .tenant("acme", json!({"limits": {"monthly_usd": 0.05}}))
        .await;
    // A held day keeps the tenant's calendar on 31 January until it is taken away.
    let hold = |old, new| {
        stores.edit_record(
            &app,
            "/tenants/acme",
            &format!("\"held_day\":{old}"),
            &format!("\"held_day\":{new}"),
        )
    };
    hold("null", HELD);
    let turn_of_the_month = async {
        eventually("the provider is called", async || {
            (provider.calls() == 1).then_some(())
        })
        .await;
        spend(&client, 1, json!({})).await.refused(429, "month");
        hold(HELD, "null");
        provider.release();
    };
    tokio::join!(spend(&client, 5, json!({})), turn_of_the_month)
        .0
        .ok();
    spend(&client, 5, json!({})).await.ok();
    let months = app.admin.get("/v1/admin/usage?by=month").await.ok()["data"].take();
    assert_eq!(
        (&months[0]["month"], column(&months, "usd")),
        (&json!("2025-01"), json!(["0.05", "0.05"]))
    );
}

async fn a_reservation_whose_process_died_shows_as_unsettled_until_the_operator_releases_it(
    stores: Stores,
) {
    let provider = spendthrift(true).await;
    let app = stores.app(&at_a_cent(&provider)).await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_usd": 0.10}}))
        .await;
    tokio::select! {
        reply = spend(&client, 8, json!({})) => panic!("{reply:?}"),
        () = eventually("the provider is called", async || (provider.calls() == 1).then_some(())) => {}
    }
    let app = stores
        .launch(&at_a_cent(&provider))
        .start_in(app.kill())
        .await;
    let client = client.at(&app.url);
    provider.release();
    spend(&client, 3, json!({})).await.refused(429, "$0.08");
    assert_eq!(day(&client, "tenant").await["unsettled"]["usd"], "0.08");
    assert_eq!(
        app.admin.get("/v1/admin/usage").await.ok()["data"][0]["unsettled_usd"],
        "0.08"
    );

    let held = app
        .admin
        .get("/v1/admin/tenants/acme/reservations")
        .await
        .ok()["data"][0]["id"]
        .take();
    let path = format!(
        "/v1/admin/tenants/acme/reservations/{}",
        held.as_str().unwrap()
    );
    app.admin.delete(&path).await.ok();
    app.admin
        .delete(&path)
        .await
        .refused(404, "no unsettled reservation");
    spend(&client, 10, json!({})).await.ok();
}

async fn after_500_calls_that_succeed_fail_time_out_and_are_cancelled_the_counter_equals_the_rows(
    stores: Stores,
) {
    let provider = Provider::start(|_, request| {
        let script = Script::stream(scripts::openai(&["Yes", "."], (10, 2)));
        match request.body["seed"].as_u64().unwrap() % 4 {
            0 => script,
            1 => Script::json(500, json!({})).header("retry-after", "0"),
            _ => script.after(2, Step::Pause(Duration::from_secs(60))),
        }
    })
    .await;
    let app = stores
        .app(&format!(
            "timeout_seconds = 5\nbreaker.failures = 1000\n{}",
            provider.config("openai_compat")
        ))
        .await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_tokens": 1_000_000}}))
        .await;
    let call = async |seed: u64| {
        let response = client
            .open(
                http::Method::POST,
                CHAT,
                chat(100, json!({"seed": seed, "stream": true})).to_string(),
            )
            .await;
        if seed % 4 != 3 {
            response.text().await.unwrap();
        }
    };
    join_all((0..500).map(call)).await;
    eventually("all are settled", async || {
        (day(&client, "tenant").await["unsettled"]["tokens"] == 0).then_some(())
    })
    .await;

    let rows = usage_rows(&app).await;
    let total: u64 = rows.iter().map(|row| row.input + row.output).sum();
    assert!(
        rows.len() >= 500 && rows.iter().any(|row| row.outcome == "ok"),
        "{}",
        rows.len()
    );
    let counter = || match &stores.redis {
        Some(redis) => redis
            .command(&["HGET", &redis.command(&["KEYS", "*/counters/*"]), "total"])
            .parse()
            .unwrap(),
        None => {
            let counters =
                rusqlite::Connection::open(app.state_dir().join("sqlite_key_value.db")).unwrap();
            counters
                .query_row("SELECT value FROM spin_key_value", [], |row| {
                    row.get(0).map(u64::from_le_bytes)
                })
                .unwrap()
        }
    };
    eventually("the counter equals the rows", async || {
        (counter() == total).then_some(())
    })
    .await;
    assert_eq!(client.tokens_today().await, total);
    spend(&client, 100, json!({"seed": 0})).await.ok();
}

#[tokio::test]
async fn a_cap_holds_across_a_move_between_the_key_value_store_and_sqlite() {
    let provider = spendthrift(false).await;
    let launch = |store: &str| {
        Launch::new(&format!(
            "budgets_in = \"{store}\"\n{}",
            at_a_cent(&provider)
        ))
    };
    let mut app = launch("key_value").start().await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_usd": 0.10}}))
        .await;
    for (store, left) in [("sqlite", 10), ("key_value", 7), ("sqlite", 4)] {
        app = launch(store).start_in(app.kill()).await;
        spend(&client.at(&app.url), left + 1, json!({}))
            .await
            .refused(429, "spent or reserved");
        spend(&client.at(&app.url), 3, json!({})).await.ok();
    }
    let mut check = whorl_e2e::app::whorl(&app.state_dir());
    check.arg("check").envs(
        launch("sqlite")
            .variable("redis_url", "redis://127.0.0.1:1")
            .variables,
    );
    let (ok, printed) = crate::cli::run(&mut check).await;
    assert!(
        !ok && printed.contains("`budgets_in`: it is for the embedded stores"),
        "{printed}"
    );
}

on_backends! {
    [Embedded, Sqlite, Redis, Postgres, Both]:
    calls_at_once_are_admitted_exactly_as_far_as_a_cap_in_usd_allows,
    under_a_cap_in_usd_a_model_without_a_price_is_refused_and_a_free_one_always_works,
    each_level_has_its_cap_and_a_call_that_one_refuses_costs_nothing_at_the_others,
    a_month_opens_with_no_job_and_a_call_that_spans_its_end_is_charged_to_one_period,
    a_reservation_whose_process_died_shows_as_unsettled_until_the_operator_releases_it,
}

on_backends! {
    [Embedded, Redis, Postgres, Both]:
    after_500_calls_that_succeed_fail_time_out_and_are_cancelled_the_counter_equals_the_rows,
}
