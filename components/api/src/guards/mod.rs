//! What a request must pass before its handler runs.

pub mod auth;
pub mod cors;
pub mod data_key;
pub mod guardrails;
pub mod idempotency;
pub mod presets;
pub mod rate_limits;
