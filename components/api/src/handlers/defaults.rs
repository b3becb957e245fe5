//! `GET /v1/admin/defaults`: what a tenant has where it sets nothing, under the names of its
//! settings.

use serde_json::{Value, json};
use whorl_types::Usd;
use whorl_types::common::{Period, Unit};
use whorl_types::settings::Settings;

use crate::reply::Reply;
use crate::view;

pub fn show(operator: &Settings) -> Reply {
    let mut models = Vec::from_iter(operator.models.iter().map(|model| &model.name));
    // A pool is listed once for each deployment.
    models.dedup();

    let (room, answers) = (operator.memory.room, &operator.answers);
    Reply::ok(&json!({
        "limits": limits(operator),
        "models": models,
        "guardrails": operator.guardrails,
        "storage": {"max_bytes": room.bytes, "max_documents": room.documents},
        "traces": {"text": false, "retention_days": operator.trace_retention_days},
        "response_retention_days": operator.response_retention_days,
        "conversation_retention_days": operator.conversation_retention_days,
        "answers": {
            "model": operator.default_model,
            "budget": answers.evidence_tokens,
            "checker": answers.checker,
            "cascade": answers.cascade,
            "policy": answers.policy,
        },
    }))
}

fn limits(operator: &Settings) -> Value {
    let name = |period, unit| match period {
        Period::Day => format!("daily_{unit}"),
        Period::Month => format!("monthly_{unit}"),
    };
    let caps = operator.caps.iter().map(|cap| {
        let limit = match cap.unit {
            Unit::Usd => json!(Usd(cap.limit)),
            Unit::Tokens => json!(cap.limit),
        };
        (name(cap.period, cap.unit.name()), limit)
    });
    let quotas = operator
        .quotas
        .iter()
        .map(|quota| (name(quota.period, quota.counted.name()), json!(quota.limit)));

    let pace = operator.pace;
    let rates = [
        ("requests_per_minute", pace.requests_per_minute),
        ("tokens_per_minute", pace.tokens_per_minute),
        ("concurrent_requests", pace.concurrent_requests),
    ];
    let rates = rates
        .into_iter()
        .filter_map(|(name, limit)| Some((name, limit?)));
    view::joined(caps.chain(quotas).collect(), rates.collect())
}
