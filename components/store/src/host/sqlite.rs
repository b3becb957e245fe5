//! Spin's SQLite, opened on first use and kept for the instance.

use std::sync::OnceLock;

use whorl_types::Error;

use super::LABEL;
use crate::bindings::spin::sqlite::sqlite::{self, Connection};
use crate::sql::{Sql, Value};
use crate::{Result, schema};

pub struct Sqlite;

impl Sql for Sqlite {
    fn execute(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        static OPEN: OnceLock<Connection> = OnceLock::new();
        let connection = match OPEN.get() {
            Some(connection) => connection,
            None => {
                let connection = Connection::open(LABEL).map_err(failure)?;
                schema::prepare_sqlite(&connection)?;
                OPEN.get_or_init(|| connection)
            }
        };
        Sql::execute(connection, statement, parameters)
    }
}

impl Sql for Connection {
    fn execute(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        let result = Connection::execute(self, statement, parameters).map_err(failure)?;
        Ok(result.rows.into_iter().map(|row| row.values).collect())
    }
}

fn failure(error: sqlite::Error) -> Error {
    Error::Storage(match error {
        sqlite::Error::Io(message) => format!("SQLite: {message}"),
        sqlite::Error::DatabaseFull => "SQLite: the database is full".into(),
        _ => format!("the host gives no access to the SQLite database `{LABEL}`"),
    })
}
