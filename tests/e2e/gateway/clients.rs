//! The vendors' own SDKs and a real coding client, unchanged, against the running app.

use std::fs;

use serde_json::json;
use tempfile::TempDir;
use whorl_e2e::actor::Block;
use whorl_e2e::app::isolated;
use whorl_e2e::{ADMIN_TOKEN, installed, root};

use super::*;
use crate::cli::run;

/// A running app for a suite in another language, and that suite's `SUITE_TARGET`: the app's URL
/// and made-up keys.
pub async fn suite_target(provider: &Provider) -> (App, String) {
    let (app, client) = app_for(provider, json!({})).await;
    let refunds = json!({
        "id": "refunds",
        "url": "https://shop.example/refunds",
        "text": "The café 🙂 pays. Refunds take 30 days.",
    });
    crate::support::store(&client, "help", json!([refunds])).await;
    let spent = app
        .tenant("spent", json!({"limits": {"daily_tokens": 0}}))
        .await;
    let target =
        json!({"url": app.url, "key": client.key, "spent_key": spent.key, "admin": ADMIN_TOKEN});
    (app, target.to_string())
}

async fn run_suite(program: std::path::PathBuf, arguments: &[&str]) {
    let provider = acting().await;
    let (_app, target) = suite_target(&provider).await;
    let (ok, printed) = run(isolated(program, &root().join("tests/sdk"))
        .args(arguments)
        .env("SUITE_TARGET", target))
    .await;
    assert!(ok && provider.calls() > 50, "{printed}");
}

#[tokio::test]
#[cfg_attr(missing = "python", ignore = "needs the Python packages")]
async fn the_python_sdks_work_in_every_direction() {
    let python = installed("target/sdk-venv/bin/python");
    run_suite(
        python,
        &[
            "-m",
            "pytest",
            "-q",
            "-x",
            "-p",
            "no:cacheprovider",
            "--ignore",
            "client",
        ],
    )
    .await;
}

#[tokio::test]
#[cfg_attr(missing = "node", ignore = "needs the npm packages")]
async fn the_typescript_sdks_work_in_every_direction() {
    let tsx = installed("tests/sdk/node_modules/.bin/tsx");
    run_suite(tsx, &["--test", "sdks.test.ts"]).await;
}

/// Runs the test below in a network namespace that has nothing but loopback.
#[tokio::test]
#[cfg_attr(
    any(missing = "node", missing = "namespaces"),
    ignore = "needs Codex, `unshare` and `ip`"
)]
async fn a_coding_client_completes_a_tool_using_turn_with_no_network() {
    let mut inner = whorl_e2e::in_namespaces();
    inner.arg(std::env::current_exe().unwrap());
    let (ok, printed) = run(inner.args([
        "--ignored",
        "--exact",
        "gateway::clients::codex_reads_a_file",
    ]))
    .await;
    assert!(ok && printed.contains("1 passed"), "{printed}");
}

const CODEX: &str = "tests/sdk/node_modules/.bin/codex";

#[tokio::test]
#[ignore = "runs only inside the network namespace of the test above"]
async fn codex_reads_a_file() {
    let interfaces = fs::read_to_string("/proc/net/route").unwrap();
    assert_eq!(
        interfaces.lines().skip(1).count(),
        0,
        "there is a route out of this namespace"
    );
    let provider = Provider::start(|_, request| {
        let blocks = if request.body.to_string().contains("the word is heliotrope") {
            vec![Block::Text("It says heliotrope.".into())]
        } else {
            vec![
                Block::Thinking("Read it."),
                Block::Call {
                    id: "call_1",
                    name: "exec_command".into(),
                    arguments: json!({"cmd": "cat note.txt"}),
                },
            ]
        };
        actor::reply(request, &blocks)
    })
    .await;
    let (app, client) = app_for(&provider, json!({"limits": {"daily_tokens": 1_000_000}})).await;
    for model in ["messages", "chat"] {
        let (home, work) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        fs::write(work.path().join("note.txt"), "the word is heliotrope").unwrap();
        let whorl = format!(
            "model_providers.whorl={{name='Whorl',base_url='{}/v1',env_key='WHORL_KEY',wire_api='responses'}}",
            app.url
        );
        let mut codex = isolated(root().join(CODEX), work.path());
        codex
            .env("HOME", home.path())
            .env("WHORL_KEY", client.key.as_ref().unwrap());
        codex.args([
            "exec",
            "--skip-git-repo-check",
            "--sandbox",
            "danger-full-access",
            "--model",
            model,
        ]);
        for setting in [&whorl, "model_provider=whorl", "web_search=disabled"] {
            codex.args(["--config", setting]);
        }
        let (ok, printed) = run(codex.arg("What does note.txt say?")).await;
        assert!(ok && printed.contains("It says heliotrope."), "{printed}");
        assert!(
            last_sent(&provider).to_string().contains(actor::SIGNATURE),
            "the signed reasoning was lost"
        );
    }
    assert_eq!(client.tokens_today().await, 4 * 47);
}
