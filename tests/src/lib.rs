//! Runs the real app on loopback, with scripted providers around it.

pub mod actor;
pub mod app;
pub mod client;
pub mod gather;
pub mod instant;
pub mod models;
pub mod provider;
pub mod scripts;
pub mod server;
pub mod stores;

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub use app::{ADMIN_TOKEN, App, Launch, PROVIDER_KEY};
pub use client::{Client, Reply};
pub use provider::{Provider, Script};
pub use stores::{Backend, Stores};

/// Polls until `check` gives a value. The bound only keeps a broken build from hanging.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    for _ in 0..1200 {
        if let Some(value) = check().await {
            return value;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("gave up waiting until {what}");
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A program that `cargo xtask test` installs. Without it a test is skipped, or fails under `--all`.
pub fn installed(path: &str) -> Option<PathBuf> {
    required(Some(root().join(path)).filter(|path| path.exists()), path)
}

pub fn on_path(program: &str) -> Option<()> {
    required(Command::new(program).arg("--version").output().ok().map(drop), &format!("`{program}`"))
}

pub fn network_namespaces() -> Option<()> {
    let probe = in_namespaces().arg("true").output();
    required(probe.is_ok_and(|probe| probe.status.success()).then_some(()), "`unshare --net` with `ip`")
}

/// Runs its arguments where loopback is the only network, and mounts are private.
pub fn in_namespaces() -> Command {
    let script = "ip link set lo up && ulimit -n \"$(ulimit -Hn)\" && exec \"$@\"";
    let mut unshare = Command::new("unshare");
    unshare.args(["--net", "--mount", "--map-root-user", "sh", "-c", script, "sh"]);
    unshare
}

/// Starts this program again in such namespaces. Returns only in there.
pub fn enter_namespaces() {
    const MARK: &str = "WHORL_TEST_IN_NAMESPACES";
    if std::env::var_os(MARK).is_none() {
        let failure = in_namespaces().args(std::env::args_os()).env(MARK, "").exec();
        panic!("this needs Linux's `unshare` and `ip`: {failure}");
    }
}

/// The built-in host, and Spin if it is on `PATH`.
pub fn runtimes() -> impl Iterator<Item = &'static str> {
    ["builtin"].into_iter().chain(on_path("spin").map(|()| "spin"))
}

fn required<T>(found: Option<T>, what: &str) -> Option<T> {
    if found.is_none() {
        assert!(std::env::var("WHORL_TEST_ALL").as_deref() != Ok("true"), "this test needs {what}");
        skip(what);
    }
    found
}

/// A public data set, from `WHORL_TEST_DATA` or from `shared/data` beside the checkout.
pub fn outside_data(name: &str) -> Option<PathBuf> {
    let folder =
        std::env::var_os("WHORL_TEST_DATA").map_or_else(|| root().join("../shared/data"), PathBuf::from).join(name);
    if !folder.exists() {
        skip(&format!("the outside data `{name}`"));
    }
    folder.exists().then_some(folder)
}

/// Written past the test runner's capture, so that it is seen.
pub fn skip(for_want_of: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    std::io::stderr().write_all(format!("skipped: {test}, for want of {for_want_of}\n").as_bytes()).unwrap();
}
