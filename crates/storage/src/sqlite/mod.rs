//! What only SQLite needs. The statements that it shares with Postgres are in `sql`.

mod connection;
mod schema;
mod sums;

pub use connection::Sqlite;
pub use schema::{SORT_IN_MEMORY, SYNC_LAZILY, WAIT_FOR_LOCKS, prepare_sqlite};
pub use sums::Sums;
