//! The built-in models of a deployment, which must lie within its folder.

use std::fs;
use std::path::Path;

use anyhow::Result;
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

        let mut state = models::verify(model, &own);
        if let (Err(_), Some(pulled)) = (&state, &pulled) {
            state = models::verify(model, pulled);
            if state.is_ok() {
                fs::create_dir_all(&own)?;
                fs::copy(pulled.join(model.file_name()), &copy)?;
            }
        }
        match state {
            Ok(()) => {}
            Err(missing @ FileError::Missing(_)) if !copy.exists() => {
                eprintln!(
                    "The app will run without a built-in model, since {missing}, and this again."
                );
                continue;
            }
            Err(damaged) => return Err(damaged.into()),
        }
        (room, has_any) = (left, true);
    }
    Ok(has_any)
}
