//! The key-value store's counters, held in memory behind a log.
//!
//! An increment costs one `write` to the log, where a transaction would cost a dozen system calls.
//! A *fold* adds what the log holds to Spin's own file, and empties the log. Folds are numbered in
//! both, so a crash between those two steps counts nothing twice.

mod file;
mod log;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};

use self::file::KeyValueFile;
use self::log::{Increment, Log};

/// The name of the key-value file in a state directory.
pub const KEY_VALUE_FILE: &str = "sqlite_key_value.db";
const LOG_FILE: &str = "counters.log";

/// The counters of one state directory, which only one process may have open.
pub struct Counters(Mutex<State>);

struct State {
    file: KeyValueFile,
    log: Log,
    next_fold: u32,
    /// What the file holds, for the counters that were used since the last fold.
    folded: HashMap<String, i64>,
    /// What the log adds to each counter.
    unfolded: HashMap<String, i64>,
}

impl Counters {
    /// Opens or makes the files, and takes in the increments that a crash has left in the log.
    pub fn open(state_dir: &Path) -> Result<Self> {
        let cannot_open = |name| format!("cannot open {}", state_dir.join(name).display());
        let file = KeyValueFile::open(&state_dir.join(KEY_VALUE_FILE))
            .with_context(|| cannot_open(KEY_VALUE_FILE))?;
        let last_fold = file.last_fold()?;

        let (mut unfolded, mut next_fold) = (HashMap::new(), last_fold + 1);
        let log = Log::open(&state_dir.join(LOG_FILE), |increment| {
            if increment.fold > last_fold {
                add(&mut unfolded, increment.key, increment.delta);
                next_fold = next_fold.max(increment.fold);
            }
        });
        let log = log.with_context(|| cannot_open(LOG_FILE))?;
        Ok(Self(Mutex::new(State {
            file,
            log,
            next_fold,
            folded: HashMap::new(),
            unfolded,
        })))
    }

    /// Adds to a counter that starts at zero, and returns the sum. An error changes nothing.
    pub fn increment(&self, key: &str, delta: i64) -> Result<i64> {
        tracing::trace!("increment: {key}");
        let mut state = self.state();
        let folded = state.folded_value(key)?;

        let fold = state.next_fold;
        state.log.append(&Increment { fold, key, delta })?;
        Ok(folded.saturating_add(add(&mut state.unfolded, key, delta)))
    }

    /// Whether anything was ever added to this counter.
    pub fn exists(&self, key: &str) -> Result<bool> {
        let state = self.state();
        Ok(state.unfolded.contains_key(key) || state.file.counter(key)?.is_some())
    }

    /// Brings the key-value file up to date. Spin reads that file alone.
    pub fn fold(&self) -> Result<()> {
        let state = &mut *self.state();
        if state.unfolded.is_empty() {
            return Ok(());
        }

        state.file.fold(state.next_fold, &state.unfolded)?;
        state.next_fold += 1;
        state.folded.clear();
        state.unfolded.clear();
        Ok(state.log.clear()?)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn folded_value(&mut self, key: &str) -> Result<i64> {
        if let Some(value) = self.folded.get(key) {
            return Ok(*value);
        }
        let value = self.file.counter(key)?.unwrap_or(0);
        self.folded.insert(key.to_owned(), value);
        Ok(value)
    }
}

/// Returns the new sum.
fn add(sums: &mut HashMap<String, i64>, key: &str, delta: i64) -> i64 {
    let sum = sums.entry(key.to_owned()).or_default();
    *sum = sum.saturating_add(delta);
    *sum
}
