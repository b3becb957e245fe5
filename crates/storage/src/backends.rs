//! Which store holds what.

use std::cell::Cell;

use whorl_keyspace::Records;
use whorl_ledger::{Counters, Journal, Ledger};
use whorl_ports::System;
use whorl_types::{Error, Result};

use crate::key_value::{Increment, KeyValue};
use crate::postgres::{Postgres, PostgresDriver};
use crate::redis::{Redis, RedisDriver};
use crate::sql::Database;
use crate::sqlite::{Sqlite, Sums};

/// The stores that need no server.
#[derive(Clone, Copy)]
pub struct Embedded {
    /// A connection on which [`crate::prepare_sqlite`] runs before anything else.
    pub database: &'static dyn Sqlite,
    /// The host's key-value store.
    pub counters: &'static dyn Increment,
}

/// The stores that there are, and what the operator has said of them.
#[derive(Clone, Copy, Default)]
pub struct Drivers {
    /// Absent on a host that has neither.
    pub embedded: Option<Embedded>,
    /// Present if `redis_url` is set.
    pub redis: Option<&'static dyn RedisDriver>,
    /// Present if `postgres_url` is set.
    pub postgres: Option<&'static dyn PostgresDriver>,
    /// No other node runs, so what is brief can stay in SQLite beside Postgres.
    pub is_one_node: bool,
    /// SQLite's sums admit calls, in place of the key-value store.
    pub has_budgets_in_sqlite: bool,
}

/// One instance's view of the stores.
pub struct Backends {
    /// The clock that expiry is judged by.
    pub system: &'static dyn System,
    pub(crate) redis: Option<&'static Redis>,
    /// Postgres if there is one, else SQLite.
    pub database: Database<'static>,
    /// Holds what is brief and often written when Redis does not.
    pub(crate) nearby: Database<'static>,
    pub(crate) embedded: Option<Embedded>,
    /// Whether this node is known to hold the documents of a fleet that has only Redis.
    pub(crate) is_document_node: Cell<bool>,
    counters: &'static dyn Counters,
}

impl Backends {
    /// Gives each part of the state its store. It connects to none, and what it makes lasts as long
    /// as the instance.
    pub fn new(drivers: Drivers, system: &'static dyn System) -> Result<Self> {
        let lacking = || {
            Error::Misconfigured(
                "the portable build needs the variables `redis_url` and `postgres_url`".into(),
            )
        };
        let redis = drivers.redis.map(|driver| leak(Redis::new(driver, system)));
        let postgres = drivers
            .postgres
            .map(|driver| Database::Postgres(leak(Postgres::new(driver))));
        let sqlite = drivers
            .embedded
            .map(|embedded| Database::Sqlite(embedded.database));

        let database = postgres.or(sqlite).ok_or_else(lacking)?;
        let nearby = sqlite
            .filter(|_| drivers.is_one_node || redis.is_some())
            .unwrap_or(database);
        let counters: &dyn Counters = match (redis, drivers.embedded) {
            (_, Some(embedded)) if drivers.has_budgets_in_sqlite => leak(Sums(embedded.database)),
            (Some(redis), _) => redis,
            (None, Some(embedded)) => leak(KeyValue(embedded.counters)),
            (None, None) => return Err(lacking()),
        };
        Ok(Self {
            system,
            redis,
            database,
            nearby,
            embedded: drivers.embedded,
            is_document_node: Cell::new(false),
            counters,
        })
    }

    /// Redis, if it stands in for a database.
    pub(crate) fn redis_alone(&self) -> Option<&'static Redis> {
        self.redis
            .filter(|_| matches!(self.database, Database::Sqlite(_)))
    }

    /// The records that must last.
    pub fn records(&self) -> &dyn Records {
        self.redis_alone()
            .map_or(&self.database as &dyn Records, |redis| redis)
    }

    /// The records of metrics and circuits, which may be lost.
    pub fn brief_records(&self) -> &dyn Records {
        self.redis
            .map_or(&self.nearby as &dyn Records, |redis| redis)
    }

    /// The ledger over these stores.
    pub fn ledger(&self) -> Ledger<'_> {
        let journal = self
            .redis_alone()
            .map_or(&self.database as &dyn Journal, |redis| redis);
        Ledger {
            journal,
            counters: self.counters,
            records: self.records(),
            system: self.system,
        }
    }
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
