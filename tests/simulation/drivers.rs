//! The real stores, as drivers on which every statement and command is a step.

use std::collections::HashMap;
use std::sync::Mutex;

use async_trait::async_trait;
use deadpool_postgres::tokio_postgres::types::{ToSql, Type};
use deadpool_postgres::tokio_postgres::{self, NoTls};
use tokio::runtime::{Builder, Runtime};
use whorl_e2e::Stores;
use whorl_storage::{
    Drivers, Embedded, Increment, PostgresConnection, PostgresDriver, RedisDriver, RedisFailure,
    Sqlite, Value, testing,
};
use whorl_types::{Error, Result};

use crate::scheduler::step;

pub struct Connections {
    sqlite: SharedSqlite,
    counters: SharedCounters,
    redis: Option<SharedRedis>,
    postgres: Option<SharedPostgres>,
    has_budgets_in_sqlite: bool,
}

impl Connections {
    pub fn open(stores: &Stores) -> &'static Self {
        let redis = |url| {
            SharedRedis(
                redis::Client::open(url)
                    .unwrap()
                    .get_connection()
                    .unwrap()
                    .into(),
            )
        };
        Box::leak(Box::new(Self {
            sqlite: SharedSqlite(testing::database().into()),
            counters: SharedCounters::default(),
            redis: stores.redis.as_ref().map(|server| redis(server.url())),
            postgres: stores
                .postgres
                .as_ref()
                .map(|server| SharedPostgres::connect(&server.url())),
            has_budgets_in_sqlite: stores.has_budgets_in_sqlite(),
        }))
    }

    pub fn drivers(&'static self) -> Drivers {
        Drivers {
            embedded: Some(Embedded {
                database: &self.sqlite,
                counters: &self.counters,
            }),
            redis: self.redis.as_ref().map(|redis| redis as _),
            postgres: self
                .postgres
                .as_ref()
                .map(|postgres| &*Box::leak(Box::new(postgres)) as _),
            is_one_node: self.redis.is_none(),
            has_budgets_in_sqlite: self.has_budgets_in_sqlite,
        }
    }
}

struct SharedSqlite(Mutex<rusqlite::Connection>);

impl Sqlite for SharedSqlite {
    fn execute(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        step();
        Sqlite::execute(&*self.0.lock().unwrap(), statement, parameters)
    }
}

#[derive(Default)]
struct SharedCounters(Mutex<HashMap<String, i64>>);

#[async_trait(?Send)]
impl Increment for SharedCounters {
    async fn add(&self, key: &str, delta: i64) -> Result<i64> {
        step();
        Ok(*self
            .0
            .lock()
            .unwrap()
            .entry(key.into())
            .and_modify(|sum| *sum += delta)
            .or_insert(delta))
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }
}

struct SharedRedis(Mutex<redis::Connection>);

#[async_trait(?Send)]
impl RedisDriver for SharedRedis {
    async fn execute(
        &self,
        command: &str,
        arguments: Vec<Vec<u8>>,
    ) -> Result<Vec<Value>, RedisFailure> {
        step();
        let reply = redis::cmd(command)
            .arg(arguments)
            .query(&mut *self.0.lock().unwrap());
        reply
            .map(flatten)
            .map_err(|error| RedisFailure::Failed(error.to_string()))
    }
}

fn flatten(reply: redis::Value) -> Vec<Value> {
    match reply {
        redis::Value::Array(items) => items.into_iter().flat_map(flatten).collect(),
        redis::Value::Int(number) => vec![Value::Integer(number)],
        redis::Value::BulkString(bytes) => vec![Value::Blob(bytes)],
        redis::Value::Nil => vec![Value::Null],
        other => panic!("no script returns {other:?}"),
    }
}

struct SharedPostgres {
    runtime: Runtime,
    client: tokio_postgres::Client,
}

impl SharedPostgres {
    fn connect(url: &str) -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let (client, connection) = runtime
            .block_on(tokio_postgres::connect(url, NoTls))
            .unwrap();
        runtime.spawn(connection);
        Self { runtime, client }
    }

    async fn rows(
        &self,
        statement: &str,
        parameters: &[Value],
    ) -> Result<Vec<Vec<Value>>, tokio_postgres::Error> {
        let statement = self.client.prepare(statement).await?;
        let parameters: Vec<_> = parameters
            .iter()
            .zip(statement.params())
            .map(parameter)
            .collect();
        let rows = self.client.query(&statement, &parameters).await?;
        Ok(rows
            .iter()
            .map(|row| (0..row.len()).map(|at| column(row, at)).collect())
            .collect())
    }
}

#[async_trait(?Send)]
impl PostgresDriver for &'static SharedPostgres {
    async fn connect(&self) -> Result<Box<dyn PostgresConnection>> {
        Ok(Box::new(*self))
    }
}

#[async_trait(?Send)]
impl PostgresConnection for &'static SharedPostgres {
    async fn query(&self, statement: String, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        step();
        self.runtime
            .block_on(self.rows(&statement, parameters))
            .map_err(|error| Error::Storage(format!("{error:?}")))
    }
}

fn parameter<'a>((value, wanted): (&'a Value, &Type)) -> &'a (dyn ToSql + Sync) {
    match value {
        Value::Integer(number) => number,
        Value::Real(number) => number,
        Value::Text(text) => text,
        Value::Blob(bytes) => bytes,
        Value::Null if *wanted == Type::INT8 => &None::<i64>,
        Value::Null => &None::<String>,
    }
}

fn column(row: &tokio_postgres::Row, at: usize) -> Value {
    let value = match *row.columns()[at].type_() {
        Type::INT4 => row
            .get::<_, Option<i32>>(at)
            .map(|number| Value::Integer(number.into())),
        Type::INT8 => row.get::<_, Option<i64>>(at).map(Value::Integer),
        Type::BYTEA => row.get::<_, Option<Vec<u8>>>(at).map(Value::Blob),
        _ => row.get::<_, Option<String>>(at).map(Value::Text),
    };
    value.unwrap_or(Value::Null)
}
