//! Spin's default key-value store: a SQLite file, in which a counter is eight little-endian bytes.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::{Connection, OptionalExtension, Result, TransactionBehavior};

use crate::app::LABEL;

/// Write-ahead mode stays with the file, and saves Spin most of the disk syncs of an increment.
const SET_UP: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS spin_key_value (
        store TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (store, key))";
const READ: &str = "SELECT value FROM spin_key_value WHERE store = ? AND key = ?";
const WRITE: &str =
    "INSERT INTO spin_key_value VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value";

pub struct KeyValueFile(Connection);

impl KeyValueFile {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch(SET_UP)?;
        Ok(Self(connection))
    }

    pub fn counter(&self, key: &str) -> Result<Option<i64>> {
        read(&self.0, key)
    }

    /// The number of the last fold. It is kept as the `user_version`, which Spin does not use.
    pub fn last_fold(&self) -> Result<u32> {
        self.0
            .pragma_query_value(None, "user_version", |row| row.get(0))
    }

    /// Adds all the deltas and notes the fold's number, or does nothing.
    pub fn fold(&mut self, number: u32, deltas: &HashMap<String, i64>) -> Result<()> {
        let transaction = self
            .0
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        for (key, delta) in deltas {
            let sum = read(&transaction, key)?.unwrap_or(0).saturating_add(*delta);
            transaction
                .prepare_cached(WRITE)?
                .execute((LABEL, key, sum.to_le_bytes()))?;
        }
        transaction.pragma_update(None, "user_version", number)?;
        transaction.commit()
    }
}

fn read(connection: &Connection, key: &str) -> Result<Option<i64>> {
    connection
        .prepare_cached(READ)?
        .query_row((LABEL, key), |row| row.get(0).map(i64::from_le_bytes))
        .optional()
}
