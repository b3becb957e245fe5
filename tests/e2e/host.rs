//! What the built-in host does differently from Spin.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use whorl_e2e::instant::{CHAT, TOKENS_A_CALL, Upstream, chat};
use whorl_e2e::{App, Launch, eventually};

/// An app on the built-in host, on which one call has been counted.
async fn after_one_call(upstream: &Upstream) -> App {
    let app = Launch::new(&upstream.config())
        .runtime("builtin")
        .start()
        .await;
    app.tenant("acme", json!({}))
        .await
        .post(CHAT, chat(1, false))
        .await
        .ok();
    app
}

/// The one counter, as Spin would find it.
fn counter(app: &App) -> u64 {
    let file = rusqlite::Connection::open(app.state_dir().join("sqlite_key_value.db")).unwrap();
    file.query_row("SELECT value FROM spin_key_value", [], |row| {
        row.get(0).map(u64::from_le_bytes)
    })
    .unwrap()
}

#[tokio::test]
async fn a_clean_stop_leaves_every_increment_in_spins_file() {
    let mut app = after_one_call(&Upstream::start().await).await;
    kill_process(Pid::from_child(&app.process.0), Signal::TERM).unwrap();
    assert!(
        eventually("it stops", async || app.process.0.try_wait().unwrap())
            .await
            .success()
    );

    assert_eq!(counter(&app), TOKENS_A_CALL);
    assert_eq!(fs::read(app.state_dir().join("counters.log")).unwrap(), b"");
}

#[tokio::test]
#[cfg_attr(missing = "spin", ignore = "needs `spin`")]
async fn spin_starts_with_the_increments_that_a_crash_left_in_the_log() {
    let upstream = Upstream::start().await;
    let crashed = after_one_call(&upstream).await.kill();
    let app = Launch::new(&upstream.config())
        .runtime("spin")
        .start_in(crashed)
        .await;
    assert_eq!(counter(&app), TOKENS_A_CALL);
}

#[tokio::test]
async fn the_log_can_name_the_storage_work_of_a_call_and_holds_no_values() {
    let upstream = Upstream::start().await;
    let app = Launch::new(&upstream.config()).traced().start().await;
    let client = app.tenant("acme", json!({})).await;
    let work = app.storage_work(client.post(CHAT, chat(1, false))).await;

    assert!(
        work.statements
            .iter()
            .any(|sql| sql.contains("reservations")),
        "{work:?}"
    );
    assert!(
        work.commits >= 2 && work.increments.iter().any(|key| key.contains("acme")),
        "{work:?}"
    );
    assert!(!app.log().contains(client.key.as_deref().unwrap()));
}

#[tokio::test]
async fn a_large_body_is_served_by_an_instance_of_its_own() {
    let upstream = Upstream::start().await;
    let app = Launch::new(&upstream.config()).traced().start().await;
    let client = app.tenant("acme", json!({})).await;

    for _ in 0..2 {
        let work = app
            .storage_work(async { client.post(CHAT, chat(1100, false)).await.ok() })
            .await;
        let opens_the_database = work
            .statements
            .iter()
            .any(|sql| sql == "PRAGMA user_version");
        assert!(opens_the_database, "{work:?}");
    }
}
