//! The embedding model beside onnxruntime, and what the models cost an instance.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use whorl_e2e::models::{json_lines, python};
use whorl_e2e::{App, Client, Launch, benchmark_data, percentile, root};

const ROUNDS: usize = 21;

/// Both hosts end an instance that has been idle for a second.
const UNTIL_INSTANCES_END: Duration = Duration::from_millis(1500);

pub async fn run() {
    let mut reference = Reference::start();
    for runtime in whorl_e2e::runtimes() {
        let app = Launch::new("").runtime(runtime).with_models().start().await;
        let client = app.tenant("acme", json!({})).await;
        println!("\n| On {runtime} | Figure |\n|---|---|");
        full_text(&client, &mut reference).await;
        new_instance(&client).await;
        embedding_memory(&app, &client).await;
        entailment_memory(&app, &client).await;
        cosines(&client, &mut reference).await;
    }
}

struct Reference {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Reference {
    fn start() -> Self {
        let mut script = python("onnx_reference.py");
        let mut process = script
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            replies: BufReader::new(process.stdout.take().unwrap()).lines(),
            process,
        }
    }

    fn embed(&mut self, text: &str) -> Value {
        writeln!(self.process.stdin.as_ref().unwrap(), "{}", json!(text)).unwrap();
        serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap()
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // That closes its input, which ends it.
        _ = self.process.wait();
    }
}

async fn embed(client: &Client, text: &str) -> Value {
    client
        .post("/v1/embeddings", json!({"input": text}))
        .await
        .ok()["data"][0]["embedding"]
        .take()
}

async fn milliseconds(work: impl Future) -> f64 {
    let start = Instant::now();
    work.await;
    start.elapsed().as_secs_f64() * 1000.0
}

fn page(name: &str) -> String {
    std::fs::read_to_string(root().join(format!("fixtures/help-centre/{name}.md"))).unwrap()
}

/// It has more than 256 tokens.
fn long_text() -> String {
    ["shipping", "brewing", "account"].map(page).concat()
}

async fn full_text(client: &Client, reference: &mut Reference) {
    let (text, mut own, mut native) = (long_text(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        native.push(reference.embed(&text)["seconds"].as_f64().unwrap() * 1000.0);
        own.push(milliseconds(embed(client, &text)).await);
    }
    let (own, native) = (percentile(own, 50), percentile(native, 50));
    println!(
        "| 256 tokens, of onnxruntime's | {:.2} times ({own:.0} ms, {native:.0} ms) |",
        own / native
    );
}

async fn new_instance(client: &Client) {
    let pages =
        ["refunds", "returns", "shipping"].map(|name| json!({"id": name, "text": page(name)}));
    client
        .post("/v1/memory/help/documents", json!({"documents": pages}))
        .await
        .ok();
    whorl_e2e::models::reindex(client, "help").await;

    let query = async || {
        let query = json!({"query": "I sent the tea back last week, when will I get my money?"});
        assert_eq!(
            client.post("/v1/memory/help/query", query).await.ok()["warnings"],
            json!([])
        );
    };
    let (mut new, mut warm) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        tokio::time::sleep(UNTIL_INSTANCES_END).await;
        new.push(milliseconds(query()).await);
        query().await;
        warm.push(milliseconds(query()).await);
    }
    let (new, warm) = (percentile(new, 50), percentile(warm, 50));
    println!(
        "| a query in a new instance, of a warm one | {:.2} times ({new:.0} ms, {warm:.0} ms) |",
        new / warm
    );
}

/// Wasm's memory never shrinks, so what an instance holds after a call is its peak.
async fn embedding_memory(app: &App, client: &Client) {
    tokio::time::sleep(UNTIL_INSTANCES_END).await;
    client
        .post(
            "/v1/memory/help/query",
            json!({"query": "delivery", "strategy": "keyword"}),
        )
        .await
        .ok();
    let without = app.process.proportional_mib();

    embed(client, &long_text()).await;
    let question = json!({"namespace": "help", "query": "How long does delivery take?"});
    client.post("/v1/generate", question).await.ok();
    println!(
        "| memory that embedding adds | {:.0} MiB |",
        app.process.proportional_mib() - without
    );
}

/// The claim is in other words, since one that copies its evidence never reaches the model.
async fn entailment_memory(app: &App, client: &Client) {
    let verify = async |checker: &str| {
        let body = json!({
            "evidence": ["Parcels are delivered within three days."],
            "claims": ["Delivery of a parcel takes up to three days."],
            "checker": checker,
        });
        let reply = client.post("/v1/verify", body).await.ok();
        assert_eq!(reply["claims"][0]["checker"], checker, "{reply}");
    };
    tokio::time::sleep(UNTIL_INSTANCES_END).await;
    verify("lexical").await;
    let without = app.process.proportional_mib();

    verify("nli").await;
    println!(
        "| memory that entailment adds | {:.0} MiB |",
        app.process.proportional_mib() - without
    );
}

async fn cosines(client: &Client, reference: &mut Reference) {
    let Some(data) = benchmark_data("retrieval/scifact") else {
        return;
    };
    let mut cosines = Vec::new();
    for file in ["queries.jsonl", "corpus.jsonl"] {
        for record in json_lines(data.join(file)).iter().take(100) {
            let text = record["text"].as_str().unwrap();
            let vectors = [
                embed(client, text).await,
                reference.embed(text)["vector"].take(),
            ];
            let [own, exact] = vectors.map(|it| serde_json::from_value::<Vec<f64>>(it).unwrap());
            cosines.push(own.iter().zip(exact).map(|(a, b)| a * b).sum::<f64>());
        }
    }
    let (median, least) = (percentile(cosines.clone(), 50), percentile(cosines, 0));
    println!("| cosine with onnxruntime's vector | median {median:.4}, least {least:.4} |");
}
