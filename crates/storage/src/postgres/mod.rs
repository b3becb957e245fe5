//! What only Postgres needs. The statements that it shares with SQLite are in `sql`.

mod client;
mod schema;

pub use client::{Postgres, PostgresConnection, PostgresDriver};
