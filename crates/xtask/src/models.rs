//! The built-in models, for running the app from the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use whorl_compose::app_dir;
use whorl_weights::MODELS;

use crate::process;

/// Fetches those that are missing.
pub fn pull(whorl: &Path) -> Result<()> {
    process::run(Command::new(whorl).args(["models", "pull"]))
}

/// Fills the folder that `spin.toml` mounts with those that have been pulled. Spin needs that
/// folder even if there are none.
pub fn stage() -> Result<()> {
    let folder = staged();
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;

    for name in MODELS.map(|model| model.file_name()) {
        if let Some(pulled) = whorl_weights::folder()
            .map(|it| it.join(&name))
            .filter(|it| it.exists())
        {
            fs::copy(pulled, folder.join(&name))?;
        }
    }
    Ok(())
}

/// Says which of them Spin will not find.
pub fn name_missing() {
    for name in MODELS.map(|model| model.file_name()) {
        if !staged().join(&name).exists() {
            eprintln!("The app will run without {name}: run `whorl models pull`, and build again");
        }
    }
}

fn staged() -> PathBuf {
    app_dir().join("models")
}
