//! `cargo xtask fuzz`.

use anyhow::{Result, ensure};

use crate::build;
use crate::process::{self, cargo, is_installed};

pub fn run(seconds: u32) -> Result<()> {
    ensure!(
        is_installed("cargo-fuzz"),
        "run `cargo install --locked cargo-fuzz` first"
    );
    let corpus = build::target_dir().join("fuzz-corpus");
    std::fs::create_dir_all(&corpus)?;
    // The code is safe Rust, and without a sanitizer it builds on the stable toolchain.
    let mut fuzz = cargo(&[
        "fuzz",
        "run",
        "--fuzz-dir",
        "tests/fuzz",
        "--sanitizer",
        "none",
    ]);
    fuzz.args(["--features", "libfuzzer", "parsers"])
        .arg(corpus)
        .arg("tests/fuzz/inputs");
    process::run(fuzz.args(["--", "-timeout=10", &format!("-max_total_time={seconds}")]))
}
