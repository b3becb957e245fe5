//! How the time for one item grows when there are ten times as many.
//!
//! Both sizes are measured in turns on one app, so that a busy machine slows both alike.

use std::time::Instant;

use serde_json::{Value, json};
use whorl_e2e::{App, Backend, Client, Stores};

use crate::corpus::{body, prose, send, store};

/// Half of a namespace matches the filter.
const MATCHES: [usize; 2] = [5_000, 50_000];
const NAMESPACES: [usize; 2] = [300, 3_000];
const TURNS: usize = 101;

pub async fn run() {
    println!(
        "\n| Time for one | Store | Small | Ten times as large | Ratio |\n|---|---|---|---|---|"
    );
    for (name, backend) in [
        ("SQLite", Backend::Embedded),
        ("Postgres", Backend::Postgres),
    ] {
        let stores = Stores::start(backend).await;
        let app = stores.app("").await;
        let show = |job: &str, [small, large]: [f64; 2]| {
            println!(
                "| {job} | {name} | {small:.3} ms | {large:.3} ms | {:.2} |",
                large / small
            );
        };

        show(
            "store, among 300 namespaces",
            stores_among_namespaces(&app).await,
        );
        let client = app.tenant("filters", json!({})).await;
        for matches in MATCHES {
            store(&client, &format!("n{matches}"), 0..2 * matches, note).await;
        }
        show(
            "page of 100, among 5,000 matches",
            pages(&client, json!({"tags": "even"})).await,
        );
        show(
            "the same, by a range",
            pages(&client, json!({"importance": {"gte": 0.5}})).await,
        );
        show(
            "document, of 5,000 deleted by filter",
            deletions(&client).await,
        );
    }
}

fn note(n: usize) -> Value {
    let (tag, importance) = if n.is_multiple_of(2) {
        ("even", 0.75)
    } else {
        ("odd", 0.25)
    };
    json!({"id": n.to_string(), "text": prose(n, 100), "tags": [tag], "importance": importance})
}

async fn milliseconds(work: impl Future<Output = ()>) -> f64 {
    let start = Instant::now();
    work.await;
    start.elapsed().as_secs_f64() * 1e3
}

/// The median time at each of the two sizes. `work` gets the index of the size, and the turn.
async fn medians(work: impl AsyncFn(usize, usize)) -> [f64; 2] {
    let mut times = [Vec::new(), Vec::new()];
    for turn in 0..TURNS {
        for (size, times) in times.iter_mut().enumerate() {
            times.push(milliseconds(work(size, turn)).await);
        }
    }
    times.map(|mut times| *times.select_nth_unstable_by(TURNS / 2, f64::total_cmp).1)
}

async fn stores_among_namespaces(app: &App) -> [f64; 2] {
    let mut clients = Vec::new();
    for count in NAMESPACES {
        // With limits, each store must know what the whole tenant holds.
        let limits = json!({"storage": {"max_bytes": 1_000_000_000, "max_documents": 1_000_000}});
        let client = app.tenant(&format!("t{count}"), limits).await;
        for n in 0..count {
            store(&client, &format!("n{n}"), 0..1, note).await;
        }
        clients.push(client);
    }
    medians(async |size, turn| send(&clients[size], "n0", body(turn + 1..turn + 2, note)).await)
        .await
}

async fn pages(client: &Client, filter: Value) -> [f64; 2] {
    let filter = filter.to_string();
    let filter =
        percent_encoding::percent_encode(filter.as_bytes(), percent_encoding::NON_ALPHANUMERIC);
    medians(async |size, _| {
        let path = format!(
            "/v1/memory/n{}/documents?limit=100&filter={filter}",
            MATCHES[size]
        );
        assert_eq!(
            client.get(&path).await.ok()["data"]
                .as_array()
                .unwrap()
                .len(),
            100
        );
    })
    .await
}

async fn deletions(client: &Client) -> [f64; 2] {
    let mut times = [0.0; 2];
    for (time, matches) in times.iter_mut().zip(MATCHES) {
        let delete = async {
            let reply = client
                .post(
                    &format!("/v1/memory/n{matches}/delete"),
                    json!({"filter": {"tags": "even"}}),
                )
                .await;
            assert_eq!(reply.ok()["deleted"], matches);
        };
        *time = milliseconds(delete).await / matches as f64;
    }
    times
}
