//! Whorl's state in SQLite, a key-value store, Postgres and Redis.
//!
//! This crate holds no policy. It implements the traits of the crates that do: records for
//! `whorl-keyspace`, a journal and counters for `whorl-ledger`, and a limiter for `whorl-tenancy`.
//! It also keeps documents and their indexes for `whorl-retrieval`. [`Backends`] says which store
//! holds what.
//!
//! It reaches each store through a driver: [`Sqlite`], [`Increment`], [`PostgresDriver`] and
//! [`RedisDriver`].

#![warn(missing_docs)]

mod backends;
mod collections;
mod columns;
mod document_store;
mod documents;
pub mod erasure;
mod format;
mod gates;
mod key_value;
mod limiter;
mod postgres;
mod redis;
mod row;
mod sql;
mod sqlite;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
mod upkeep;

pub use backends::{Backends, Drivers, Embedded};
pub use key_value::Increment;
pub use postgres::{PostgresConnection, PostgresDriver};
pub use redis::{RedisDriver, RedisFailure};
pub use row::{Value, unexpected};
pub use sql::Database;
pub use sqlite::{Sqlite, prepare_sqlite};
