//! What one plain call costs, in steps that do not depend on the machine.

use serde_json::json;
use whorl_e2e::instant::{CHAT, Upstream, chat};
use whorl_e2e::storage_work::StorageWork;
use whorl_e2e::{App, Client, Launch, eventually};

const FLUSH: &str = "INSERT INTO tallies";

/// The work of one call, up to the commit of its metrics.
async fn one_call(app: &App, client: &Client, stream: bool) -> StorageWork {
    let before = app.log().len();
    let call = async {
        assert_eq!(client.post(CHAT, chat(1, stream)).await.status, 200);
        let is_flushed = || {
            app.log()[before..]
                .split_once(FLUSH)
                .is_some_and(|(_, after)| after.contains("commit: "))
        };
        eventually("the metrics are flushed", async || {
            is_flushed().then_some(())
        })
        .await;
    };
    app.storage_work(call).await
}

#[tokio::test]
async fn a_plain_call_is_three_trips_to_the_store_and_its_metrics_follow() {
    let upstream = Upstream::start().await;
    let app = Launch::new(&upstream.config()).traced().start().await;
    let client = app
        .tenant("acme", json!({"limits": {"monthly_usd": 1000}}))
        .await;

    for stream in [false, true] {
        // An instance's first call also loads the settings, and sweeps.
        let mut calls = Vec::new();
        for _ in 0..8 {
            calls.push(one_call(&app, &client, stream).await);
        }
        let work = calls
            .iter()
            .min_by_key(|work| (work.crossings, work.statements.len()))
            .unwrap();

        // Identify, forward, reserve and settle; then the flush.
        assert_eq!(work.crossings, 5, "{work:#?}");
        let written = work
            .statements
            .iter()
            .filter_map(|sql| sql.strip_prefix("INSERT INTO ")?.split(' ').next());
        assert_eq!(
            Vec::from_iter(written),
            ["buckets", "reservations", "usage", "records", "tallies"]
        );
        assert!(
            work.commits <= 5 && work.statements.len() <= 10,
            "{work:#?}"
        );
        // Each of the two caps is raised by the bound, and lowered by what was not used.
        assert_eq!(work.increments.len(), 4, "{work:#?}");
    }
}
