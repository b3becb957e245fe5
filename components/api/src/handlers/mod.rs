//! One module for each group of routes.

pub mod billing;
pub mod caps;
pub mod conversations;
pub mod defaults;
pub mod evals;
pub mod feedback;
pub mod files;
pub mod gaps;
pub mod generate;
pub mod guard;
pub mod health;
pub mod keys;
pub mod maintenance;
pub mod mcp;
pub mod memory;
pub mod metrics;
pub mod models;
pub mod prompted;
pub mod proxy;
pub mod registry;
pub mod responses;
pub mod runs;
pub mod tenants;
pub mod tokens;
pub mod traces;
pub mod usage;
