//! A caller to start from.

use whorl_types::common::{CachePolicy, Caller, Clearance, Grant, Today};

use crate::system::Simulated;

/// A caller of the tenant `acme` at the start of a simulation, with no caps and no guardrails.
pub fn caller() -> Caller {
    let now = Simulated::START;
    let hours = |count: i64| now + count * 60 * 60 * 1000;
    Caller {
        tenant: "acme".into(),
        key_id: None,
        project: None,
        user: None,
        grant: Grant {
            since: now,
            checked_at: now,
            until: None,
            tenant_created_at: 0,
            settings_changed_at: None,
            token_caps: None,
            key_models: None,
        },
        sources: Vec::new(),
        caps: Vec::new(),
        quotas: Vec::new(),
        token_rates: Vec::new(),
        models: None,
        today: Today {
            date: "2026-01-15".into(),
            day_ends_at: hours(12),
            month_ends_at: hours(12 + 16 * 24),
        },
        cache: CachePolicy::OFF,
        clearance: Clearance::PLAIN,
        guardrails: Vec::new(),
        answers: None,
        prompt: None,
        ceiling: None,
        is_trial: false,
        route: "/v1/generate".into(),
        trace_id: "trace".into(),
        traceparent: None,
    }
}
