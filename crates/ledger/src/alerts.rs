//! Messages about caps that fill up. Each is one record, so raising it twice is harmless.
//!
//! Its alias is the time at which it is next due. Once it is delivered it has none, and stays until
//! its period is over.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use whorl_keyspace::{Condition, Order, Record, Span, decode, digest};
use whorl_types::billing::Alert;
use whorl_types::common::{Caller, Cap, Instant, Scope, Unit};
use whorl_types::{DAY_MS, Result, Usd, rfc3339};

use crate::account::{Meter, Payer};
use crate::ledger::Ledger;
use crate::pseudonyms;

/// The percentage of a cap at which the first alert is raised.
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
        Record {
            path,
            alias: due_at.map(due),
            expires_at: Some(self.expires_at),
            value,
            ..Record::default()
        }
    }
}

fn due(at: Instant) -> String {
    format!("{DUE}{at:016x}")
}

impl Ledger<'_> {
    /// Raises each alert that the caller's spending, or a refusal under one cap, calls for. True
    /// if one is new.
    pub async fn raise_alerts(&self, caller: &Caller, refused: Option<Cap>) -> Result<bool> {
        let now = self.system.now();
        let pseudonym = pseudonyms::find(self.records, caller).await?;
        let payer = Payer::calling(caller, pseudonym.as_deref());
        let accounts: Vec<_> = caller
            .active_caps()
            .map(|cap| payer.account_of(Meter::of(cap)))
            .collect();
        if accounts.is_empty() {
            return Ok(false);
        }

        let mut is_new = false;
        for (cap, settled) in caller
            .active_caps()
            .zip(self.journal.settled(&accounts).await?)
        {
            let spent = settled.total.of(cap.unit);
            for (kind, threshold) in called_for(cap, spent, refused == Some(*cap)) {
                let stored = Stored {
                    tries: 0,
                    expires_at: caller.today.ends_at(cap.period) + LAST_CHANCE_MS,
                    tenant: caller.tenant.clone(),
                    pseudonym: pseudonym.clone().filter(|_| cap.scope == Scope::User),
                    body: body(caller, cap, kind, threshold, spent, now),
                };
                // A cap that is changed has alerts of its own.
                let name = format!(
                    "{}/{}/{kind}/{threshold}",
                    payer.counter(Meter::of(cap)),
                    cap.limit
                );
                let record = stored.record(format!("/alerts/{}", digest(&name)), Some(now));
                is_new |= self.records.put(record, Condition::Absent, now).await?;
            }
        }
        Ok(is_new)
    }

    /// Up to `limit` alerts that are due. No two callers get the same one at once.
    pub async fn take_due_alerts(&self, limit: u32) -> Result<Vec<Alert>> {
        let now = self.system.now();
        let span = Span {
            order: Order::Alias,
            after: DUE.into(),
            before: due(now + 1),
        };
        let mut taken = Vec::new();
        for (path, bytes) in self.records.scan(&span, false, limit, now).await? {
            let mut stored: Stored = decode(&bytes)?;
            let wait_s = WAITS_S
                .get(stored.tries)
                .or(WAITS_S.last())
                .copied()
                .unwrap_or_default();
            stored.tries += 1;
            let postponed = stored.record(path.clone(), Some(now + wait_s * 1000));
            if !self
                .records
                .put(postponed, Condition::Equals(bytes), now)
                .await?
            {
                continue;
            }

            if let (Some(pseudonym), Some(user)) =
                (&stored.pseudonym, stored.body.pointer_mut("/data/user"))
            {
                *user = pseudonyms::names(self.records, &[(&stored.tenant, pseudonym)])
                    .await?
                    .pop()
                    .into();
            }
            taken.push(Alert {
                id: format!("msg_{}", digest(&path)),
                body: stored.body.to_string(),
                receipt: path,
            });
        }
        Ok(taken)
    }

    /// Notes that the alert with this receipt was delivered.
    pub async fn confirm_alert(&self, receipt: String) -> Result<()> {
        let now = self.system.now();
        if let Some(bytes) = self.records.one(&receipt, now).await? {
            self.records
                .put(
                    decode::<Stored>(&bytes)?.record(receipt, None),
                    Condition::Always,
                    now,
                )
                .await?;
        }
        Ok(())
    }
}

/// The kind and the threshold of each alert that a cap calls for.
fn called_for(cap: &Cap, spent: u64, has_refused: bool) -> Vec<(&'static str, u64)> {
    let percent_spent = percent(cap, spent);
    let is_nearly_spent = percent_spent >= WARNING;
    // A hard cap is seldom spent to its last token. One that is nearly spent is full once it
    // refuses a call.
    let is_full = percent_spent >= 100 || (is_nearly_spent && has_refused);
    if is_full {
        vec![("threshold", WARNING), ("threshold", 100)]
    } else if is_nearly_spent {
        vec![("threshold", WARNING)]
    } else if has_refused {
        vec![("refused", 100)]
    } else {
        Vec::new()
    }
}

/// Rounded down.
fn percent(cap: &Cap, spent: u64) -> u64 {
    let percent = u128::from(spent) * 100 / u128::from(cap.limit.max(1));
    u64::try_from(percent).unwrap_or(u64::MAX)
}

fn body(caller: &Caller, cap: &Cap, kind: &str, threshold: u64, spent: u64, now: Instant) -> Value {
    let show = |quantity| {
        if cap.unit == Unit::Usd {
            json!(Usd(quantity))
        } else {
            json!(quantity)
        }
    };
    let data = json!({
        "tenant": caller.tenant,
        "project": caller.project.as_ref().filter(|_| cap.scope == Scope::Project),
        "user": null,
        "scope": cap.scope.name(),
        "period": cap.period.name(),
        "unit": cap.unit.name(),
        "threshold": (kind == "threshold").then_some(threshold),
        "percent": percent(cap, spent),
        "limit": show(cap.limit),
        "spent": show(spent),
        "resets_at": rfc3339(caller.today.ends_at(cap.period)),
    });
    json!({"type": format!("budget.{kind}"), "timestamp": rfc3339(now), "data": data})
}
