//! Messages about caps that fill up. Each is one record, so raising it twice is harmless.
//!
//! Its alias is the time at which it is next due. Once it is delivered it has none, and stays until its period is over.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use whorl_types::common::{Caller, Cap, Instant, Scope, Unit};
use whorl_types::{DAY_MS, Usd, rfc3339};

use crate::bindings::exports::whorl::store::alerts::Alert;
use crate::ledger::Ledger;
use crate::ledger::account::{Meter, Payer};
use crate::records::drawers::digest;
use crate::records::{Condition, Order, Record, Records, Span};
use crate::{Result, users};

const WARNING: u64 = 80;
const DUE: &str = "/due/";

/// After each try. The last repeats.
const WAITS_S: [i64; 6] = [15, 60, 300, 1800, 7200, 21_600];

/// How long after its period an alert is still tried.
const LAST_CHANCE_MS: i64 = 3 * DAY_MS;

#[derive(Deserialize, Serialize)]
struct Stored {
    tries: usize,
    expires_at: Instant,
    tenant: String,
    /// Named only on delivery, so that erasure reaches it.
    pseudonym: Option<String>,
    body: Value,
}

impl Stored {
    fn record(&self, path: String, due_at: Option<Instant>) -> Record {
        let value = serde_json::to_vec(self).unwrap_or_default();
        Record { path, alias: due_at.map(due), expires_at: Some(self.expires_at), value, ..Record::default() }
    }
}

fn due(at: Instant) -> String {
    format!("{DUE}{at:016x}")
}

pub async fn raise(
    ledger: &Ledger<'_>,
    records: &dyn Records,
    caller: &Caller,
    refused: Option<Cap>,
    now: Instant,
) -> Result<bool> {
    let pseudonym = users::find(records, caller).await?;
    let payer = Payer::calling(caller, pseudonym.as_deref());
    let caps: Vec<_> = caller.active_caps().copied().collect();
    let mut is_new = false;
    for (cap, settled) in caps.iter().zip(ledger.settled(payer, &caps).await?) {
        let (spent, is_refused) = (settled.total.of(cap.unit), refused == Some(*cap));
        let percent_spent = u64::try_from(u128::from(spent) * 100 / u128::from(cap.limit.max(1))).unwrap_or(u64::MAX);
        // A hard cap is seldom spent to its last token. One that is nearly spent is full once it refuses a call.
        let reached = if is_refused && percent_spent >= WARNING { percent_spent.max(100) } else { percent_spent };
        let thresholds =
            [WARNING, 100].into_iter().filter(|percent| reached >= *percent).map(|percent| ("threshold", percent));
        for (kind, percent) in thresholds.chain((is_refused && reached < WARNING).then_some(("refused", 100))) {
            let counter = payer.counter(Meter { scope: cap.scope, period: cap.period, unit: cap.unit });
            let stored = Stored {
                tries: 0,
                expires_at: caller.today.ends_at(cap.period) + LAST_CHANCE_MS,
                tenant: caller.tenant.clone(),
                pseudonym: pseudonym.clone().filter(|_| cap.scope == Scope::User),
                body: body(caller, cap, kind, percent, spent, now),
            };
            // A cap that is changed has alerts of its own.
            let path = format!("/alerts/{}", digest(&format!("{counter}/{}/{kind}/{percent}", cap.limit)));
            is_new |= records.put(stored.record(path, Some(now)), Condition::Absent, now).await?;
        }
    }
    Ok(is_new)
}

fn body(caller: &Caller, cap: &Cap, kind: &str, percent: u64, spent: u64, now: Instant) -> Value {
    let show = |quantity| if cap.unit == Unit::Usd { json!(Usd(quantity)) } else { json!(quantity) };
    let data = json!({
        "tenant": caller.tenant,
        "project": caller.project.as_ref().filter(|_| cap.scope == Scope::Project),
        "user": null,
        "scope": cap.scope.name(),
        "period": cap.period.name(),
        "unit": cap.unit.name(),
        "percent": percent,
        "limit": show(cap.limit),
        "spent": show(spent),
        "resets_at": rfc3339(caller.today.ends_at(cap.period)),
    });
    json!({"type": format!("budget.{kind}"), "timestamp": rfc3339(now), "data": data})
}

pub async fn take_due(records: &dyn Records, limit: u32, now: Instant) -> Result<Vec<Alert>> {
    let span = Span { order: Order::Alias, after: DUE.into(), before: due(now + 1) };
    let mut taken = Vec::new();
    for (path, bytes) in records.scan(&span, false, limit, now).await? {
        let mut stored: Stored = serde_json::from_slice(&bytes).map_err(|_| crate::sql::unexpected())?;
        let wait_s = WAITS_S.get(stored.tries).or(WAITS_S.last()).copied().unwrap_or_default();
        stored.tries += 1;
        if !records.put(stored.record(path.clone(), Some(now + wait_s * 1000)), Condition::Equals(bytes), now).await? {
            continue;
        }
        if let (Some(pseudonym), Some(user)) = (&stored.pseudonym, stored.body.pointer_mut("/data/user")) {
            *user = users::names(records, &[(&stored.tenant, pseudonym)]).await?.pop().into();
        }
        taken.push(Alert { id: format!("msg_{}", digest(&path)), body: stored.body.to_string(), receipt: path });
    }
    Ok(taken)
}

pub async fn confirm(records: &dyn Records, path: String, now: Instant) -> Result<()> {
    let stored = records.one(&path, now).await?.and_then(|bytes| serde_json::from_slice::<Stored>(&bytes).ok());
    match stored {
        Some(stored) => records.put(stored.record(path, None), Condition::Always, now).await.map(drop),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use whorl_types::common::Period;

    use super::*;
    use crate::database::Database;
    use crate::testing::{MemoryCounters, Now, caller, cap, database};

    #[test]
    fn an_alert_falls_due_again_with_its_id_until_it_is_confirmed() {
        let records = Database::Sqlite(&database());
        let ledger = Ledger { journal: &records, counters: &MemoryCounters::default(), sums_in: None };
        let cap = cap(Scope::Tenant, Period::Day, 100);
        let raise = || raise(&ledger, &records, &caller("2027-01-31", "ann", &[cap]), Some(cap), 0).now().unwrap();
        let due = |now| take_due(&records, 10, now).now().unwrap();
        assert_eq!([raise(), raise()], [true, false]);
        let first = due(0);
        assert_eq!((first.len(), due(14_999).len(), &due(15_000), due(74_999).len()), (1, 0, &first, 0));
        confirm(&records, first[0].receipt.clone(), 16_000).now().unwrap();
        assert!(due(1_000_000).is_empty() && !raise());
    }
}
