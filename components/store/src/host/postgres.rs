//! Spin's pool of connections to Postgres.

use std::time::Duration;

use async_trait::async_trait;
use whorl_guest::WASI;
use whorl_guest::streams::Source;
use whorl_storage::{PostgresConnection, PostgresDriver, Value, unexpected};
use whorl_types::{Error, Result};

use crate::bindings::spin::postgres::postgres::{
    self, Connection, DbValue, ParameterValue, QueryError,
};

const LONGEST_WAIT_FOR_A_CONNECTION: Duration = Duration::from_secs(10);
const LONGEST_STATEMENT: Duration = Duration::from_secs(60);

pub struct Postgres {
    url: String,
}

impl Postgres {
    pub fn at(url: String) -> Self {
        Self { url }
    }
}

#[async_trait(?Send)]
impl PostgresDriver for Postgres {
    async fn connect(&self) -> Result<Box<dyn PostgresConnection>> {
        match WASI
            .within(
                LONGEST_WAIT_FOR_A_CONNECTION,
                Connection::open_async(self.url.clone()),
            )
            .await
        {
            Some(Ok(connection)) => Ok(Box::new(connection)),
            // The host's own words may hold the URL, and so the password.
            _ => Err(Error::Storage(
                "Postgres cannot be reached, refuses the login, or is not allowed by the host"
                    .into(),
            )),
        }
    }
}

#[async_trait(?Send)]
impl PostgresConnection for Connection {
    async fn query(&self, statement: String, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        let run = async {
            let (_, rows, ended) = self
                .query_async(statement, parameters.iter().map(parameter).collect())
                .await?;
            let rows = Source::from(rows).collect().await;
            ended.await.map(|()| rows)
        };
        let late = || {
            Error::Storage(format!(
                "Postgres did not answer within {} s",
                LONGEST_STATEMENT.as_secs()
            ))
        };
        let rows = WASI
            .within(LONGEST_STATEMENT, run)
            .await
            .ok_or_else(late)?
            .map_err(failure)?;
        rows.into_iter()
            .map(|row| row.into_iter().map(column).collect())
            .collect()
    }
}

fn parameter(value: &Value) -> ParameterValue {
    match value.clone() {
        Value::Integer(number) => ParameterValue::Int64(number),
        Value::Real(number) => ParameterValue::Floating64(number),
        Value::Text(text) => ParameterValue::Str(text),
        Value::Blob(bytes) => ParameterValue::Binary(bytes),
        Value::Null => ParameterValue::DbNull,
    }
}

fn column(value: DbValue) -> Result<Value> {
    Ok(match value {
        DbValue::Int64(number) => Value::Integer(number),
        DbValue::Int32(number) => Value::Integer(number.into()),
        DbValue::Floating64(number) => Value::Real(number),
        DbValue::Str(text) => Value::Text(text),
        DbValue::Binary(bytes) => Value::Blob(bytes),
        DbValue::DbNull => Value::Null,
        _ => return Err(unexpected()),
    })
}

fn failure(error: postgres::Error) -> Error {
    Error::Storage(match error {
        postgres::Error::QueryFailed(QueryError::DbError(error)) => {
            format!("Postgres: {}", error.message)
        }
        _ => "a statement could not be sent to Postgres, or its answer was cut short".into(),
    })
}
