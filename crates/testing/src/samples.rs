//! Plain values of the shared types, for a test to change the fields that matter to it.

use whorl_types::common::{CachePolicy, Caller, Clearance, Grant, Today};
use whorl_types::documents::{Attributes, Breakdown, Hit, Passage};

use crate::system::Simulated;

/// A key of the tenant `acme` with no limits, when a [`Simulated`] clock starts.
pub fn caller() -> Caller {
    const HALF_A_DAY_MS: i64 = whorl_types::DAY_MS / 2;
    let now = Simulated::START;
    Caller {
        tenant: "acme".into(),
        key_id: Some("key".into()),
        project: None,
        user: None,
        grant: Grant {
            since: now,
            checked_at: now,
            until: None,
            tenant_created_at: 0,
            settings_changed_at: None,
            token_caps: None,
        },
        sources: Vec::new(),
        caps: Vec::new(),
        today: Today {
            date: "2026-01-15".into(),
            day_ends_at: now + HALF_A_DAY_MS,
            month_ends_at: now + 33 * HALF_A_DAY_MS,
        },
        cache: CachePolicy { exact: true, semantic: false },
        clearance: Clearance::PLAIN,
        guardrails: Vec::new(),
        prompt: None,
        ceiling: None,
        is_trial: false,
        trace_id: "trace".into(),
        traceparent: None,
    }
}

/// A perfect match of the whole of one of `acme`'s documents.
pub fn hit(document_id: &str, text: &str) -> Hit {
    let passage = Passage {
        tenant: "acme".into(),
        namespace: "help".into(),
        document_id: document_id.into(),
        version: 1,
        attributes: Attributes::default(),
        start: 0,
        end: text.chars().count() as u32,
        text: text.into(),
    };
    let breakdown = Breakdown {
        keyword: Some(1.0),
        vector: None,
        rerank: None,
        coverage: 1.0,
        relevance: 1.0,
        importance: 0.5,
        recency: 1.0,
    };
    Hit { passage, score: 1.0, breakdown, parent: None }
}
