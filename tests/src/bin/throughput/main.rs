//! A budgeted call's speed and memory, beside bare proxies and the gateways that are installed, in one run.
//!
//! `cargo xtask bench` passes the composed app and the bare proxy. Further words pick the rows that hold them.

mod figures;
mod peers;

use std::path::Path;
use std::time::Instant;

use figures::{Latency, Subject};
use peers::Peer;
use serde_json::json;
use tempfile::TempDir;
use whorl_e2e::instant::{CHAT, TOKENS_A_CALL, Upstream, chat};
use whorl_e2e::{App, Client, Launch};

/// Each with its line of configuration, and whether the store is filled first.
const VARIANTS: [(&str, &str, bool); 3] =
    [("default", "", false), ("large store", "", true), ("budgets in SQLite", "budgets_in = \"sqlite\"", false)];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    whorl_e2e::enter_namespaces();
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [app, proxy, picked @ ..] = arguments.as_slice() else { panic!("usage: throughput APP.wasm PROXY.wasm") };
    let is_picked = |name: &str| picked.is_empty() || picked.iter().any(|word| name.contains(word));
    println!("composed Wasm: {:.2} MB\n\n{}", std::fs::metadata(app).unwrap().len() as f64 / 1e6, figures::HEAD);

    let upstream = Upstream::start().await;
    let subject = |client| Subject { client, path: CHAT, model: "small" };
    let direct = subject(Client::new(&upstream.url, None)).print_row("no gateway", None, Latency::default()).await;
    let mut notes = Vec::new();
    for runtime in whorl_e2e::runtimes() {
        let launch = |stated: &str| Launch::new(&format!("{stated}\n{}", upstream.config())).runtime(runtime);
        let name = format!("bare Wasm proxy, {runtime}");
        if is_picked(&name) {
            let launch = || launch("").wasm(Path::new(proxy));
            let (bare, start) = restart(&launch(), launch().start().await).await;
            let client = bare.client(None).with_header("x-upstream", upstream.url.trim_start_matches("http://"));
            subject(client).print_row(&name, Some((&bare.process, start)), direct).await;
        }
        for (variant, stated, is_large) in VARIANTS {
            let name = format!("Whorl, {runtime}, {variant}");
            if !is_picked(&name) {
                continue;
            }
            let (whorl, calls_before) = (launch(stated).start().await, upstream.calls());
            let client = whorl.tenant("bench", json!({})).await;
            client.post(CHAT, chat(1, false)).await.ok();
            if is_large {
                whorl.database().execute_batch(include_str!("large.sql")).unwrap();
            }
            // Else the disk is still taking what came before, and every checkpoint waits behind that.
            assert!(std::process::Command::new("sync").status().unwrap().success());
            let (whorl, start) = restart(&launch(stated), whorl).await;
            let subject = subject(client.at(&whorl.url));
            subject.print_row(&name, Some((&whorl.process, start)), direct).await;
            notes.push(format!("{name}: a new instance adds {:.1} ms", subject.new_instance().await));
            assert_eq!(subject.client.tokens_today().await, (upstream.calls() - calls_before) * TOKENS_A_CALL);
        }
    }
    for peer in Peer::ALL.into_iter().filter(|peer| is_picked(peer.name())) {
        if !peer.is_installed() {
            notes.push(format!("{} is not installed", peer.name()));
            continue;
        }
        let (dir, began) = (TempDir::new().unwrap(), Instant::now());
        let (process, subject) = peer.start(&upstream.url, dir.path()).await;
        subject.print_row(peer.name(), Some((&process, began.elapsed())), direct).await;
    }
    println!("\n{}", notes.join("\n"));
}

/// Times a start that finds its compiled code and its database.
async fn restart(launch: &Launch, app: App) -> (App, std::time::Duration) {
    let (dir, began) = (app.kill(), Instant::now());
    (launch.start_in(dir).await, began.elapsed())
}
