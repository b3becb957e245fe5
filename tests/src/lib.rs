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
pub mod storage_work;
pub mod stores;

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

/// The value that so many in a hundred lie below.
pub fn percentile<T: PartialOrd + Copy>(mut values: Vec<T>, percent: usize) -> T {
    values.sort_by(|first, second| first.partial_cmp(second).unwrap());
    values[(values.len() * percent / 100).min(values.len() - 1)]
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A program that `cargo xtask test` installs. `build.rs` tells how a test is ignored without it.
pub fn installed(path: &str) -> PathBuf {
    let program = root().join(path);
    assert!(
        program.exists(),
        "{path} is not installed: run `cargo xtask test`"
    );
    program
}

/// The folder of the built-in models, which `cargo xtask test` fills.
pub fn pulled_models() -> PathBuf {
    let folder = std::path::absolute(whorl_weights::folder().unwrap()).unwrap();
    let is_there = |model: &&whorl_weights::Model| folder.join(model.file_name()).exists();
    assert!(
        whorl_weights::MODELS.iter().all(is_there),
        "run `whorl models pull`"
    );
    folder
}

/// Runs its arguments where loopback is the only network, and mounts are private.
pub fn in_namespaces() -> Command {
    let script = "ip link set lo up && ulimit -n \"$(ulimit -Hn)\" && exec \"$@\"";
    let mut unshare = Command::new("unshare");
    unshare.args([
        "--net",
        "--mount",
        "--map-root-user",
        "sh",
        "-c",
        script,
        "sh",
    ]);
    unshare
}

/// Starts this program again in such namespaces. Returns only in there.
pub fn enter_namespaces() {
    const MARK: &str = "WHORL_TEST_IN_NAMESPACES";
    if std::env::var_os(MARK).is_none() {
        let failure = in_namespaces()
            .args(std::env::args_os())
            .env(MARK, "")
            .exec();
        panic!("this needs Linux's `unshare` and `ip`: {failure}");
    }
}

/// The built-in host, and Spin if it is on `PATH`.
pub fn runtimes() -> impl Iterator<Item = &'static str> {
    let spin = Command::new("spin").arg("--version").output();
    ["builtin"]
        .into_iter()
        .chain(spin.is_ok().then_some("spin"))
}

/// A public data set in `WHORL_TEST_DATA`. `build.rs` tells how a test is ignored without it.
pub fn test_data(name: &str) -> PathBuf {
    benchmark_data(name).expect("this test needs that data")
}

/// A public data set in `WHORL_TEST_DATA`, for a benchmark that can go on without it.
pub fn benchmark_data(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("WHORL_TEST_DATA").map(|folder| Path::new(&folder).join(name));
    let found = path.filter(|path| path.exists());
    if found.is_none() {
        eprintln!("`{name}` is not in the folder that WHORL_TEST_DATA names");
    }
    found
}
