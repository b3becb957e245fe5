//! Counts that all instances add to. A series is a tally, named by its name and labels with tabs between.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use whorl_types::common::{Origin, Usage};

use crate::Result;
use crate::bindings::exports::whorl::store::metrics::Sample;
use crate::records::{Condition, Record, Records};

const SHEET: &str = "metrics";
const NAMES: &str = "/metrics/names";
const MOST_NAMES: usize = 200;
const FOLDED: [&str; 2] = ["tenant", "project"];

/// The label of a call that has no project. It takes no place in the table.
const NONE: &str = "none";

/// One instance's side of the counts.
pub struct Recorder {
    /// A copy of the table of names, which only grows.
    names: Mutex<BTreeSet<String>>,
    deferred: Mutex<Vec<Sample>>,
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Recorder {
    pub const fn new() -> Self {
        Self { names: Mutex::new(BTreeSet::new()), deferred: Mutex::new(Vec::new()) }
    }

    /// Leaves these for the next `add`. Every request ends with one, and so writes once.
    pub fn defer(&self, samples: Vec<Sample>) {
        locked(&self.deferred).extend(samples);
    }

    pub async fn add(&self, records: &dyn Records, mut samples: Vec<Sample>) -> Result<()> {
        samples.append(&mut locked(&self.deferred));
        let mut amounts = BTreeMap::<String, u64>::new();
        for Sample { mut name, labels, value } in samples.into_iter().filter(|sample| sample.value > 0) {
            for (label, text) in labels {
                let is_kept = !FOLDED.contains(&label.as_str()) || text == NONE || self.admit(records, &text).await?;
                name.extend(["\t", &label, "\t", if is_kept { &text } else { "other" }]);
            }
            *amounts.entry(name).or_default() += value;
        }
        if amounts.is_empty() { Ok(()) } else { records.tally(SHEET, &Vec::from_iter(amounts)).await.map(drop) }
    }

    /// Whether the table has this name, once it is added if there is room.
    async fn admit(&self, records: &dyn Records, name: &str) -> Result<bool> {
        let settled = |names: &BTreeSet<String>| {
            (names.contains(name) || names.len() >= MOST_NAMES).then(|| names.contains(name))
        };
        loop {
            if let Some(is_kept) = settled(&locked(&self.names)) {
                return Ok(is_kept);
            }
            let stored = records.one(NAMES, 0).await?;
            let mut names = stored.as_ref().and_then(|bytes| serde_json::from_slice(bytes).ok()).unwrap_or_default();
            if settled(&names).is_none() {
                names.insert(name.to_owned());
                let value = serde_json::to_vec(&names).unwrap_or_default();
                let record = Record { path: NAMES.into(), value, ..Record::default() };
                // Each failure means that a racer has added a name, so this ends.
                if !records.put(record, Condition::unchanged(stored), 0).await? {
                    continue;
                }
            }
            *locked(&self.names) = names;
        }
    }
}

pub async fn read(records: &dyn Records) -> Result<Vec<Sample>> {
    let sample = |(series, value): (String, u64)| {
        let mut parts = series.split('\t').map(str::to_owned);
        Some(Sample {
            name: parts.next()?,
            labels: std::iter::from_fn(|| parts.next().zip(parts.next())).collect(),
            value,
        })
    };
    Ok(records.tallies(SHEET).await?.into_iter().filter_map(sample).collect())
}

/// Cost is counted in nanodollars, so that a total never overflows.
pub fn of_call(origin: &Origin, usage: &Usage) -> Vec<Sample> {
    let sample = |name: &str, labels: &[(&str, &str)], value| Sample {
        name: name.into(),
        labels: labels.iter().map(|(label, text)| ((*label).into(), (*text).into())).collect(),
        value,
    };
    let (tokens, cost) = (usage.tokens, usage.cost.unwrap_or(0).saturating_add(500) / 1000);
    let model = ("model", origin.model.as_str());
    let payer = [("tenant", origin.tenant.as_str()), ("project", origin.project.as_deref().unwrap_or(NONE))];
    let kinds = [
        ("input", tokens.input),
        ("cache_read", tokens.cache_read),
        ("cache_write", tokens.cache_write),
        ("output", tokens.output),
    ];
    let by_kind = kinds.map(|(kind, count)| sample("model_tokens", &[model, ("kind", kind)], count));
    let sums = [
        sample("model_cost", &[model], cost),
        sample("tenant_tokens", &payer, tokens.total()),
        sample("tenant_cost", &payer, cost),
    ];
    by_kind.into_iter().chain(sums).collect()
}
