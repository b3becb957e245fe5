//! The `.env` file that holds a local Whorl's secrets.
//!
//! Spin reads that file itself. This reads it the same way, refuses what Spin would misread, and
//! keeps it private to its owner.

#![warn(missing_docs)]

mod parse;

use std::collections::HashMap;
use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow};

use crate::parse::PREFIX;

/// The file's name. Spin looks for it in the working directory.
pub const NAME: &str = ".env";

/// The name in the environment of a Spin variable.
pub fn variable(name: &str) -> String {
    format!("{PREFIX}{}", name.to_uppercase())
}

/// The file's Spin variables, or none if there is no file. Refuses one that other users can read.
pub fn read(path: &Path) -> Result<HashMap<String, String>> {
    if path.exists() {
        require_private(path)?;
    }
    variables(path)
}

/// Refuses a file that Spin would read otherwise than it is written.
pub fn check(path: &Path) -> Result<()> {
    variables(path).map(drop)
}

fn variables(path: &Path) -> Result<HashMap<String, String>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(HashMap::new()),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let text = String::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'));
    let text =
        text.with_context(|| format!("{} is not UTF-8: save it as UTF-8", path.display()))?;
    parse::variables(text.trim_start_matches('\u{feff}'))
        .map_err(|error| anyhow!("{}, {error}", path.display()))
}

/// Adds a random admin token and data key, making the file if there is none.
pub fn add_generated_secrets(path: &Path) -> Result<()> {
    let mut lines = String::from(if path.exists() { "\n" } else { "" });
    for name in ["admin_token", "data_key"] {
        let mut random = [0; 32];
        getrandom::fill(&mut random)
            .map_err(|error| anyhow!("the system gave no random bytes: {error}"))?;
        lines += &format!("{}={}\n", variable(name), hex::encode(random));
    }
    write(OpenOptions::new().append(true), path, &lines)
}

/// Replaces a file that holds secrets with one that is its owner's alone.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    // Written over, it would keep its mode.
    if path.exists() {
        fs::remove_file(path).with_context(|| format!("cannot replace {}", path.display()))?;
    }
    write(OpenOptions::new().write(true).create_new(true), path, text)
}

fn write(options: &mut OpenOptions, path: &Path, text: &str) -> Result<()> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    let written = options
        .create(true)
        .open(path)
        .and_then(|mut file| file.write_all(text.as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(unix)]
fn require_private(path: &Path) -> Result<()> {
    let mode = std::os::unix::fs::PermissionsExt::mode(&fs::metadata(path)?.permissions()) & 0o777;
    let path = path.display();
    anyhow::ensure!(
        mode & !0o600 == 0,
        "{path} holds secrets, and its mode {mode:04o} is wider than 0600: run `chmod 600 {path}`"
    );
    Ok(())
}

#[cfg(not(unix))]
fn require_private(path: &Path) -> Result<()> {
    eprintln!(
        "warning: cannot check who may read {}, which holds secrets",
        path.display()
    );
    Ok(())
}
