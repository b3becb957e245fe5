//! The folder that holds the embedded stores.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

const LOCK_FILE: &str = "whorl.lock";

/// A process that has just been killed takes a moment to let go.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// For its owner alone, since the databases hold tenants' documents.
pub fn create(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(path)
        .with_context(|| format!("cannot make {}", path.display()))
}

/// Keeps every other `whorl` out, until the file is closed in all processes that have it. A crash
/// closes it too.
///
/// Two apps with different settings would each count a budget in their own way, and together pass
/// its cap.
pub fn lock(path: &Path) -> Result<File> {
    let cannot_lock = || format!("cannot lock {}", path.display());
    let mut options = File::options();
    options.create(true).truncate(false).read(true).write(true);
    let file = options
        .open(path.join(LOCK_FILE))
        .with_context(cannot_lock)?;

    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error).with_context(cannot_lock),
            Err(TryLockError::WouldBlock) if started.elapsed() >= LONGEST_WAIT => bail!(
                "the state directory {} is in use by another `whorl`: stop that one, or give another --state-dir",
                path.display()
            ),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
        }
    }
}
