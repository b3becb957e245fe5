//! Counts that all instances add to. A series is a tally, named by its name and labels with tabs
//! between.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use whorl_keyspace::{Condition, Record, Records};
use whorl_types::Result;
use whorl_types::common::{Origin, Usage};
use whorl_types::telemetry::{FindingCount, Sample, Served};

use crate::series;

const SHEET: &str = "metrics";

/// The record of the tenants and projects that have series of their own. Past the first
/// [`MOST_NAMES`], those labels read `other`, which bounds the number of series.
const NAMES: &str = "/metrics/names";
const MOST_NAMES: usize = 200;
const BOUNDED_LABELS: [&str; 2] = ["tenant", "project"];

/// The label of a call that has no project. It takes no place among the names.
const NONE: &str = "none";

/// One instance's side of the counts. They stay in memory until they are flushed.
#[derive(Default)]
pub struct Recorder {
    /// A copy of the stored names, which only grow.
    names: RefCell<BTreeSet<String>>,
    pending: RefCell<BTreeMap<String, u64>>,
}

impl Recorder {
    /// Counts a request that has been answered.
    pub fn count_request(
        &self,
        Served {
            route,
            method,
            status,
            tenant,
            duration_us,
        }: &Served,
    ) {
        let bound = series::BOUNDS_MS
            .into_iter()
            .find(|bound| *duration_us <= bound * 1000)
            .unwrap_or(u64::MAX);
        let (code, bound) = (status.to_string(), bound.to_string());
        let [route, method, code] = [
            ("route", route.as_str()),
            ("method", method),
            ("status", &code),
        ];
        self.add(series::DURATIONS, &[route, method, code, ("le", &bound)], 1);
        self.add(series::MICROSECONDS, &[route, method, code], *duration_us);

        if let Some(tenant) = tenant {
            let class = format!("{}xx", status / 100);
            self.add(
                series::TENANT_REQUESTS,
                &[("tenant", tenant), ("status", &class)],
                1,
            );
        }
    }

    /// Counts what a provider call was charged.
    pub fn count_call(&self, origin: &Origin, usage: &Usage) {
        let (tokens, nanodollars) = (
            usage.tokens,
            usage.cost.unwrap_or(0).saturating_add(500) / 1000,
        );
        let model = ("model", origin.model.as_str());
        let kinds = [
            ("input", tokens.input),
            ("cache_read", tokens.cache_read),
            ("cache_write", tokens.cache_write),
            ("output", tokens.output),
        ];
        for (kind, count) in kinds {
            self.add(series::MODEL_TOKENS, &[model, ("kind", kind)], count);
        }
        self.add(series::MODEL_COST, &[model], nanodollars);

        let payer = [
            ("tenant", origin.tenant.as_str()),
            ("project", origin.project.as_deref().unwrap_or(NONE)),
        ];
        self.add(series::TENANT_TOKENS, &payer, tokens.total());
        self.add(series::TENANT_COST, &payer, nanodollars);
    }

    /// Counts what a guardrail has found. The guardrail's name is left out, since a request can
    /// choose it.
    pub fn count_finding(
        &self,
        tenant: &str,
        FindingCount {
            stage,
            kind,
            action,
            count,
        }: &FindingCount,
    ) {
        let labels = [
            ("tenant", tenant),
            ("stage", stage.name()),
            ("finding", kind),
            ("action", action.name()),
        ];
        self.add(series::FINDINGS, &labels, *count);
    }

    fn add(&self, name: &str, labels: &[(&str, &str)], amount: u64) {
        if amount > 0 {
            let mut pending = self.pending.borrow_mut();
            let sum = pending
                .entry(encode(name, labels.iter().copied()))
                .or_default();
            *sum = sum.saturating_add(amount);
        }
    }

    /// Writes all that has been counted since the last flush, in one statement. If that fails,
    /// those counts are lost.
    pub async fn flush(&self, records: &dyn Records) -> Result<()> {
        let pending = self.pending.take();
        let samples: Vec<_> = pending
            .iter()
            .map(|(series, amount)| decode(series, *amount))
            .collect();
        let labels = samples.iter().flat_map(|sample| &sample.labels);
        let named = labels.filter(|(label, text)| is_bounded(label, text));
        self.admit(records, named.map(|(_, name)| name).collect())
            .await?;

        let mut amounts = BTreeMap::<String, u64>::new();
        for Sample {
            name,
            labels,
            value,
        } in &samples
        {
            let labels = labels.iter().map(|(label, text)| {
                let is_folded = is_bounded(label, text) && !self.names.borrow().contains(text);
                (label.as_str(), if is_folded { "other" } else { text })
            });
            let sum = amounts.entry(encode(name, labels)).or_default();
            *sum = sum.saturating_add(*value);
        }

        if !amounts.is_empty() {
            records.tally(SHEET, &Vec::from_iter(amounts)).await?;
        }
        Ok(())
    }

    /// The totals of all instances.
    pub async fn read(records: &dyn Records) -> Result<Vec<Sample>> {
        Ok(records
            .tallies(SHEET)
            .await?
            .iter()
            .map(|(series, value)| decode(series, *value))
            .collect())
    }

    /// Gives these names series of their own, as far as there is room.
    async fn admit(&self, records: &dyn Records, wanted: BTreeSet<&String>) -> Result<()> {
        let is_decided = |names: &BTreeSet<String>| {
            names.len() >= MOST_NAMES || wanted.iter().all(|name| names.contains(*name))
        };
        while !is_decided(&self.names.borrow()) {
            let stored = records.one(NAMES, 0).await?;
            let mut names: BTreeSet<String> = stored
                .as_ref()
                .and_then(|bytes| serde_json::from_slice(bytes).ok())
                .unwrap_or_default();
            if !is_decided(&names) {
                let new = wanted.iter().filter(|name| !names.contains(**name));
                let admitted: Vec<_> = new
                    .take(MOST_NAMES - names.len())
                    .map(|name| (*name).clone())
                    .collect();
                names.extend(admitted);

                let value = serde_json::to_vec(&names).unwrap_or_default();
                let record = Record {
                    path: NAMES.into(),
                    value,
                    ..Record::default()
                };
                // Each failure means that a racer has added a name, so this ends.
                if !records.put(record, Condition::unchanged(stored), 0).await? {
                    continue;
                }
            }
            self.names.replace(names);
        }
        Ok(())
    }
}

fn is_bounded(label: &str, text: &str) -> bool {
    BOUNDED_LABELS.contains(&label) && text != NONE
}

fn encode<'a>(name: &str, labels: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let mut series = String::with_capacity(128);
    series.push_str(name);
    for (label, text) in labels {
        series.extend(["\t", label, "\t", text]);
    }
    series
}

fn decode(series: &str, value: u64) -> Sample {
    let mut parts = series.split('\t').map(str::to_owned);
    let name = parts.next().unwrap_or_default();
    Sample {
        name,
        labels: std::iter::from_fn(|| parts.next().zip(parts.next())).collect(),
        value,
    }
}
