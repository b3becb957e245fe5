//! Opening a connection, and running one statement on it.

use std::path::Path;
use std::time::Duration;

use rusqlite::types::Value;
use rusqlite::{Connection, Statement};

/// As on Spin.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
const KEPT_STATEMENTS: usize = 128;

pub type Rows = Vec<Vec<Value>>;
pub type Result<T> = std::result::Result<T, Error>;

/// SQLite's message. A commit that fails gives a copy to each write in it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self(error.to_string())
    }
}

/// A connection that leaves checkpoints to the thread that is there for them.
pub fn open(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(KEPT_STATEMENTS);
    stop_checkpointing(&connection)?;
    Ok(connection)
}

pub fn stop_checkpointing(connection: &Connection) -> Result<()> {
    Ok(connection.pragma_update(None, "wal_autocheckpoint", 0)?)
}

pub fn run(connection: &Connection, sql: &str, parameters: &[Value]) -> Result<Rows> {
    rows(&mut *connection.prepare_cached(sql)?, parameters)
}

pub fn rows(statement: &mut Statement, parameters: &[Value]) -> Result<Rows> {
    let rows = statement.query_map(rusqlite::params_from_iter(parameters), |row| {
        (0..row.as_ref().column_count())
            .map(|column| row.get(column))
            .collect()
    })?;
    Ok(rows.collect::<rusqlite::Result<_>>()?)
}

/// What a statement's first word says of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It changes rows.
    Change,
    /// It begins with `WITH`, and either reads or changes rows.
    With,
    Pragma,
    Other,
}

impl Kind {
    pub fn of(sql: &str) -> Self {
        let first_word = sql.split_ascii_whitespace().next().unwrap_or_default();
        let is = |word: &str| first_word.eq_ignore_ascii_case(word);
        if ["INSERT", "UPDATE", "DELETE", "REPLACE"]
            .into_iter()
            .any(is)
        {
            Self::Change
        } else if is("WITH") {
            Self::With
        } else if is("PRAGMA") {
            Self::Pragma
        } else {
            Self::Other
        }
    }
}
