//! Statements on Postgres, which is migrated before the first.

use std::cell::Cell;

use async_trait::async_trait;
use whorl_types::Result;

use super::schema;
use crate::row::Value;

/// A pool of connections to Postgres.
#[async_trait(?Send)]
pub trait PostgresDriver {
    /// Borrows a connection. Fails if none can be had in time.
    async fn connect(&self) -> Result<Box<dyn PostgresConnection>>;
}

/// A connection that is borrowed until it is dropped.
#[async_trait(?Send)]
pub trait PostgresConnection {
    /// Runs one statement, and returns its rows.
    async fn query(&self, statement: String, parameters: &[Value]) -> Result<Vec<Vec<Value>>>;
}

pub struct Postgres {
    driver: &'static dyn PostgresDriver,
    is_migrated: Cell<bool>,
}

impl Postgres {
    pub fn new(driver: &'static dyn PostgresDriver) -> Self {
        Self {
            driver,
            is_migrated: Cell::new(false),
        }
    }

    /// Placeholders are written as SQLite numbers them: `?1`. Each statement borrows a connection,
    /// since instances that kept one would drain the host's pool.
    pub async fn execute(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        let connection = self.driver.connect().await?;
        if !self.is_migrated.get() {
            schema::migrate(async |statement: &str| connection.query(statement.into(), &[]).await)
                .await?;
            self.is_migrated.set(true);
        }
        connection
            .query(statement.replace('?', "$"), parameters)
            .await
    }
}
