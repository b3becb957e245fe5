//! `cargo xtask test`.

use anyhow::{Result, bail};
use whorl_compose::{PUBLIC_COMPONENT, Profile, Variant};

use crate::process::{self, cargo, is_installed};
use crate::{build, install, models};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Runtime {
    /// The native tests, and the end-to-end tests on the built-in host
    Builtin,
    /// The end-to-end tests on Spin
    Spin,
}

pub fn run(all: bool, runtime: Option<Runtime>, filter: Option<&str>) -> Result<()> {
    install::test_programs(all)?;
    build::wasm(Profile::Quick, &Variant::ALL)?;
    build::builder(Profile::Quick)?.packages(&[PUBLIC_COMPONENT, "spin-caller", "spin-guarded"])?;

    // Always the same packages, so that features resolve alike and nothing is compiled twice.
    let on_workspace = |subcommand| {
        let mut command = cargo(&[subcommand, "--locked", "--workspace"]);
        if all {
            command.env("WHORL_TEST_ALL", "true");
        }
        command
    };
    process::run(on_workspace("build").arg("--all-targets"))?;

    let whorl = build::program("debug", "whorl");
    let has_models = match models::pull(&whorl) {
        Err(error) if all => return Err(error),
        pulled => pulled.is_ok(),
    };
    if !has_models {
        println!("skipped: the tests of the built-in models, because those could not be fetched");
    }

    let test = |runtime: &str, targets: &[&str]| {
        let mut test = on_workspace("test");
        test.arg("--no-fail-fast")
            .args(targets)
            .args(filter)
            .env("WHORL_TEST_RUNTIME", runtime);
        if !has_models {
            test.args(["--", "--skip", "with_models::"]);
        }
        process::run(test.env("WHORL_TEST_BINARY", &whorl))
    };
    if runtime != Some(Runtime::Spin) {
        test("builtin", &[])?;
    }
    match runtime {
        Some(Runtime::Builtin) => Ok(()),
        _ if is_installed("spin") => test("spin", &["--test", "e2e"]),
        Some(Runtime::Spin) => bail!("`spin` is not on PATH"),
        None => {
            println!("skipped: the end-to-end suite on Spin, because `spin` is not on PATH");
            Ok(())
        }
    }
}
