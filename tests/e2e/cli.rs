//! `whorl up`, `check` and `demo`, and the root manifest under plain Spin.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use whorl_e2e::app::{isolated, runtime, whorl};
use whorl_e2e::{ADMIN_TOKEN, App};

use crate::support::command;

const NEEDS_A_KEY: &str =
    "[providers.claude]\nkind = \"anthropic\"\n[models.m]\nprovider = \"claude\"\n";

/// Whether it succeeded, and all that it printed.
pub async fn run(command: &mut Command) -> (bool, String) {
    let command = std::mem::replace(command, Command::new(""));
    let output = tokio::process::Command::from(command)
        .kill_on_drop(true)
        .output()
        .await
        .unwrap();
    (
        output.status.success(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

fn write_env(dir: &Path, text: &str, mode: u32) {
    fs::write(dir.join(".env"), text).unwrap();
    fs::set_permissions(dir.join(".env"), fs::Permissions::from_mode(mode)).unwrap();
}

#[tokio::test]
async fn a_first_run_writes_a_private_env_file_and_the_demos_curl_line_streams_a_cited_answer() {
    let dir = TempDir::new().unwrap();
    let path = dir.path().to_owned();
    let mut up = whorl(&path);
    up.args(["up", "--listen", "127.0.0.1:0", "--runtime", &runtime()]);
    let app = App::spawn(up, dir).await;
    assert_eq!(
        fs::metadata(path.join(".env"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );

    let (ok, printed) = run(whorl(&path).args(["demo", "--url", &app.url])).await;
    assert!(ok, "{printed}");
    let curl = printed
        .lines()
        .find(|line| line.starts_with("curl "))
        .unwrap();
    let (ok, stream) = run(isolated("sh", &path).args(["-c", curl])).await;
    assert!(
        ok && stream.contains("event: done") && stream.contains("\"status\":\"supported\""),
        "{stream}"
    );
    assert!(
        stream
            .contains("\"text\":\"A refund takes up to 10 business days to reach your account.\""),
        "{stream}"
    );
}

#[tokio::test]
async fn the_demo_can_be_loaded_twice_and_reports_as_json() {
    let (app, dir) = (App::start("").await, TempDir::new().unwrap());
    for _ in 0..2 {
        let (ok, printed) = run(whorl(dir.path())
            .args(["demo", "--json"])
            .env("WHORL_URL", &app.url)
            .env("WHORL_KEY", ADMIN_TOKEN))
        .await;
        assert!(ok, "{printed}");
        let demo: Value = serde_json::from_str(&printed).unwrap();
        assert_eq!(
            app.client(demo["key"].as_str())
                .get("/v1/memory/help/documents/refunds.md")
                .await
                .ok()["version"],
            1
        );
    }
}

#[tokio::test]
async fn an_operators_command_passes_over_a_tenants_key_that_is_exported_but_not_one_that_is_given()
{
    let (app, dir) = (App::start("").await, TempDir::new().unwrap());
    let key = app.tenant("acme", serde_json::json!({})).await.key.unwrap();
    let list = async |more: &[&str]| {
        run(whorl(dir.path())
            .args(["tenant", "list", "--url", &app.url])
            .args(more)
            .env("SPIN_VARIABLE_ADMIN_TOKEN", ADMIN_TOKEN)
            .env("WHORL_KEY", &key))
        .await
    };

    let (ok, printed) = list(&[]).await;
    assert!(ok && printed.contains("acme"), "{printed}");
    let (ok, printed) = list(&["--key", &key]).await;
    assert!(
        !ok && printed.contains("needs the admin token"),
        "{printed}"
    );
}

#[tokio::test]
async fn a_provider_without_its_secret_stops_up_and_check() {
    let dir = TempDir::new().unwrap();
    fs::write(dir.path().join("mine.toml"), NEEDS_A_KEY).unwrap();
    for arguments in [&["check"][..], &["up", "--listen", "127.0.0.1:0"]] {
        let (ok, printed) = run(whorl(dir.path())
            .args(arguments)
            .args(["--config", "mine.toml"]))
        .await;
        assert!(
            !ok && printed
                .contains("mine.toml: provider `claude` needs the secret `anthropic_api_key`"),
            "{printed}"
        );
    }
}

#[tokio::test]
async fn every_example_passes_the_check() {
    let dir = TempDir::new().unwrap();
    write_env(
        dir.path(),
        "\u{feff}SPIN_VARIABLE_ANTHROPIC_API_KEY=made-up\r\nexport SPIN_VARIABLE_OPENAI_API_KEY='made-up'\r\n",
        0o600,
    );
    let examples = fs::read_dir(whorl_compose::root().join("examples"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for example in examples.filter(|path| path.is_file()) {
        let (ok, printed) = run(whorl(dir.path()).args(["check", "--config"]).arg(example)).await;
        assert!(ok && printed.contains("default model"), "{printed}");
    }
}

#[tokio::test]
async fn a_secrets_file_that_others_can_read_or_that_is_malformed_or_weak_is_refused_without_its_content()
 {
    let dir = TempDir::new().unwrap();
    for (text, mode, cause) in [
        (
            "SPIN_VARIABLE_ADMIN_TOKEN=hunter2\n",
            0o640,
            "wider than 0600",
        ),
        (
            "# keys\nSPIN_VARIABLE_ADMIN_TOKEN hunter2\n",
            0o600,
            ".env, line 2",
        ),
        (
            "SPIN_VARIABLE_ADMIN_TOKEN=hunter2\n",
            0o600,
            "`admin_token` must have at least 16 characters",
        ),
        (
            "SPIN_VARIABLE_ADMIN_TOKEN=hunter2-is-long-enough$Qm9v\n",
            0o600,
            "would not be read as it is written",
        ),
        (
            "SPIN_VARIABLE_OPENAI_API_KEY=#hunter2\n",
            0o600,
            "line 1: SPIN_VARIABLE_OPENAI_API_KEY would not be read",
        ),
    ] {
        write_env(dir.path(), text, mode);
        for arguments in [&["check"][..], &["up", "--listen", "127.0.0.1:0"]] {
            let (ok, printed) = run(whorl(dir.path()).args(arguments)).await;
            assert!(
                !ok && printed.contains(cause) && !printed.contains("hunter2"),
                "{printed}"
            );
        }
    }
}

#[tokio::test]
#[cfg_attr(missing = "spin", ignore = "needs `spin`")]
async fn on_plain_spin_the_health_check_names_a_missing_or_weak_secret() {
    for (variable, problem) in [
        ("config=".into(), None),
        (
            format!("config={NEEDS_A_KEY}"),
            Some("needs the secret `anthropic_api_key`"),
        ),
        ("admin_token=Xk3".into(), Some("at least 16 characters")),
    ] {
        let dir = TempDir::new().unwrap();
        let mut spin = isolated("spin", dir.path());
        spin.args(["up", "--listen", "127.0.0.1:0", "--variable", &variable]);
        spin.arg("--from")
            .arg(whorl_compose::root().join("spin.toml"))
            .arg("--state-dir")
            .arg(dir.path());
        let app = App::spawn(spin, dir).await;
        app.client(None).get("/livez").await.ok();
        let health = app.client(None).get("/healthz").await;
        match problem {
            None => drop(health.ok()),
            Some(problem) => {
                health.refused(503, problem);
                app.client(Some("Xk3"))
                    .get("/v1/prompts")
                    .await
                    .refused(503, problem);
            }
        }
    }
}

#[tokio::test]
async fn tenant_set_changes_only_the_limits_that_it_names_and_leaves_no_tenant_when_refused() {
    let (app, dir) = (
        App::start("[limits]\ndaily_tokens = 500\nmonthly_tokens = 9000").await,
        TempDir::new().unwrap(),
    );
    let whorl = async |line| command(&app.admin, dir.path(), line).await;
    assert_eq!(whorl("tenant set acme --time-zone Nowhere/Land").await.0, 1);
    app.admin
        .get("/v1/admin/tenants/acme")
        .await
        .refused(404, "no tenant");

    for (line, limits) in [
        ("tenant set acme --time-zone UTC", json!([500, 9000])),
        (
            "tenant set acme --requests-per-minute 600",
            json!([500, 9000]),
        ),
        ("tenant set acme --daily-tokens none", json!([null, 9000])),
    ] {
        assert_eq!(whorl(line).await.0, 0);
        let usage = app
            .admin
            .with_header("x-whorl-tenant", "acme")
            .get("/v1/usage")
            .await
            .ok();
        assert_eq!(
            json!([usage["day"]["token_limit"], usage["month"]["token_limit"]]),
            limits,
            "{line}"
        );
    }
    let key: Value = serde_json::from_str(
        &whorl("tenant key acme --allow generate,tokens --json")
            .await
            .1,
    )
    .unwrap();
    assert_eq!(key["allow"], json!(["generate", "tokens"]));
}

#[tokio::test]
async fn a_label_and_then_its_prompt_are_deleted() {
    let (app, dir) = (App::start("").await, TempDir::new().unwrap());
    let client = app.tenant("acme", json!({})).await;
    client
        .post(
            "/v1/prompts/reply/versions",
            json!({"template": "Be warm."}),
        )
        .await
        .ok();
    client
        .put("/v1/prompts/reply/labels/production", json!({"version": 1}))
        .await
        .ok();

    assert_eq!(
        command(&client, dir.path(), "prompt unlabel reply production")
            .await
            .0,
        0
    );
    assert_eq!(
        client.get("/v1/prompts/reply").await.ok()["labels"],
        json!({})
    );
    assert_eq!(
        command(&client, dir.path(), "prompt delete reply").await.0,
        0
    );
    let (status, printed) = command(&client, dir.path(), "prompt delete reply").await;
    assert!(status == 1 && printed.contains("404"), "{printed}");
}

#[tokio::test]
async fn a_command_does_all_its_work_though_nobody_reads_what_it_prints() {
    let (app, dir) = (App::start("").await, TempDir::new().unwrap());
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut demo = tokio::process::Command::from(whorl(dir.path()));
    demo.args(["demo", "--url", &app.url, "--key", ADMIN_TOKEN]);
    assert!(demo.stdout(writer).status().await.unwrap().success());

    let keys = app.admin.get("/v1/admin/tenants/demo/keys").await.ok();
    assert_eq!(keys["data"].as_array().unwrap().len(), 1);
}
