//! The commands of `docs/guide.md`.

use serde_json::json;
use tempfile::TempDir;
use whorl_e2e::app::{isolated, runtime, whorl};
use whorl_e2e::{App, installed, pulled_models, root};

use crate::cli::run;
use crate::console::chromium;
use crate::support::path_with;

#[tokio::test]
#[cfg_attr(
    any(missing = "node", missing = "python", missing = "chromium"),
    ignore = "needs `tsx`, `python3` and `chromium`"
)]
async fn the_guide_works_as_it_is_written() {
    // The guide's own start then finds the app compiled.
    drop(App::start("").await);

    let folder = TempDir::new().unwrap();
    let program = std::path::PathBuf::from(whorl(folder.path()).get_program());
    let target =
        json!({"folder": folder.path(), "runtime": runtime(), "executablePath": chromium()});
    let tsx = installed("tests/sdk/node_modules/.bin/tsx");
    let (ok, printed) = run(isolated(tsx, &root().join("tests/sdk"))
        .args(["--test", "guide.test.ts"])
        .env("PATH", path_with(program.parent().unwrap()))
        .env("WHORL_MODELS", pulled_models())
        .env("SUITE_TARGET", target.to_string()))
    .await;
    assert!(ok, "{printed}");
}
