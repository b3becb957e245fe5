//! Commands and scripts for Redis, with the same typed values as a statement has.

use std::cell::Cell;
use std::time::Duration;

use async_trait::async_trait;
use whorl_ports::System;
use whorl_types::common::Instant;
use whorl_types::{Error, Result};

use crate::format::PREFIX;
use crate::row::{Row, Value, params};

const PATIENCE: Duration = Duration::from_secs(1);

/// After a failure, so that one request does not wait for each of its commands in turn.
const REST_MS: i64 = 1000;

/// Why a command has failed.
pub enum RedisFailure {
    /// There is no connection to be had.
    OutOfReach,
    /// Redis has refused it, or the connection has closed, for this reason.
    Failed(String),
}

/// A connection to Redis, which is dialled again after a failure.
#[async_trait(?Send)]
pub trait RedisDriver {
    /// Runs a command, and flattens its reply. If this is dropped, the connection must be kept, so
    /// that an undo queues behind the command that it undoes.
    async fn execute(
        &self,
        command: &str,
        arguments: Vec<Vec<u8>>,
    ) -> Result<Vec<Value>, RedisFailure>;
}

pub struct Redis {
    driver: &'static dyn RedisDriver,
    pub system: &'static dyn System,
    rests_until: Cell<Instant>,
    /// Whether the records are known to be in the present format.
    pub(super) is_migrated: Cell<bool>,
}

impl Redis {
    pub fn new(driver: &'static dyn RedisDriver, system: &'static dyn System) -> Self {
        Self {
            driver,
            system,
            rests_until: Cell::new(0),
            is_migrated: Cell::new(false),
        }
    }

    /// Fails for a moment after Redis was out of reach.
    pub fn check_rested(&self) -> Result<()> {
        if self.system.now() < self.rests_until.get() {
            Err(out_of_reach())
        } else {
            Ok(())
        }
    }

    /// The reply as one flat row. An absent value is sent as an empty string.
    pub async fn call(&self, command: &str, arguments: &[Value]) -> Result<Row> {
        self.check_rested()?;
        self.send(command, arguments).await
    }

    pub async fn script(&self, source: &str, keys: &[String], arguments: &[Value]) -> Result<Row> {
        self.check_rested()?;
        self.insist(source, keys, arguments).await
    }

    /// For a script that must be tried even if Redis has just failed.
    pub async fn insist(&self, source: &str, keys: &[String], arguments: &[Value]) -> Result<Row> {
        let keys: Vec<_> = keys
            .iter()
            .map(|key| Value::Text(format!("{PREFIX}{key}")))
            .collect();
        self.send(
            "EVAL",
            &[
                params![source, (keys.len() as u64)],
                keys.as_slice(),
                arguments,
            ]
            .concat(),
        )
        .await
    }

    async fn send(&self, command: &str, arguments: &[Value]) -> Result<Row> {
        let reply = self
            .driver
            .execute(command, arguments.iter().map(encode).collect());
        let reply = self.system.within(PATIENCE, reply).await;
        self.rests_until.set(0);
        match reply {
            Some(Ok(values)) => Ok(values.into()),
            Some(Err(RedisFailure::Failed(reason))) => {
                Err(Error::Storage(format!("Redis: {reason}")))
            }
            Some(Err(RedisFailure::OutOfReach)) | None => {
                self.rests_until.set(self.system.now() + REST_MS);
                Err(out_of_reach())
            }
        }
    }
}

fn encode(value: &Value) -> Vec<u8> {
    match value {
        Value::Integer(number) => number.to_string().into_bytes(),
        Value::Real(number) => number.to_string().into_bytes(),
        Value::Text(text) => text.clone().into_bytes(),
        Value::Blob(bytes) => bytes.clone(),
        Value::Null => Vec::new(),
    }
}

fn out_of_reach() -> Error {
    Error::Storage(
        "Redis cannot be reached within 1 s, refuses the login, or is not allowed by the host"
            .into(),
    )
}
