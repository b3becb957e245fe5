//! `/v1/memory`.

pub mod amend;
pub mod browse;
pub mod delete;
pub mod file;
mod file_fields;
pub mod query;
mod results;
pub mod store;
mod submission;
pub mod upkeep;
