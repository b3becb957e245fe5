//! The app's size, and a budgeted call's throughput beside a bare Wasm proxy's, in one run.
//!
//! `cargo xtask bench` builds what it needs, and passes the composed app and the proxy.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::Method;
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};
use whorl_e2e::provider::{self, Response};
use whorl_e2e::{Client, Launch, scripts};

const CONNECTIONS: usize = 32;
const WARM_UP: Duration = Duration::from_secs(1);
const RUN: Duration = Duration::from_secs(5);

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [app, proxy] = paths.as_slice() else { panic!("usage: bench APP.wasm PROXY.wasm") };
    println!("composed Wasm: {:.2} MB\n", std::fs::metadata(app).unwrap().len() as f64 / 1e6);
    println!("| Runtime | Call | Requests/s | Of the bare proxy | p50, one connection | p99, one connection |");
    println!("|---|---|---|---|---|---|");

    let upstream = instant_upstream().await;
    let config = format!(
        "[providers.instant]\nkind = \"openai_compat\"\nendpoint = \"{upstream}/v1\"\n[models.small]\nprovider = \"instant\"\n\
         price = {{ input = 1 }}\n[limits]\ndaily_tokens = 1_000_000_000_000"
    );
    let text = "Refunds take thirty days to arrive. ".repeat(28);
    let has_spin = std::process::Command::new("spin").arg("--version").output().is_ok();
    for runtime in ["builtin", "spin"].into_iter().filter(|runtime| *runtime != "spin" || has_spin) {
        let bare = Launch::new(&config).runtime(runtime).wasm(proxy).start().await;
        let client = bare.client(None).with_header("x-upstream", upstream.trim_start_matches("http://"));
        let limit = measure(&client, "/", json!({"text": text})).await;
        limit.print(runtime, "bare Wasm proxy", &limit);
        drop(bare);

        let whorl = Launch::new(&config).runtime(runtime).start().await;
        let client = whorl.tenant("bench", json!({})).await;
        client.post("/v1/memory/help/documents", json!({"documents": [{"id": "refunds", "text": text}]})).await.ok();
        for (call, stream) in [("`/v1/chat/completions`", false), ("the same, streamed", true)] {
            let chat = json!({"messages": [{"role": "user", "content": text}], "stream": stream});
            measure(&client, "/v1/chat/completions", chat).await.print(runtime, call, &limit);
        }
        let question = json!({"namespace": "help", "query": "How long do refunds take?"});
        measure(&client, "/v1/generate", question).await.print(runtime, "`/v1/generate`", &limit);
        assert!(client.tokens_today().await > 0, "the calls were not charged");
    }
    if !has_spin {
        println!("\nskipped: Spin, because `spin` is not on PATH");
    }
}

/// Reads each request whole, and answers at once.
async fn instant_upstream() -> String {
    let answer = "Refunds take thirty days [S1].";
    let streamed = Bytes::from(scripts::openai(&[answer], (300, 8)).concat());
    let choice = json!({"index": 0, "message": {"role": "assistant", "content": answer}, "finish_reason": "stop"});
    let whole =
        Bytes::from(json!({"choices": [choice], "usage": {"prompt_tokens": 300, "completion_tokens": 8}}).to_string());
    provider::serve(move |request| {
        let replies = [whole.clone(), streamed.clone()];
        async move {
            let body = request.into_body().collect().await?.to_bytes();
            let reply = replies[usize::from(String::from_utf8_lossy(&body).contains("\"stream\":true"))].clone();
            Ok(Response::new(Full::new(reply).map_err(|never| match never {}).boxed_unsync()))
        }
    })
    .await
}

struct Figures {
    per_second: f64,
    /// Sorted.
    latencies: Vec<Duration>,
}

impl Figures {
    fn print(&self, runtime: &str, call: &str, limit: &Self) {
        let percentile = |percent: usize| self.latencies[self.latencies.len() * percent / 100].as_secs_f64() * 1e3;
        let (rate, share) = (self.per_second, self.per_second / limit.per_second);
        println!(
            "| {runtime} | {call} | {rate:.0} | {share:.2} | {:.1} ms | {:.1} ms |",
            percentile(50),
            percentile(99)
        );
    }
}

async fn measure(client: &Client, path: &str, body: Value) -> Figures {
    let body = Bytes::from(body.to_string());
    let connection = async |duration: Duration| {
        let (start, mut latencies) = (Instant::now(), Vec::new());
        while start.elapsed() < duration {
            let sent = Instant::now();
            let response = client.open(Method::POST, path, body.clone()).await;
            let (status, text) = (response.status(), response.text().await.unwrap());
            assert_eq!(status, 200, "{text}");
            latencies.push(sent.elapsed());
        }
        latencies
    };
    let load = |duration| futures::future::join_all((0..CONNECTIONS).map(move |_| connection(duration)));
    load(WARM_UP).await;
    let start = Instant::now();
    let per_second = load(RUN).await.concat().len() as f64 / start.elapsed().as_secs_f64();
    let mut latencies = connection(RUN / 2).await;
    latencies.sort();
    Figures { per_second, latencies }
}
