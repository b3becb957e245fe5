//! A small Wasmtime host that runs Whorl where Spin is not installed.
//!
//! It offers what Spin offers Whorl and no more: variables, one folder to read, outbound HTTP
//! behind an allow-list or to a component beside the app, SQLite and counters in Spin's own files,
//! and the operator's Redis and Postgres. It holds no product logic. Where Spin runs the app, the
//! same listener stands in front of it.
//!
//! A request comes through the `listener` to the `server`, which gives it to the light or the heavy
//! `pool` of instances. What an instance imports is bound in `interfaces`, over plain modules that
//! know nothing of Wasm: `sqlite`, `counters` and `outbound`.
//!
//! The host logs through [`tracing`]. At the level `trace` it names each SQLite statement, commit
//! and increment, without their values.

#![warn(missing_docs)]

mod app;
mod chaining;
mod counters;
mod instance;
mod interfaces;
mod listener;
mod memory;
mod outbound;
mod periodic;
mod pool;
mod postgres;
mod proxy;
mod routes;
mod server;
mod services;
mod signals;
mod sqlite;

pub use app::{App, Mount, PrivateComponent};
pub use counters::{Counters, KEY_VALUE_FILE};
pub use listener::Listener;
pub use postgres::postgres_pool;
pub use proxy::proxy;
pub use routes::{Routes, Weight};
pub use server::serve;
pub use sqlite::DATABASE_FILE;
