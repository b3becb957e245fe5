//! 100,000 vectors in the embedded store, beside NumPy's exact scan.

use std::sync::Arc;
use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use whorl_e2e::{Launch, Provider, models, scripts};

const COUNT: usize = 100_000;
const QUERIES: usize = 200;
const DIMENSIONS: usize = 384;

/// Normal numbers from a seed.
struct Normal(u64);

impl Normal {
    fn uniform(&mut self) -> f32 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        ((self.0 >> 40) as f32 + 0.5) / (1 << 24) as f32
    }

    fn vector(&mut self) -> Vec<f32> {
        (0..DIMENSIONS)
            .map(|_| {
                (-2.0 * self.uniform().ln()).sqrt() * (std::f32::consts::TAU * self.uniform()).cos()
            })
            .collect()
    }
}

/// The stored vectors and then the queries, as bytes. `pull` is how strongly each is drawn to one
/// of 1,000 topics.
fn vectors(pull: f32) -> Vec<Vec<u8>> {
    let mut normal = Normal(1);
    let topics: Vec<_> = (0..1000).map(|_| normal.vector()).collect();
    let one = |_| {
        let topic = &topics[(normal.uniform() * 999.9) as usize];
        let vector: Vec<f32> = normal
            .vector()
            .iter()
            .zip(topic)
            .map(|(noise, topic)| noise + pull * topic)
            .collect();
        let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
        vector
            .iter()
            .flat_map(|x| (x / length).to_le_bytes())
            .collect()
    };
    (0..COUNT + QUERIES).map(one).collect()
}

pub async fn run() {
    println!(
        "\n| 100,000 vectors | Recall@10 | Time, of NumPy's | Whorl | NumPy | Resident | Ingest, of the first 10,000 |"
    );
    println!("|---|---|---|---|---|---|---|");
    for (name, pull) in [("in 1,000 topics", 0.8), ("with no structure", 0.0)] {
        measure(name, Arc::new(vectors(pull))).await;
    }
}

async fn measure(name: &str, vectors: Arc<Vec<Vec<u8>>>) {
    let served = Arc::clone(&vectors);
    let provider = Provider::start(move |_, request| {
        let number = |text: &Value| {
            text.as_str()
                .unwrap()
                .split(' ')
                .next()
                .unwrap()
                .parse::<usize>()
                .unwrap()
        };
        scripts::embeddings(
            request.body["input"]
                .as_array()
                .unwrap()
                .iter()
                .map(|text| BASE64_STANDARD.encode(&served[number(text)])),
        )
    })
    .await;
    let launch = Launch::new(&format!(
        "embedding_model = \"small\"\nmemory.embedding_batch = 128\n{}",
        provider.config("openai")
    ));
    let app = launch.start_in(tempfile::tempdir().unwrap()).await;
    let client = app.tenant("scale", json!({})).await;
    let (start, mut elapsed) = (Instant::now(), Vec::new());
    for first in (0..COUNT).step_by(1000) {
        let words = |n: usize| {
            (1..=20)
                .map(|k| format!(" w{}", n * k * 7919 % (50 * k * k)))
                .collect::<String>()
        };
        let documents: Value = (first..first + 1000)
            .map(|n| json!({"id": n.to_string(), "text": format!("{n}{}", words(n))}))
            .collect();
        client
            .post("/v1/memory/all/documents", json!({"documents": documents}))
            .await
            .ok();
        elapsed.push(start.elapsed().as_secs_f64());
    }

    // Started anew, so that its memory is that of searching.
    let app = launch.start_in(app.kill()).await;
    let (client, mut seconds, mut found) = (client.at(&app.url), Vec::new(), Vec::new());
    for query in COUNT..COUNT + QUERIES {
        let start = Instant::now();
        let reply = client
            .post(
                "/v1/memory/all/query",
                json!({"query": query.to_string(), "strategy": "vector"}),
            )
            .await;
        seconds.push(start.elapsed().as_secs_f64());
        found.push(reply.ok()["hits"].take());
    }
    let resident = app
        .resident_mib()
        .map_or("not known".into(), |mib| format!("{mib:.0} MiB"));
    seconds.sort_by(f64::total_cmp);

    let exact = exact_scan(&vectors);
    let is_right = |query: usize, hit: &Value| {
        exact["nearest"][query]
            .as_array()
            .unwrap()
            .iter()
            .any(|n| hit["document_id"] == n.to_string().as_str())
    };
    let right: usize = found
        .iter()
        .enumerate()
        .map(|(query, hits)| {
            hits.as_array()
                .unwrap()
                .iter()
                .filter(|hit| is_right(query, hit))
                .count()
        })
        .sum();
    let (recall, own, numpy) = (
        right as f64 / (10 * QUERIES) as f64,
        seconds[QUERIES / 2] * 1e3,
        exact["seconds"].as_f64().unwrap() * 1e3,
    );
    let (ratio, growth) = (own / numpy, elapsed[99] / elapsed[9]);
    println!(
        "| {name} | {recall:.3} | {ratio:.2} | {own:.1} ms | {numpy:.1} ms | {resident} | {growth:.1} times ({:.0} s) |",
        elapsed[99]
    );
}

fn exact_scan(vectors: &[Vec<u8>]) -> Value {
    let dir = tempfile::tempdir().unwrap();
    for (name, part) in [
        ("stored", &vectors[..COUNT]),
        ("queries", &vectors[COUNT..]),
    ] {
        std::fs::write(dir.path().join(name), part.concat()).unwrap();
    }
    let mut scan = models::python("exact_scan.py");
    serde_json::from_slice(
        &scan
            .args([&DIMENSIONS.to_string(), "stored", "queries"])
            .current_dir(&dir)
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap()
}
