//! `spin:sqlite`.

use rusqlite::types::Value as Native;
use wasmtime::component::Resource;

use super::bindings::spin::sqlite::sqlite::{self, Error, QueryResult, RowResult, Value};
use crate::app::LABEL;
use crate::instance::Host;
use crate::sqlite::Connection;

impl sqlite::Host for Host {}

impl sqlite::HostConnection for Host {
    fn open(&mut self, label: String) -> wasmtime::Result<Result<Resource<Connection>, Error>> {
        if label != LABEL {
            return Ok(Err(Error::AccessDenied));
        }
        Ok(match self.services.database.connect() {
            Ok(connection) => Ok(self.table.push(connection)?),
            Err(error) => Err(Error::Io(error.to_string())),
        })
    }

    /// Whorl reads columns by position, so none is named: each name would be a call into the guest.
    async fn execute(
        &mut self,
        connection: Resource<Connection>,
        statement: String,
        parameters: Vec<Value>,
    ) -> wasmtime::Result<Result<QueryResult, Error>> {
        let parameters: Vec<_> = parameters.into_iter().map(to_native).collect();
        let row = |values: Vec<_>| RowResult {
            values: values.into_iter().map(from_native).collect(),
        };
        Ok(
            match self
                .table
                .get_mut(&connection)?
                .execute(&statement, &parameters)
                .await
            {
                Ok(rows) => Ok(QueryResult {
                    columns: Vec::new(),
                    rows: rows.into_iter().map(row).collect(),
                }),
                Err(error) => Err(Error::Io(error.to_string())),
            },
        )
    }

    fn drop(&mut self, connection: Resource<Connection>) -> wasmtime::Result<()> {
        self.table.delete(connection)?;
        Ok(())
    }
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
