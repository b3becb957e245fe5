//! Replicas that share Redis and Postgres, and what happens when Redis fails.

use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;
use serde_json::json;
use tempfile::TempDir;
use whorl_e2e::app::whorl;
use whorl_e2e::{Stores, eventually, on_backends};

use crate::caps::{at_a_cent, day, spend, spendthrift};
use crate::cli::run;

async fn of_200_calls_at_once_on_two_processes_exactly_the_ten_that_fit_are_admitted(
    stores: Stores,
) {
    let provider = spendthrift(true).await;
    let config = at_a_cent(&provider);
    let (first, second) = (stores.app(&config).await, stores.app(&config).await);
    let client = first
        .tenant("acme", json!({"limits": {"daily_usd": 0.10}}))
        .await;
    let clients = [client.at(&second.url), client];
    let mut pending: FuturesUnordered<_> = (0..200)
        .map(|n| spend(&clients[n % 2], 1, json!({})))
        .collect();
    for refused in pending.by_ref().take(190).collect::<Vec<_>>().await {
        refused.refused(429, "calls in flight");
    }
    provider.release();
    assert_eq!(
        pending.map(|reply| reply.status).collect::<Vec<_>>().await,
        [200; 10]
    );
    assert_eq!(
        (provider.calls(), &day(&clients[0], "tenant").await["usd"]),
        (10, &json!("0.1"))
    );
}

async fn two_processes_share_a_cap_when_one_is_restarted_without_its_files(stores: Stores) {
    let provider = spendthrift(false).await;
    let config = at_a_cent(&provider);
    let mut apps = [stores.app(&config).await, stores.app(&config).await];
    let client = apps[0]
        .tenant("acme", json!({"limits": {"daily_usd": 1}}))
        .await;
    let mut statuses = Vec::new();
    for turn in 0..14 {
        if turn == 5 {
            apps[0] = stores.app(&config).await;
        }
        statuses.push(
            spend(&client.at(&apps[turn % 2].url), 10, json!({}))
                .await
                .status,
        );
    }
    assert_eq!(statuses, [vec![200; 10], vec![429; 4]].concat());
}

async fn replicas_share_a_rate_limit_and_revoked_keys(stores: Stores) {
    let (first, second) = (stores.app("").await, stores.app("").await);
    let client = first
        .tenant("acme", json!({"limits": {"requests_per_minute": 1}}))
        .await;
    client.get("/v1/usage").await.ok();
    client
        .at(&second.url)
        .get("/v1/usage")
        .await
        .refused(429, "requests_per_minute");
    second.admin.delete("/v1/admin/tenants/acme").await.ok();
    client.get("/v1/usage").await.refused(401, "not valid");
}

async fn a_call_is_billed_once_though_its_connections_to_the_stores_were_cut_meanwhile(
    stores: Stores,
) {
    let provider = spendthrift(true).await;
    let app = stores.app(&at_a_cent(&provider)).await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_usd": 0.10}}))
        .await;
    let cut = async {
        eventually("the provider is called", async || {
            (provider.calls() == 1).then_some(())
        })
        .await;
        stores
            .redis
            .as_ref()
            .unwrap()
            .command(&["CLIENT", "KILL", "TYPE", "normal"]);
        let others =
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()";
        stores
            .postgres
            .iter()
            .for_each(|postgres| drop(postgres.query(others)));
        provider.release();
    };
    tokio::join!(spend(&client, 6, json!({})), cut).0.ok();
    assert_eq!(day(&client, "tenant").await["usd"], "0.06");
    spend(&client, 4, json!({})).await.ok();
}

on_backends! {
    [Redis, Both]:
    a_call_is_billed_once_though_its_connections_to_the_stores_were_cut_meanwhile,
    of_200_calls_at_once_on_two_processes_exactly_the_ten_that_fit_are_admitted,
    two_processes_share_a_cap_when_one_is_restarted_without_its_files,
    replicas_share_a_rate_limit_and_revoked_keys,
}

async fn counters_are_rebuilt_from_the_rows_and_reservations_when_redis_comes_back_empty(
    stores: Stores,
) {
    let (provider, redis) = (spendthrift(true).await, stores.redis.as_ref().unwrap());
    let app = stores.app(&at_a_cent(&provider)).await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_usd": 0.10}}))
        .await;
    let wipe = async {
        eventually("the provider is called", async || {
            (provider.calls() == 1).then_some(())
        })
        .await;
        redis.command(&["FLUSHALL"]);
        spend(&client, 5, json!({}))
            .await
            .refused(429, "calls in flight");
        provider.release();
    };
    tokio::join!(spend(&client, 6, json!({})), wipe).0.ok();
    redis.command(&["FLUSHALL"]);
    spend(&client, 5, json!({})).await.refused(429, "$0.06");
    spend(&client, 4, json!({})).await.ok();
    for key in redis.command(&["KEYS", "*/counters/*"]).lines() {
        assert!(
            redis.command(&["TTL", key]).parse::<i64>().unwrap() > 0,
            "{key} never expires"
        );
    }
}

async fn a_counter_from_an_old_snapshot_neither_overspends_nor_strands(stores: Stores) {
    let (provider, redis) = (spendthrift(false).await, stores.redis.as_ref().unwrap());
    let app = stores.app(&at_a_cent(&provider)).await;
    let client = app
        .tenant("acme", json!({"limits": {"daily_usd": 0.10}}))
        .await;
    spend(&client, 7, json!({})).await.ok();
    // Nothing is settled yet, and a call of long ago holds 3 cents.
    let counter = redis.command(&["KEYS", "*/counters/*"]);
    redis.command(&[
        "HSET",
        &counter,
        "settled",
        "0",
        "0000000000010000",
        "30000000000",
        "total",
        "30000000000",
    ]);
    let replies = join_all([(); 9].map(|()| spend(&client, 3, json!({})))).await;
    assert_eq!(
        replies.iter().filter(|reply| reply.status == 200).count(),
        1
    );
}

async fn while_redis_is_stalled_budgets_fail_closed_and_rates_are_limited_by_each_node(
    stores: Stores,
) {
    let (provider, redis) = (spendthrift(false).await, stores.redis.as_ref().unwrap());
    let app = stores.app(&at_a_cent(&provider)).await;
    let capped = app
        .tenant("capped", json!({"limits": {"daily_usd": 0.10}}))
        .await;
    let paced = app
        .tenant("paced", json!({"limits": {"requests_per_minute": 1}}))
        .await;
    spend(&capped, 1, json!({})).await.ok();

    redis.stall(true);
    spend(&capped, 9, json!({})).await.refused(503, "Redis");
    app.client(None).get("/healthz").await.refused(503, "Redis");
    spend(&paced, 1, json!({})).await.ok();
    spend(&paced, 1, json!({}))
        .await
        .refused(429, "requests_per_minute");
    assert_eq!(provider.calls(), 2);

    redis.stall(false);
    eventually("the refused call has cost nothing", async || {
        (spend(&capped, 9, json!({})).await.status == 200).then_some(())
    })
    .await;
    assert!(!app.log().contains("made-up-password"));
}

async fn replicas_that_start_together_migrate_once(stores: Stores) {
    let apps = join_all((0..3).map(|_| stores.app(""))).await;
    for reply in join_all((0..24).map(|n| apps[n % 3].admin.get("/v1/admin/tenants"))).await {
        reply.ok();
    }
    let postgres = stores.postgres.as_ref().unwrap();
    assert_eq!(
        postgres.query("SELECT version FROM whorl_migrations ORDER BY 1"),
        "1\n2\n3\n4\n5"
    );
    postgres.query("INSERT INTO whorl_migrations VALUES (99)");
    stores
        .app("")
        .await
        .client(None)
        .get("/healthz")
        .await
        .refused(503, "format 99");
}

on_backends! {
    [Both]:
    counters_are_rebuilt_from_the_rows_and_reservations_when_redis_comes_back_empty,
    while_redis_is_stalled_budgets_fail_closed_and_rates_are_limited_by_each_node,
    a_counter_from_an_old_snapshot_neither_overspends_nor_strands,
    replicas_that_start_together_migrate_once,
}

#[tokio::test]
async fn postgres_without_redis_is_refused_until_the_operator_says_why_a_cap_stays_whole() {
    let dir = TempDir::new().unwrap();
    for (config, is_accepted) in [("", false), ("without_redis = \"shared_key_value\"", true)] {
        let variables = [
            ("SPIN_VARIABLE_POSTGRES_URL", "postgres://127.0.0.1:1/none"),
            ("SPIN_VARIABLE_CONFIG", config),
        ];
        let (ok, printed) = run(whorl(dir.path()).arg("check").envs(variables)).await;
        assert_eq!(
            (ok, printed.contains("whole of a cap")),
            (is_accepted, !is_accepted),
            "{printed}"
        );
    }
}
