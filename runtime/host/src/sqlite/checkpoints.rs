//! Copies the write-ahead log into the database, on a thread that may wait for the disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rusqlite::Connection;

use super::statement::{self, Result};
use super::writer::Writer;
use crate::periodic;

const PERIOD: Duration = Duration::from_millis(50);

/// The length of the log at which it is copied: 32 MiB. A page that was written many times is
/// copied once, so a longer log is cheaper.
const LONG_LOG_PAGES: i64 = 8192;

pub fn start(path: PathBuf, writer: &Arc<Writer>) -> std::io::Result<()> {
    // This connection also keeps the log from being deleted whenever the last guest's closes.
    let mut kept = open(&path).ok();
    periodic::spawn("checkpoints", PERIOD, writer, move |writer| {
        if !writer.take_was_used() {
            return;
        }
        kept = kept.take().or_else(|| open(&path).ok());

        // The log keeps all that was not copied, and the next write leads to another try.
        if let Some(connection) = &kept
            && let Err(error) = checkpoint_if_long(connection, writer)
        {
            tracing::debug!("cannot checkpoint the database: {error}");
        }
    })
}

fn open(path: &Path) -> Result<Connection> {
    let connection = statement::open(path)?;
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA user_version")?;
    Ok(connection)
}

fn checkpoint_if_long(connection: &Connection, writer: &Writer) -> Result<()> {
    let _checkpointing = writer.checkpointing.blocking_lock();
    let pages: i64 = connection.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| row.get(1))?;
    if pages < LONG_LOG_PAGES {
        return Ok(());
    }

    // Most is copied while the writers go on. But the log starts over only once all of it has been
    // copied, so they wait for the little that they have added meanwhile.
    let copy = || statement::run(connection, "PRAGMA wal_checkpoint(PASSIVE)", &[]).map(drop);
    copy()?;
    let _lock = writer.blocking_lock();
    copy()
}
