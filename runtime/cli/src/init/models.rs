//! The built-in models of a deployment, which must lie within its folder.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use whorl_weights::{FileError, MODELS};

use crate::models;

/// Within the deployment's folder.
pub const FOLDER: &str = "models";

/// Copies those that have been pulled, as far as `room` bytes hold them. True if any is there now.
pub fn copy(deployment: &Path, mut room: u64) -> Result<bool> {
    let (own, pulled) = (deployment.join(FOLDER), models::in_use());
    let mut has_any = false;
    for model in MODELS {
        let copy = own.join(model.file_name());
        let Some(left) = room.checked_sub(model.file_bytes()) else {
            eprintln!(
                "The built-in model {} is left out: the app would be too large for this host.",
                model.name()
            );
            _ = fs::remove_file(copy);
            continue;
        };

        match (models::verify(model, &own), &pulled) {
            (Ok(()), _) => {}
            (Err(_), Some(pulled)) => {
                models::verify(model, pulled)
                    .with_context(|| format!("cannot copy from {}", pulled.display()))?;
                fs::create_dir_all(&own)?;
                fs::copy(pulled.join(model.file_name()), copy)?;
            }
            (Err(FileError::Missing(_)), None) => continue,
            (Err(damaged), None) => return Err(damaged.into()),
        }
        (room, has_any) = (left, true);
    }
    if pulled.is_none() && !has_any {
        eprintln!("There are {}. Run this again afterwards.", models::ABSENT);
    }
    Ok(has_any)
}
