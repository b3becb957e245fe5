//! One module for each group of routes.

pub mod billing;
pub mod documents;
pub mod generate;
pub mod keys;
pub mod maintenance;
pub mod models;
pub mod proxy;
pub mod query;
pub mod tenants;
pub mod tokens;
pub mod traces;
pub mod usage;
