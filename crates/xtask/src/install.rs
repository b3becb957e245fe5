//! Installs the clients and servers that the end-to-end tests drive.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Result, ensure};

use crate::process::{is_installed, run};

/// A program that cannot be installed leaves its tests ignored, unless `all` is set.
pub fn test_programs(all: bool) -> Result<()> {
    let python = unless_current(
        "python3",
        "tests/sdk/requirements.txt",
        "target/sdk-venv",
        || {
            run(Command::new("python3").args(["-m", "venv", "target/sdk-venv"]))?;
            run(Command::new("target/sdk-venv/bin/pip").args([
                "install",
                "--quiet",
                "--requirement",
                "tests/sdk/requirements.txt",
            ]))
        },
    );
    let node = unless_current(
        "npm",
        "tests/sdk/package-lock.json",
        "tests/sdk/node_modules",
        || {
            run(Command::new("npm")
                .args(["ci", "--no-audit", "--no-fund"])
                .current_dir("tests/sdk"))
        },
    );
    for error in [python, node, servers()]
        .into_iter()
        .filter_map(Result::err)
    {
        ensure!(!all, error);
        eprintln!("{error}");
    }
    Ok(())
}

/// Redis, and Postgres with pgvector.
pub fn servers() -> Result<()> {
    from_conda_forge("tests/servers.txt", "target/servers")
}

pub fn from_conda_forge(packages: &str, folder: &str) -> Result<()> {
    unless_current("micromamba", packages, folder, || {
        let create = [
            "create",
            "--quiet",
            "--yes",
            "--prefix",
            &format!("./{folder}"),
            "--file",
            packages,
        ];
        run(Command::new("micromamba").args(create).args([
            "--override-channels",
            "--channel",
            "conda-forge",
        ]))
    })
}

/// A copy of `pins` in `folder` marks a finished installation.
#[expect(clippy::disallowed_methods, reason = "a file's time is the machine's")]
fn unless_current(
    program: &str,
    pins: &str,
    folder: &str,
    install: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let (wanted, mark) = (fs::read(pins)?, Path::new(folder).join(".installed"));
    if fs::read(&mark).is_ok_and(|installed| installed == wanted) {
        return Ok(());
    }
    ensure!(
        is_installed(program),
        "`{program}` is not on PATH, so {folder} cannot be made"
    );

    // Half an installation would fail its tests where they should be ignored.
    install().inspect_err(|_| drop(fs::remove_dir_all(folder)))?;
    fs::write(mark, wanted)?;

    // That script decides which tests are ignored, and cargo cannot watch for a file to appear.
    Ok(File::options()
        .write(true)
        .open("tests/build.rs")?
        .set_modified(SystemTime::now())?)
}
