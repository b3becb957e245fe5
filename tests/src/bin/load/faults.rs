//! Calls and writes while the process dies, the disk fills, or a server is out.

use std::cell::Cell;
use std::process::Command;
use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use tempfile::TempDir;
use tokio::time::sleep;
use whorl_e2e::instant::{CHAT, TOKENS_A_CALL, Upstream, chat};
use whorl_e2e::{Backend, Launch, Stores, eventually};

use crate::books::{Acknowledged, TENANT, spend_all};

pub async fn crashes(runtime: &str) -> String {
    let mut reports = String::new();
    for store in ["key_value", "sqlite"] {
        reports += &format!("\n  {store}: {}", survive_kills(runtime, store).await);
    }
    format!("100 kills, and the cap held{reports}")
}

async fn survive_kills(runtime: &str, budgets_in: &str) -> String {
    const CAP: u64 = 2_000_000;
    let (upstream, acknowledged) = (Upstream::start().await, Acknowledged::default());
    let launch = Launch::new(&format!(
        "budgets_in = \"{budgets_in}\"\n{}",
        upstream.config()
    ))
    .runtime(runtime);
    let mut app = launch.start_in(TempDir::new().unwrap()).await;
    let client = app
        .tenant(TENANT, json!({"limits": {"daily_tokens": CAP}}))
        .await;
    for round in 0..100 {
        let client = client.at(&app.url);
        let writers =
            join_all((0..4).map(async |_| while acknowledged.write(&client, 429).await.is_ok() {}));
        let crash = async {
            sleep(Duration::from_millis(100 + round * 37 % 200)).await;
            app.kill()
        };
        app = launch.start_in(tokio::join!(crash, writers).0).await;
    }
    let client = client.at(&app.url);
    spend_all(&client, &upstream, CAP).await;
    acknowledged.check(&app, &client, &upstream).await
}

pub async fn full_disk(runtime: &str) -> String {
    let (upstream, acknowledged, dir) = (
        Upstream::start().await,
        Acknowledged::default(),
        TempDir::new().unwrap(),
    );
    let disk = dir.path().join(".spin");
    let mount = |arguments: &[&str]| {
        assert!(
            Command::new("mount")
                .args(arguments)
                .arg(&disk)
                .status()
                .unwrap()
                .success()
        )
    };
    std::fs::create_dir(&disk).unwrap();
    mount(&["-t", "tmpfs", "-o", "size=64m", "tmpfs"]);
    let app = Launch::new(&upstream.config())
        .runtime(runtime)
        .start_in(dir)
        .await;
    let client = app.tenant(TENANT, json!({})).await;
    acknowledged.write(&client, 503).await.unwrap();
    std::fs::write(disk.join("ballast"), vec![0; 64 << 20]).unwrap_err();
    while acknowledged.refusals.get() < 20 {
        assert!(acknowledged.tries.get() < 10_000, "the disk never filled");
        acknowledged.write(&client, 503).await.unwrap();
    }
    std::fs::remove_file(disk.join("ballast")).unwrap();
    client.post(CHAT, chat(1, false)).await.ok();
    format!(
        "a full disk, and then room again: {}",
        acknowledged.check(&app, &client, &upstream).await
    )
}

pub async fn outages(runtime: &str) -> String {
    let mut reports = Vec::new();
    for (name, backend) in [
        ("Redis", Backend::Redis),
        ("Postgres", Backend::Postgres),
        ("both", Backend::Both),
    ] {
        let stores = Stores::start(backend).await;
        reports.push(format!("\n  {name}: {}", outlast(stores, runtime).await));
    }
    format!(
        "each server stalled and restarted three times, and the cap held{}",
        reports.concat()
    )
}

async fn outlast(mut stores: Stores, runtime: &str) -> String {
    let (upstream, acknowledged, is_over) = (
        Upstream::start().await,
        Acknowledged::default(),
        Cell::new(false),
    );
    let app = stores
        .launch(&upstream.config())
        .runtime(runtime)
        .start()
        .await;
    let client = app.tenant(TENANT, json!({})).await;
    let writers = join_all((0..4).map(async |_| {
        while !is_over.get() {
            acknowledged.write(&client, 503).await.unwrap();
            sleep(Duration::from_millis(10)).await;
        }
    }));
    let recovery = async || {
        let before = acknowledged.calls.get();
        eventually("calls succeed again", async || {
            (acknowledged.calls.get() > before + 20).then_some(())
        })
        .await;
    };
    let faults = async {
        for _ in 0..3 {
            recovery().await;
            for server in stores.servers() {
                server.stall(true);
                sleep(Duration::from_secs(3)).await;
                server.stall(false);
                recovery().await;
                server.crash_and_restart().await;
                recovery().await;
            }
        }
        is_over.set(true);
    };
    tokio::join!(faults, writers);
    // An instance leaves Redis alone for a second after a failure, though another may be served.
    sleep(Duration::from_secs(1)).await;

    let cap = (upstream.calls() + 200) * TOKENS_A_CALL;
    app.admin
        .patch(
            &format!("/v1/admin/tenants/{TENANT}"),
            json!({"limits": {"daily_tokens": cap}}),
        )
        .await
        .ok();
    spend_all(&client, &upstream, cap).await;
    acknowledged.check(&app, &client, &upstream).await
}
