//! `cargo xtask bench`.

use anyhow::Result;
use clap::ValueEnum;
use whorl_compose::{Profile, Variant, artifact};

use crate::process::{self, cargo};
use crate::{build, install, models};

const BARE_PROXY: &str = "whorl-bare-proxy";

/// Each is a program in `tests/src/bin`.
#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Benchmark {
    /// The app's size, and its speed beside bare proxies and other gateways
    #[default]
    Throughput,
    /// Slow streams, bad providers and clients, huge input, heavy neighbours, faults, and a soak
    Load,
    /// Search quality, and vector search beside NumPy
    Retrieval,
    /// The built-in models beside onnxruntime, and the answers that they pick
    Inference,
    /// The accuracy of the claim checkers
    Verification,
    /// Right and wrong hits of the semantic cache
    SemanticCache,
    /// Personal data beside Presidio, injections, and awkward text
    Guardrails,
}

pub fn run(benchmark: Benchmark, arguments: &[String]) -> Result<()> {
    let whorl = build::release_binary()?;
    let name = benchmark
        .to_possible_value()
        .map(|name| name.get_name().to_owned())
        .unwrap_or_default();
    let mut bench = cargo(&[
        "run",
        "--locked",
        "--release",
        "--package",
        "whorl-e2e",
        "--bin",
        &name,
        "--",
    ]);

    match benchmark {
        Benchmark::Throughput => {
            build::builder(Profile::Full)?.packages(&[BARE_PROXY])?;
            bench
                .arg(Variant::Usual.path())
                .arg(artifact(&build::target_dir(), BARE_PROXY));
        }
        Benchmark::Load => install::servers()?,
        Benchmark::Guardrails => {
            install::from_conda_forge("tests/bench/presidio.yml", "target/bench-presidio")?
        }
        Benchmark::Retrieval
        | Benchmark::Inference
        | Benchmark::Verification
        | Benchmark::SemanticCache => {
            models::pull(&whorl)?;
            install::servers()?;
            install::from_conda_forge("tests/bench/python.txt", "target/bench-python")?;
        }
    }
    process::run(bench.args(arguments).env("WHORL_TEST_BINARY", whorl))
}
