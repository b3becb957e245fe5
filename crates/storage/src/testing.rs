//! The host's stores for native tests: real SQLite in memory, and a map of counters.

#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::cell::RefCell;
use std::collections::HashMap;

use async_trait::async_trait;
use rusqlite::types::Value as Native;
use whorl_ports::System;
use whorl_types::common::{CachePolicy, Caller, Cap, Clearance, Grant, Period, Scope, Today, Unit};
use whorl_types::{Error, Result};

use crate::backends::{Backends, Drivers, Embedded};
use crate::key_value::Increment;
use crate::row::Value;
use crate::sqlite::{Sqlite, prepare_sqlite};

/// Later than any test's clock gets.
const NEXT_YEAR: i64 = 1_800_000_000_000;

/// Nothing here waits, so a future is ready at once.
pub trait Now: Future + Sized {
    /// The result of the future.
    fn now(self) -> Self::Output {
        futures::FutureExt::now_or_never(self).unwrap()
    }
}

impl<F: Future> Now for F {}

/// A cap in tokens.
pub fn cap(scope: Scope, period: Period, limit: u64) -> Cap {
    Cap {
        scope,
        period,
        unit: Unit::Tokens,
        limit,
    }
}

/// A caller of the project `web` of the tenant `acme`.
pub fn caller(date: &str, user: &str, caps: &[Cap]) -> Caller {
    Caller {
        tenant: "acme".into(),
        key_id: None,
        project: Some("web".into()),
        user: Some(user.into()),
        grant: Grant {
            since: 0,
            checked_at: 0,
            until: None,
            tenant_created_at: 0,
            settings_changed_at: None,
            token_caps: None,
            key_models: None,
        },
        sources: Vec::new(),
        caps: caps.to_vec(),
        quotas: Vec::new(),
        token_rates: Vec::new(),
        models: None,
        today: Today {
            date: date.into(),
            day_ends_at: NEXT_YEAR,
            month_ends_at: NEXT_YEAR + 1,
        },
        cache: CachePolicy {
            exact: false,
            semantic: false,
        },
        clearance: Clearance::PLAIN,
        trace_id: "t".into(),
        traceparent: None,
        guardrails: Vec::new(),
        answers: None,
        prompt: None,
        ceiling: None,
        is_trial: false,
        route: "/v1/generate".into(),
    }
}

/// A new database, with the tenant `acme`.
pub fn database() -> rusqlite::Connection {
    let connection = rusqlite::Connection::open_in_memory().unwrap();
    prepare_sqlite(&connection).unwrap();
    connection
        .execute_batch("INSERT INTO records (path, value) VALUES ('/tenants/acme', x'')")
        .unwrap();
    connection
}

impl Sqlite for rusqlite::Connection {
    fn execute(&self, statement: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        let parameters = parameters.iter().cloned().map(|value| match value {
            Value::Integer(n) => Native::Integer(n),
            Value::Real(n) => Native::Real(n),
            Value::Text(text) => Native::Text(text),
            Value::Blob(bytes) => Native::Blob(bytes),
            Value::Null => Native::Null,
        });
        let from_native = |value| match value {
            Native::Integer(n) => Value::Integer(n),
            Native::Real(n) => Value::Real(n),
            Native::Text(text) => Value::Text(text),
            Native::Blob(bytes) => Value::Blob(bytes),
            Native::Null => Value::Null,
        };
        let run = || {
            let mut statement = self.prepare(statement)?;
            let width = statement.column_count();
            let read =
                |row: &rusqlite::Row| (0..width).map(|at| row.get(at).map(from_native)).collect();
            statement
                .query_map(rusqlite::params_from_iter(parameters), read)?
                .collect::<Result<_, _>>()
        };
        run().map_err(|error| Error::Storage(error.to_string()))
    }
}

/// A key-value store in memory.
#[derive(Default)]
pub struct MemoryCounters(RefCell<HashMap<String, i64>>);

#[async_trait(?Send)]
impl Increment for MemoryCounters {
    fn check(&self) -> Result<()> {
        Ok(())
    }

    async fn add(&self, key: &str, delta: i64) -> Result<i64> {
        let mut counters = self.0.borrow_mut();
        let counter = counters.entry(key.to_owned()).or_default();
        *counter += delta;
        Ok(*counter)
    }
}

/// A new [`database`] and new counters, which last as long as the test.
pub fn embedded() -> Embedded {
    Embedded {
        database: Box::leak(Box::new(database())),
        counters: Box::leak(Box::<MemoryCounters>::default()),
    }
}

/// One instance's view of these stores, with no server beside them.
pub fn backends(embedded: Embedded, system: &'static dyn System) -> &'static Backends {
    let drivers = Drivers {
        embedded: Some(embedded),
        ..Drivers::default()
    };
    Box::leak(Box::new(Backends::new(drivers, system).unwrap()))
}
