//! Builds, runs, tests and measures Whorl. It does not link Wasmtime, so that it starts quickly.

mod bench;
mod build;
mod dist;
mod fuzz;
mod install;
mod models;
mod process;
mod test;
mod up;

use anyhow::Result;
use clap::Parser;
use whorl_compose::{Profile, Variant};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build the app quickly and run it, with the built-in models, and a demo on first use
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
        /// Only on this runtime
        #[arg(long)]
        runtime: Option<test::Runtime>,
        /// Run only the tests whose names hold this
        filter: Option<String>,
    },
    /// Leave target/release/whorl, with the app inside it
    Build,
    /// Leave target/whorl.wasm and target/models for `spin up`, and write .env if there is none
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
        /// Passed on to it, such as the parts or rows to measure
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
}

fn main() -> Result<()> {
    std::env::set_current_dir(whorl_compose::root())?;
    match Task::parse() {
        Task::Up { arguments } => up::run(&arguments),
        Task::Test {
            all,
            runtime,
            filter,
        } => test::run(all, runtime, filter.as_deref()),
        Task::Build => build::release_binary().map(drop),
        Task::Wasm => {
            build::wasm(Profile::Full, &Variant::ALL)?;
            models::name_missing();
            build::env_file()
        }
        Task::Dist => dist::dist(),
        Task::Fuzz { seconds } => fuzz::run(seconds),
        Task::Bench {
            benchmark,
            arguments,
        } => bench::run(benchmark, &arguments),
    }
}
