//! Spin's SQLite and key-value store. Each is opened on first use, and kept for the instance.

use std::sync::OnceLock;

use async_trait::async_trait;
use whorl_storage::{Embedded, Increment, Sqlite, Value, prepare_sqlite};
use whorl_types::{Error, Result};

use crate::bindings::spin::sqlite::sqlite::{self, Connection};
use crate::bindings::wasi::keyvalue::atomics;
use crate::bindings::wasi::keyvalue::store::{self, Bucket};

/// The label of both in the manifest.
const LABEL: &str = "default";

pub const EMBEDDED: Option<Embedded> = Some(Embedded {
    database: &Database,
    counters: &KeyValue,
});

struct Database;

impl Sqlite for Database {
    fn execute(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        static OPEN: OnceLock<Connection> = OnceLock::new();
        let connection = match OPEN.get() {
            Some(connection) => connection,
            None => {
                let connection = Connection::open(LABEL).map_err(sqlite_failure)?;
                prepare_sqlite(&connection)?;
                OPEN.get_or_init(|| connection)
            }
        };
        Sqlite::execute(connection, statement, parameters)
    }
}

impl Sqlite for Connection {
    fn execute(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        let result = Connection::execute(self, statement, parameters).map_err(sqlite_failure)?;
        Ok(result.rows.into_iter().map(|row| row.values).collect())
    }
}

fn sqlite_failure(error: sqlite::Error) -> Error {
    Error::Storage(match error {
        sqlite::Error::Io(message) => format!("SQLite: {message}"),
        sqlite::Error::DatabaseFull => "SQLite: the database is full".into(),
        _ => format!("the host gives no access to the SQLite database `{LABEL}`"),
    })
}

struct KeyValue;

#[async_trait(?Send)]
impl Increment for KeyValue {
    async fn add(&self, key: &str, delta: i64) -> Result<i64> {
        atomics::increment(bucket()?, key, delta).map_err(key_value_failure)
    }

    fn check(&self) -> Result<()> {
        bucket()?
            .exists("whorl")
            .map(drop)
            .map_err(key_value_failure)
    }
}

fn bucket() -> Result<&'static Bucket> {
    static OPEN: OnceLock<Bucket> = OnceLock::new();
    if let Some(bucket) = OPEN.get() {
        return Ok(bucket);
    }
    let bucket = store::open(LABEL).map_err(key_value_failure)?;
    Ok(OPEN.get_or_init(|| bucket))
}

fn key_value_failure(error: store::Error) -> Error {
    Error::Storage(match error {
        store::Error::Other(message) => format!("key-value store: {message}"),
        _ => format!("the host gives no access to the key-value store `{LABEL}`"),
    })
}
