//! The latest refusal under each of a tenant's caps, so that no search of its traces is needed to
//! tell who has been turned away.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use whorl_keyspace::{Collection, Collections, Condition, Entry, Kind, Range};
use whorl_types::telemetry::{Failure, Trace};
use whorl_types::{BUDGET_EXCEEDED, Result, rfc3339};

use crate::trace::details_of;

/// More than there are levels, periods and units to combine.
const MOST_CAPS: u32 = 100;

/// The details of a refusal under a cap or a quota.
#[derive(Deserialize)]
struct Refusal {
    scope: String,
    period: String,
    unit: String,
    resets_at: Timestamp,
}

impl Refusal {
    fn of(failure: &Failure) -> Option<Self> {
        if failure.code != BUDGET_EXCEEDED {
            return None;
        }
        serde_json::from_value(Value::from_iter(details_of(failure))).ok()
    }
}

/// Notes the refusal that a trace has ended in, if any, until its cap's period ends.
pub(crate) async fn note(collections: &dyn Collections, trace: &Trace) -> Result<()> {
    let Some(refusal) = trace.failure.as_ref().and_then(Refusal::of) else {
        return Ok(());
    };
    let Refusal {
        scope,
        period,
        unit,
        resets_at,
    } = refusal;
    let shown = json!({
        "scope": scope,
        "period": period,
        "unit": unit,
        "at": rfc3339(trace.requester.started_at),
        "trace_id": trace.id,
    });
    let entry = Entry {
        expires_at: Some(resets_at.as_millisecond()),
        ..Entry::json(&format!("{scope}/{period}/{unit}"), &shown)
    };
    let collection = Collection::of(&trace.requester.tenant, Kind::CapRefusals);
    collections
        .put(&collection, entry, Condition::Always)
        .await
        .map(drop)
}

/// For each cap that has refused a tenant in its current period, the latest time, as JSON.
pub async fn cap_refusals(collections: &dyn Collections, tenant: &str) -> Result<Vec<Vec<u8>>> {
    let collection = Collection::of(tenant, Kind::CapRefusals);
    let found = collections
        .scan(&collection, &Range::after("", MOST_CAPS))
        .await?;
    Ok(found.into_iter().map(|(_, shown)| shown).collect())
}
