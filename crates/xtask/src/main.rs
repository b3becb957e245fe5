//! Builds, runs, tests and measures Whorl. It does not link Wasmtime, so that it starts quickly.

mod bench;
mod build;
mod dist;
mod fuzz;
mod install;
mod process;
mod test;
mod up;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build and run the app, with a demo on first use
    Up {
        /// Passed on to `whorl up`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Run all tests: on the built-in host, and on Spin too if it is installed
    Test {
        /// Fail instead of skipping a suite, except for one that needs Spin or outside data
        #[arg(long)]
        all: bool,
        /// Run only the tests whose names hold this
        filter: Option<String>,
    },
    /// Leave target/release/whorl, with the app inside it
    Build,
    /// Leave target/whorl.wasm for `spin up`, and write .env if there is none
    Wasm,
    /// Leave the archives and the Wasm of a release in target/dist
    Dist,
    /// Fuzz the parsers and translators. Needs cargo-fuzz and a C++ compiler
    Fuzz {
        #[arg(default_value_t = 600)]
        seconds: u32,
    },
    /// Measure a release build, and print a table
    Bench {
        #[arg(value_enum, default_value_t)]
        benchmark: bench::Benchmark,
        /// Only these parts of it
        parts: Vec<String>,
    },
}

fn main() -> Result<()> {
    std::env::set_current_dir(whorl_compose::root())?;
    match Task::parse() {
        Task::Up { arguments } => up::run(&arguments),
        Task::Test { all, filter } => test::run(all, filter.as_deref()),
        Task::Build => build::binary().map(drop),
        Task::Wasm => build::wasm().and_then(|()| build::env_file()),
        Task::Dist => dist::dist(),
        Task::Fuzz { seconds } => fuzz::run(seconds),
        Task::Bench { benchmark, parts } => bench::bench(benchmark, &parts),
    }
}
