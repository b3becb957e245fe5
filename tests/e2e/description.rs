//! The served API description, held against the app by schemathesis.

use serde_json::json;
use tempfile::TempDir;
use whorl_e2e::app::isolated;
use whorl_e2e::{ADMIN_TOKEN, installed};

use crate::cli::run;
use crate::gateway::{acting, app_for};

#[tokio::test]
#[cfg_attr(missing = "python", ignore = "needs the Python packages")]
async fn generated_requests_get_no_server_error_and_only_described_replies() {
    let schemathesis = installed("target/sdk-venv/bin/schemathesis");
    let (provider, dir) = (acting().await, TempDir::new().unwrap());
    let (app, _) = app_for(&provider, json!({})).await;
    let checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance";
    let mut command = isolated(schemathesis, dir.path());
    command.args([
        "run",
        &format!("{}/openapi.yaml", app.url),
        "--url",
        &app.url,
        "--checks",
        checks,
    ]);
    command.args([
        "--header",
        &format!("Authorization: Bearer {ADMIN_TOKEN}"),
        "--header",
        "x-whorl-tenant: acme",
    ]);
    command.args([
        "--phases",
        "fuzzing",
        "--max-examples",
        "12",
        "--seed",
        "1",
        "--suppress-health-check",
        "all",
        "--no-shrink",
    ]);
    let (ok, printed) = run(&mut command).await;
    assert!(ok && printed.contains(" passed"), "{printed}");
}
