//! The stored names of the series.

/// Requests by route, method and status. Each is in its own bucket alone, the last label.
pub const DURATIONS: &str = "durations";
pub const MICROSECONDS: &str = "microseconds";
pub const TENANT_REQUESTS: &str = "tenant_requests";
pub const FINDINGS: &str = "findings";
pub const MODEL_TOKENS: &str = "model_tokens";
pub const TENANT_TOKENS: &str = "tenant_tokens";

/// Cost is counted in nanodollars, so that a total never overflows.
pub const MODEL_COST: &str = "model_cost";
pub const TENANT_COST: &str = "tenant_cost";

/// The upper bounds of the buckets of [`DURATIONS`].
pub const BOUNDS_MS: [u64; 14] = [
    5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 120_000,
];
