//! `spin:postgres`, for the types that Whorl uses.

use std::sync::Arc;

use deadpool_postgres::Object;
use deadpool_postgres::tokio_postgres::types::{ToSql, Type};
use deadpool_postgres::tokio_postgres::{self as native, Row};
use wasmtime::component::{Accessor, FutureReader, HasSelf, Resource, StreamReader};

use super::bindings::spin::postgres::postgres::{
    self as wit, Column, DbError, DbValue, Error, ParameterValue, QueryError,
};
use crate::instance::Host;
use crate::postgres::{Borrowed, postgres_pool};

type Answer = (
    Vec<Column>,
    StreamReader<Vec<DbValue>>,
    FutureReader<Result<(), Error>>,
);

impl wit::Host for Host {}

impl wit::HostConnection for Host {
    fn drop(&mut self, connection: Resource<Borrowed>) -> wasmtime::Result<()> {
        self.table.delete(connection)?;
        Ok(())
    }
}

impl<T> wit::HostConnectionWithStore<T> for HasSelf<Host> {
    async fn open_async(
        store: &Accessor<T, Self>,
        address: String,
    ) -> wasmtime::Result<Result<Resource<Borrowed>, Error>> {
        let services = store.with(|mut store| Arc::clone(&store.get().services));
        let borrow = async {
            anyhow::ensure!(
                services.allows("postgres_url", &address),
                "the address is not allowed"
            );
            Ok(services
                .postgres
                .get_or_try_init(async || postgres_pool(&address))
                .await?
                .get()
                .await?)
        };
        Ok(match borrow.await {
            Ok(client) => {
                Ok(store.with(|mut store| store.get().table.push(Borrowed(Arc::new(client))))?)
            }
            Err(error) => Err(Error::ConnectionFailed(error.to_string())),
        })
    }

    /// Whorl reads columns by position, so none is described.
    async fn query_async(
        store: &Accessor<T, Self>,
        connection: Resource<Borrowed>,
        statement: String,
        parameters: Vec<ParameterValue>,
    ) -> wasmtime::Result<Result<Answer, Error>> {
        let client = store.with(|mut store| {
            store
                .get()
                .table
                .get(&connection)
                .map(|it| Arc::clone(&it.0))
        })?;
        let rows = match query(&client, &statement, &parameters).await {
            Ok(rows) => rows,
            Err(error) => return Ok(Err(failure(&error))),
        };
        store.with(|mut store| {
            let ended = FutureReader::new(&mut store, async { wasmtime::Result::<_>::Ok(Ok(())) })?;
            Ok(Ok((
                Vec::new(),
                StreamReader::new(&mut store, rows)?,
                ended,
            )))
        })
    }
}

async fn query(
    client: &Object,
    statement: &str,
    parameters: &[ParameterValue],
) -> Result<Vec<Vec<DbValue>>, native::Error> {
    let statement = client.prepare(statement).await?;
    let parameters: Vec<_> = parameters
        .iter()
        .zip(statement.params())
        .map(parameter)
        .collect();
    let rows = client.query(&statement, &parameters).await?;
    rows.iter()
        .map(|row| {
            row.columns()
                .iter()
                .enumerate()
                .map(|(at, it)| column(row, at, it.type_()))
                .collect()
        })
        .collect()
}

fn parameter<'a>((value, wanted): (&'a ParameterValue, &Type)) -> &'a (dyn ToSql + Sync) {
    match (value, wanted) {
        (ParameterValue::Int64(number), _) => number,
        (ParameterValue::Floating64(number), _) => number,
        (ParameterValue::Str(text), _) => text,
        (ParameterValue::Binary(bytes), _) => bytes,
        (_, &Type::INT8) => &None::<i64>,
        (_, &Type::FLOAT8) => &None::<f64>,
        (_, &Type::BYTEA) => &None::<Vec<u8>>,
        _ => &None::<String>,
    }
}

fn column(row: &Row, at: usize, kind: &Type) -> Result<DbValue, native::Error> {
    let value = match *kind {
        Type::INT4 => row.try_get::<_, Option<_>>(at)?.map(DbValue::Int32),
        Type::INT8 => row.try_get::<_, Option<_>>(at)?.map(DbValue::Int64),
        Type::FLOAT8 => row.try_get::<_, Option<_>>(at)?.map(DbValue::Floating64),
        Type::BYTEA => row.try_get::<_, Option<_>>(at)?.map(DbValue::Binary),
        _ => row.try_get::<_, Option<_>>(at)?.map(DbValue::Str),
    };
    Ok(value.unwrap_or(DbValue::DbNull))
}

fn failure(error: &native::Error) -> Error {
    Error::QueryFailed(error.as_db_error().map_or_else(
        || QueryError::Text(error.to_string()),
        |error| {
            QueryError::DbError(DbError {
                as_text: error.to_string(),
                severity: error.severity().into(),
                code: error.code().code().into(),
                message: error.message().into(),
                detail: error.detail().map(Into::into),
                extras: Vec::new(),
            })
        },
    ))
}
