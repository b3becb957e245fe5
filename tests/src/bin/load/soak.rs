//! Ten minutes of steady calls, after which nothing but the usage rows and traces may have grown.

use std::time::{Duration, Instant};

use futures::future::join_all;
use serde_json::json;
use tokio::time::sleep;
use whorl_e2e::instant::{CHAT, TOKENS_A_CALL, Upstream, chat};
use whorl_e2e::{App, Launch};

use crate::books::TENANT;

/// With the most rows that each may be left with.
const TABLES: [(&str, u32); 5] = [
    ("reservations", 0),
    ("slots", 0),
    ("buckets", 1),
    ("accounts", 4),
    ("tallies", 50),
];

pub async fn ten_minutes(runtime: &str) -> String {
    let upstream = Upstream::start().await;
    let app = Launch::new(&upstream.config())
        .runtime(runtime)
        .start()
        .await;
    let limits = json!({"daily_tokens": 1_000_000_000, "requests_per_minute": 100_000, "concurrent_requests": 64});
    let client = app.tenant(TENANT, json!({"limits": limits})).await;
    let mut medians = Vec::new();
    for _ in 0..10 {
        let (minute, mut sizes) = (Instant::now(), Vec::new());
        while minute.elapsed() < Duration::from_secs(60) {
            let calls = [false, true]
                .repeat(4)
                .into_iter()
                .map(|stream| client.post(CHAT, chat(1, stream)));
            let (replies, ()) = tokio::join!(join_all(calls), sleep(Duration::from_millis(200)));
            replies
                .iter()
                .for_each(|reply| assert_eq!(reply.status, 200, "{}", reply.text));
            if sizes.len() as u64 <= minute.elapsed().as_secs() / 2 {
                sizes.push(app.process.proportional_mib() as u32);
            }
        }
        sizes.sort_unstable();
        medians.push(sizes[sizes.len() / 2]);
    }
    assert_eq!(
        client.tokens_today().await,
        upstream.calls() * TOKENS_A_CALL
    );
    for (table, most) in TABLES {
        assert!(
            rows(&app, table) <= most,
            "`{table}` has {} rows",
            rows(&app, table)
        );
    }
    let log_mib = std::fs::metadata(app.state_dir().join("sqlite_db.db-wal"))
        .map_or(0, |log| log.len() >> 20);
    format!(
        "{} calls, all charged; MiB by minute {medians:?}; a write-ahead log of {log_mib} MiB",
        upstream.calls()
    )
}

fn rows(app: &App, table: &str) -> u32 {
    app.database()
        .query_row(&format!("SELECT count(*) FROM {table}"), [], |row| {
            row.get(0)
        })
        .unwrap()
}
