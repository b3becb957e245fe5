//! The built-in models, for running the app from the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use whorl_compose::app_dir;
use whorl_weights::MODELS;

use crate::process;

/// Fetches those that are missing.
pub fn pull(whorl: &Path) -> Result<()> {
    process::run(Command::new(whorl).args(["models", "pull"]))
}

/// Fills the folder that `spin.toml` mounts with those that have been pulled. Spin needs that folder
/// even if there are none.
pub fn stage() -> Result<()> {
    let staged = app_dir().join("models");
    if staged.exists() {
        fs::remove_dir_all(&staged)?;
    }
    fs::create_dir_all(&staged)?;

    for name in MODELS.map(|model| model.file_name()) {
        match whorl_weights::folder()
            .map(|it| it.join(&name))
            .filter(|it| it.exists())
        {
            Some(pulled) => drop(fs::copy(pulled, staged.join(&name))?),
            None => eprintln!(
                "The app will run without {name}: run `whorl models pull`, and build again"
            ),
        }
    }
    Ok(())
}
