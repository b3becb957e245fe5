//! The composed app, and the programs around it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use whorl_compose::{Builder, Profile, TARGET, Variant, app_dir, root};

use crate::models;
use crate::process::{cargo, run};

pub fn target_dir() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub fn program(profile: &str, name: &str) -> PathBuf {
    target_dir()
        .join(profile)
        .join(name)
        .with_extension(std::env::consts::EXE_EXTENSION)
}

/// Installs the Wasm target if it is missing.
pub fn builder(profile: Profile) -> Result<Builder> {
    if !whorl_compose::has_target()? {
        run(Command::new("rustup").args(["target", "add", TARGET]))?;
    }
    Ok(Builder {
        target_dir: target_dir(),
        profile,
    })
}

pub fn wasm(profile: Profile, variants: &[Variant]) -> Result<()> {
    builder(profile)?.app(variants, &app_dir())?;
    models::stage()
}

pub fn env_file() -> Result<()> {
    let path = Path::new(whorl_env_file::NAME);
    if !path.exists() {
        whorl_env_file::add_generated_secrets(path)?;
        eprintln!("Wrote {} with a new admin token", path.display());
    }
    // `spin up` comes next, and checks nothing.
    whorl_env_file::check(path)
}

/// The `whorl` that is shipped: fully optimised, with both variants of the app inside.
pub fn release_binary() -> Result<PathBuf> {
    wasm(Profile::Full, &Variant::ALL)?;
    run(
        cargo(&["build", "--locked", "--release", "--package", "whorl"])
            .env("WHORL_COMPOSED_APP", app_dir()),
    )?;
    Ok(program("release", "whorl"))
}

/// The `whorl` that is soonest ready. It reads the app from the target folder.
pub fn quick_binary() -> Result<PathBuf> {
    wasm(Profile::Quick, &[Variant::Usual])?;
    run(&mut cargo(&[
        "build",
        "--locked",
        "--profile",
        "quick",
        "--package",
        "whorl",
    ]))?;
    Ok(program("quick", "whorl"))
}
