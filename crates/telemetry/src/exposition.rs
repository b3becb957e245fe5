//! All counts as Prometheus text.

use std::collections::BTreeMap;

use prometheus::proto::{Bucket, Counter, Histogram, LabelPair, Metric, MetricFamily, MetricType};
use prometheus::{TEXT_FORMAT, TextEncoder};
use whorl_types::telemetry::Sample;

use crate::series::{self, BOUNDS_MS, DURATIONS, MICROSECONDS};

/// The media type of [`prometheus_text`].
pub const CONTENT_TYPE: &str = TEXT_FORMAT;

/// The stored name, the shown name, its help, and how many stored units make a shown one.
const COUNTERS: [(&str, &str, &str, f64); 6] = [
    (
        series::FINDINGS,
        "whorl_guardrail_findings_total",
        "What guardrails have found.",
        1.0,
    ),
    (
        series::TENANT_REQUESTS,
        "whorl_tenant_requests_total",
        "Requests by tenant and status class.",
        1.0,
    ),
    (
        series::MODEL_TOKENS,
        "whorl_model_tokens_total",
        "Tokens by model and kind.",
        1.0,
    ),
    (
        series::MODEL_COST,
        "whorl_model_cost_usd_total",
        "Cost in USD by model.",
        1e9,
    ),
    (
        series::TENANT_TOKENS,
        "whorl_tenant_tokens_total",
        "Tokens by tenant and project.",
        1.0,
    ),
    (
        series::TENANT_COST,
        "whorl_tenant_cost_usd_total",
        "Cost in USD by tenant and project.",
        1e9,
    ),
];

type Labels = Vec<(String, String)>;

/// The body of `/metrics`.
pub fn prometheus_text(mut samples: Vec<Sample>) -> String {
    samples.sort_by(|a, b| a.labels.cmp(&b.labels));
    let named = |name: &'static str| samples.iter().filter(move |sample| sample.name == name);
    let mut durations = BTreeMap::<Labels, Durations>::new();
    for Sample { labels, value, .. } in named(DURATIONS) {
        if let Some(((_, bound), labels)) = labels.split_last() {
            durations
                .entry(labels.to_vec())
                .or_default()
                .counts
                .push((bound.parse().unwrap_or(u64::MAX), *value));
        }
    }
    for Sample { labels, value, .. } in named(MICROSECONDS) {
        durations.entry(labels.clone()).or_default().sum_us = *value;
    }
    let requests = durations
        .iter()
        .map(|(labels, it)| counter(labels, it.up_to(u64::MAX) as f64));
    let histograms = durations.iter().map(|(labels, it)| it.histogram(labels));
    let mut families = vec![
        family(
            "whorl_requests_total",
            "Requests by route, method and status.",
            MetricType::COUNTER,
            requests,
        ),
        family(
            "whorl_request_duration_seconds",
            "Time until the end of a reply.",
            MetricType::HISTOGRAM,
            histograms,
        ),
    ];
    families.extend(COUNTERS.map(|(stored, name, help, units)| {
        family(
            name,
            help,
            MetricType::COUNTER,
            named(stored).map(|it| counter(&it.labels, it.value as f64 / units)),
        )
    }));
    // The encoder fails only on a family that is empty.
    families.retain(|family| !family.get_metric().is_empty());
    TextEncoder::new()
        .encode_to_string(&families)
        .unwrap_or_default()
}

#[derive(Default)]
struct Durations {
    /// By each bucket's bound in milliseconds.
    counts: Vec<(u64, u64)>,
    sum_us: u64,
}

impl Durations {
    fn up_to(&self, bound_ms: u64) -> u64 {
        self.counts
            .iter()
            .filter(|(bound, _)| *bound <= bound_ms)
            .map(|(_, count)| count)
            .sum()
    }

    fn histogram(&self, labels: &Labels) -> Metric {
        let bucket = |bound_ms| {
            let mut bucket = Bucket::default();
            bucket.set_upper_bound(bound_ms as f64 / 1e3);
            bucket.set_cumulative_count(self.up_to(bound_ms));
            bucket
        };
        let (mut metric, mut histogram) = (labelled(labels), Histogram::default());
        histogram.set_bucket(BOUNDS_MS.map(bucket).into());
        histogram.set_sample_count(self.up_to(u64::MAX));
        histogram.set_sample_sum(self.sum_us as f64 / 1e6);
        metric.set_histogram(histogram);
        metric
    }
}

fn counter(labels: &Labels, value: f64) -> Metric {
    let (mut metric, mut counter) = (labelled(labels), Counter::default());
    counter.set_value(value);
    metric.set_counter(counter);
    metric
}

fn labelled(labels: &Labels) -> Metric {
    let pair = |(name, value): &(String, String)| {
        let mut pair = LabelPair::default();
        pair.set_name(name.clone());
        pair.set_value(value.clone());
        pair
    };
    Metric::from_label(labels.iter().map(pair).collect())
}

fn family(
    name: &str,
    help: &str,
    kind: MetricType,
    metrics: impl Iterator<Item = Metric>,
) -> MetricFamily {
    let mut family = MetricFamily::default();
    family.set_name(name.into());
    family.set_help(help.into());
    family.set_field_type(kind);
    family.set_metric(metrics.collect());
    family
}
