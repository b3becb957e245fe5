//! `/v1/memory`.

pub mod browse;
pub mod filter;
pub mod query;
pub mod store;
pub mod upkeep;
