//! The composed app, and the programs around it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use whorl_compose::{TARGET, app_path, root};

use crate::process::{cargo, run};

pub fn target_dir() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub fn program(profile: &str, name: &str) -> PathBuf {
    target_dir().join(profile).join(name).with_extension(std::env::consts::EXE_EXTENSION)
}

pub fn wasm() -> Result<()> {
    if !whorl_compose::has_target()? {
        run(Command::new("rustup").args(["target", "add", TARGET]))?;
    }
    whorl_compose::app(&target_dir(), &app_path())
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

pub fn binary() -> Result<PathBuf> {
    wasm()?;
    run(cargo(&["build", "--locked", "--release", "--package", "whorl"]).env("WHORL_COMPOSED_APP", app_path()))?;
    Ok(program("release", "whorl"))
}
