//! The statements that SQLite and Postgres share.

mod database;
mod journal;
pub mod limiter;
mod records;

pub use database::Database;
