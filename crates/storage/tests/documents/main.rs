//! Documents in real SQLite, with every step counted and a crash at any statement.

#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod costs;
mod crashes;
mod fixture;
mod metered;
mod reading;
