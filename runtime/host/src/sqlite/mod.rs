//! SQLite with group commit.
//!
//! Each guest has a connection of its own, for its reads, pragmas and transactions. A write that
//! stands alone goes to the one [`Writer`] instead, where it shares a transaction with the writes
//! of other guests, and returns once that has committed. So a guest sees what it would on Spin, as
//! long as it uses no temporary table and asks for `changes()` or `last_insert_rowid()` only inside
//! a transaction.
//!
//! A short statement runs on its guest's thread, since a change of threads costs more than it does.
//! Waiting for the write lock takes no thread, and waiting for the disk takes one that serves
//! nobody.

mod checkpoints;
mod connection;
mod settings;
mod statement;
#[cfg(test)]
mod tests;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::connection::Connection;
pub use self::statement::Result;
use self::writer::Writer;

/// The name of the database in a state directory.
pub const DATABASE_FILE: &str = "sqlite_db.db";

/// The database of one state directory.
pub struct Database {
    path: PathBuf,
    writer: Arc<Writer>,
}

impl Database {
    /// Succeeds whatever is wrong with the file, which is for the app to report.
    pub fn open(state_dir: &Path) -> std::io::Result<Self> {
        let path = state_dir.join(DATABASE_FILE);
        let writer = Arc::new(Writer::new(path.clone()));
        checkpoints::start(path.clone(), &writer)?;
        Ok(Self { path, writer })
    }

    pub fn connect(&self) -> Result<Connection> {
        Connection::open(&self.path, Arc::clone(&self.writer))
    }
}
