//! Compresses the composed app for release builds to embed. Others load the file that xtask leaves.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

/// xtask sets it to a folder in which it has composed the app already.
const PREBUILT: &str = "WHORL_COMPOSED_APP";
const BUILDS: [&str; 2] = ["whorl.wasm", "whorl-portable.wasm"];

/// What cargo sets for a build script, and would carry the host's flags into the inner build.
const HOST_BUILD_VARIABLES: [&str; 4] =
    ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_TARGET"];

fn main() -> Result<()> {
    let root = folder("CARGO_MANIFEST_DIR")?.join("../..");
    println!("cargo::rustc-check-cfg=cfg(embedded_app)");
    println!("cargo::rerun-if-changed=../../fixtures/help-centre");
    // The profile `quick` inherits from `release`, and goes by its name here.
    if env::var("PROFILE")? != "release" || env::var("OPT_LEVEL")? == "0" {
        return Ok(());
    }

    println!("cargo::rustc-cfg=embedded_app");
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    let out = folder("OUT_DIR")?;
    let composed = match folder(PREBUILT) {
        Ok(prebuilt) => {
            for build in BUILDS {
                println!("cargo::rerun-if-changed={}", prebuilt.join(build).display());
            }
            prebuilt
        }
        Err(_) => compose(&root, &out)?,
    };
    BUILDS.into_iter().try_for_each(|build| compress(&composed.join(build), &out.join(format!("{build}.gz"))))
}

fn folder(variable: &str) -> Result<PathBuf> {
    env::var_os(variable).map(PathBuf::from).with_context(|| format!("{variable} is not set"))
}

/// For `cargo install`. The composer is run and not linked, so that no other build compiles it.
fn compose(root: &Path, out: &Path) -> Result<PathBuf> {
    for source in ["components", "crates", "wit", "docs/openapi.yaml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }

    // A target folder of its own: the outer cargo holds the lock on the usual one.
    let target_dir = out.join("target");
    fs::create_dir_all(&target_dir)?;
    let mut cargo = Command::new(folder("CARGO")?);
    cargo.current_dir(root).args(["run", "--locked", "--package", "whorl-compose", "--target-dir"]);
    cargo.arg(&target_dir).arg("--").arg(&target_dir).stdout(io::stderr());
    for variable in HOST_BUILD_VARIABLES {
        cargo.env_remove(variable);
    }
    ensure!(cargo.status().context("cannot run cargo")?.success(), "the app was not composed");
    Ok(target_dir)
}

fn compress(from: &Path, to: &Path) -> Result<()> {
    let mut encoder = GzEncoder::new(File::create(to)?, Compression::default());
    io::copy(&mut File::open(from).with_context(|| format!("cannot read {}", from.display()))?, &mut encoder)?;
    encoder.finish()?;
    Ok(())
}
