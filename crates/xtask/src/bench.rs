//! `cargo xtask bench`.

use anyhow::Result;
use clap::ValueEnum;
use whorl_compose::{app_path, artifact};

use crate::process::{cargo, run};
use crate::{build, install};

/// Each is a program in `tests/src/bin`.
#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Benchmark {
    /// The app's size, and its speed beside bare proxies and other gateways
    #[default]
    Throughput,
    /// Slow streams, bad providers and clients, huge input, crashes, outages, and a soak
    Load,
    /// Search quality, and vector search beside NumPy
    Retrieval,
    /// The accuracy of the claim checkers
    Verification,
    /// Right and wrong hits of the semantic cache
    SemanticCache,
    /// Personal data beside Presidio, injections, and awkward text
    Guardrails,
}

pub fn bench(benchmark: Benchmark, arguments: &[String]) -> Result<()> {
    let (whorl, name) =
        (build::binary()?, benchmark.to_possible_value().map(|name| name.get_name().to_owned()).unwrap_or_default());
    let mut bench = cargo(&["run", "--locked", "--release", "--package", "whorl-e2e", "--bin", &name, "--"]);
    if let Benchmark::Throughput = benchmark {
        let proxy = "whorl-bare-proxy";
        whorl_compose::build(&build::target_dir(), &[proxy.to_owned()])?;
        bench.arg(app_path()).arg(artifact(&build::target_dir(), proxy));
    } else if let Benchmark::Guardrails = benchmark {
        install::from_conda_forge("tests/bench/presidio.yml", "target/bench-presidio")?;
    } else if let Benchmark::Load = benchmark {
        install::from_conda_forge("tests/servers.txt", "target/servers")?;
    } else {
        install::from_conda_forge("tests/servers.txt", "target/servers")?;
        install::from_conda_forge("tests/bench/python.txt", "target/bench-python")?;
    }
    run(bench.args(arguments).env("WHORL_TEST_BINARY", whorl))
}
