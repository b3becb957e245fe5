//! `spin:sqlite`.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::types::Value as Native;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::task::block_in_place;
use wasmtime::component::Resource;

use crate::LABEL;
use crate::bindings::spin::sqlite::sqlite::{self, Error, QueryResult, RowResult, Value};
use crate::instance::Host;

/// As on Spin.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

const KEPT_STATEMENTS: usize = 64;
/// Most writes end sooner than a thread could sleep and wake.
const QUICK_TRIES: usize = 100;
/// Together they outlast a checkpoint.
const NAPS: usize = 500;
const NAP: Duration = Duration::from_micros(100);

pub struct Connection {
    sqlite: rusqlite::Connection,
    /// Held from a write until its transaction ends. SQLite's own way to wait is to sleep a millisecond or more.
    turn: Option<OwnedMutexGuard<()>>,
}

/// When its last connection closes SQLite deletes the log, and the next write waits twice for the disk to make one.
/// What is wrong with the file is for the app to report.
pub fn keep_log(database: &Path) -> Option<rusqlite::Connection> {
    let keeper = rusqlite::Connection::open(database).ok()?;
    keeper.execute_batch("PRAGMA journal_mode = WAL; PRAGMA user_version").ok().map(|()| keeper)
}

impl sqlite::Host for Host {}

impl sqlite::HostConnection for Host {
    fn open(&mut self, database: String) -> wasmtime::Result<Result<Resource<Connection>, Error>> {
        if database != LABEL {
            return Ok(Err(Error::AccessDenied));
        }
        let opened = rusqlite::Connection::open(&self.shared.database);
        match opened.and_then(|connection| connection.busy_timeout(BUSY_TIMEOUT).map(|()| connection)) {
            Ok(sqlite) => {
                sqlite.set_prepared_statement_cache_capacity(KEPT_STATEMENTS);
                Ok(Ok(self.table.push(Connection { sqlite, turn: None })?))
            }
            Err(error) => Ok(Err(Error::Io(error.to_string()))),
        }
    }

    fn execute(
        &mut self,
        connection: Resource<Connection>,
        statement: String,
        parameters: Vec<Value>,
    ) -> wasmtime::Result<Result<QueryResult, Error>> {
        let connection = self.table.get_mut(&connection)?;
        let result = connection.query(&statement, parameters, &self.shared.writer);
        connection.turn.take_if(|_| connection.sqlite.is_autocommit());
        Ok(result.map_err(|error| Error::Io(error.to_string())))
    }

    fn drop(&mut self, connection: Resource<Connection>) -> wasmtime::Result<()> {
        self.table.delete(connection)?;
        Ok(())
    }
}

impl Connection {
    fn query(
        &mut self,
        statement: &str,
        parameters: Vec<Value>,
        writer: &Arc<Mutex<()>>,
    ) -> rusqlite::Result<QueryResult> {
        let mut statement = self.sqlite.prepare_cached(statement)?;
        if self.turn.is_none() && !statement.readonly() {
            self.turn = Some(take_turn(writer));
        }
        let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let rows = statement.query_map(rusqlite::params_from_iter(parameters.into_iter().map(to_native)), |row| {
            let values = (0..columns.len()).map(|at| row.get(at).map(from_native));
            Ok(RowResult { values: values.collect::<Result<_, _>>()? })
        });
        let rows = rows?.collect::<Result<_, _>>()?;
        Ok(QueryResult { columns, rows })
    }
}

/// Handing this thread's tasks to another comes last: the new thread would only start more instances, which wait too.
fn take_turn(writer: &Arc<Mutex<()>>) -> OwnedMutexGuard<()> {
    for tries in 0..QUICK_TRIES + NAPS {
        match Arc::clone(writer).try_lock_owned() {
            Ok(turn) => return turn,
            Err(_) if tries < QUICK_TRIES => std::thread::yield_now(),
            Err(_) => std::thread::sleep(NAP),
        }
    }
    block_in_place(|| Arc::clone(writer).blocking_lock_owned())
}

fn to_native(value: Value) -> Native {
    match value {
        Value::Integer(number) => Native::Integer(number),
        Value::Real(number) => Native::Real(number),
        Value::Text(text) => Native::Text(text),
        Value::Blob(bytes) => Native::Blob(bytes),
        Value::Null => Native::Null,
    }
}

fn from_native(value: Native) -> Value {
    match value {
        Native::Integer(number) => Value::Integer(number),
        Native::Real(number) => Value::Real(number),
        Native::Text(text) => Value::Text(text),
        Native::Blob(bytes) => Value::Blob(bytes),
        Native::Null => Value::Null,
    }
}
