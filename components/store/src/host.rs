//! The host's stores, opened once for each instance.

use std::sync::OnceLock;

use whorl_types::Error;

use crate::bindings::spin::sqlite::sqlite::{self, Connection};
use crate::bindings::wasi::keyvalue::atomics;
use crate::bindings::wasi::keyvalue::store::{self as keyvalue, Bucket};
use crate::counters::Counters;
use crate::sql::{Sql, Value};
use crate::{Result, schema};

const LABEL: &str = "default";

pub fn database() -> Result<&'static dyn Sql> {
    static OPEN: OnceLock<Connection> = OnceLock::new();
    if let Some(connection) = OPEN.get() {
        return Ok(connection);
    }
    let connection = Connection::open(LABEL).map_err(sqlite_error)?;
    schema::prepare(&connection)?;
    Ok(OPEN.get_or_init(|| connection))
}

impl Sql for Connection {
    fn execute(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        let result = Connection::execute(self, statement, parameters).map_err(sqlite_error)?;
        Ok(result.rows.into_iter().map(|row| row.values).collect())
    }
}

/// Opens its bucket on first use, since a tenant without caps needs none.
pub struct KeyValue;

impl KeyValue {
    pub fn check() -> Result<()> {
        Self::bucket()?.exists("whorl").map(drop).map_err(keyvalue_error)
    }

    fn bucket() -> Result<&'static Bucket> {
        static OPEN: OnceLock<Bucket> = OnceLock::new();
        if let Some(bucket) = OPEN.get() {
            return Ok(bucket);
        }
        let bucket = keyvalue::open(LABEL).map_err(keyvalue_error)?;
        Ok(OPEN.get_or_init(|| bucket))
    }
}

impl Counters for KeyValue {
    fn add(&self, key: &str, delta: i64) -> Result<i64> {
        atomics::increment(Self::bucket()?, key, delta).map_err(keyvalue_error)
    }
}

fn sqlite_error(error: sqlite::Error) -> Error {
    Error::Storage(match error {
        sqlite::Error::Io(message) => format!("SQLite: {message}"),
        sqlite::Error::DatabaseFull => "SQLite: the database is full".into(),
        _ => format!("the host gives no access to the SQLite database `{LABEL}`"),
    })
}

fn keyvalue_error(error: keyvalue::Error) -> Error {
    Error::Storage(match error {
        keyvalue::Error::Other(message) => format!("key-value store: {message}"),
        _ => format!("the host gives no access to the key-value store `{LABEL}`"),
    })
}
