//! The built-in models, within each tenant's share of the processor.
//!
//! They cost no money, so what is bounded is how many calls run at once. Long work runs in batches
//! of under a second, and gives up its slot between two.

pub(crate) mod embeddings;

use std::time::Duration;

use async_trait::async_trait;
use whorl_ports::{BuiltIn, Stopwatch};
use whorl_types::inference::{Embedded, Entailment, Gate, Lane, PremiseAndClaim};
use whorl_types::{Error, Result};

use crate::ports::Gateway;

/// A batch ends once its texts have this many bytes. The entailment model is four times as slow.
const EMBEDDED_AT_ONCE: usize = 4096;
const ENTAILED_AT_ONCE: usize = 1024;

/// What a text costs besides its own tokens, in bytes that would cost as much.
const BYTES_A_TEXT: usize = 32;

const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// One request cannot wake another, so a waiting call asks again, less and less often.
const FIRST_PAUSE: Duration = Duration::from_millis(4);
const LONGEST_PAUSE: Duration = Duration::from_millis(64);

#[async_trait(?Send)]
impl BuiltIn for Gateway {
    async fn embed(&self, tenant: &str, lane: Lane, texts: Vec<String>) -> Result<Vec<Embedded>> {
        let mut embedded = Vec::new();
        for batch in batches(texts, EMBEDDED_AT_ONCE, String::len) {
            let work = async || self.encoders.embed(batch.clone()).await;
            embedded.extend(within_share(self, tenant, lane, work).await?);
        }
        Ok(embedded)
    }

    async fn entail(&self, tenant: &str, pairs: Vec<PremiseAndClaim>) -> Result<Vec<Entailment>> {
        let mut results = Vec::new();
        for batch in batches(pairs, ENTAILED_AT_ONCE, |it| {
            it.premise.len() + it.claim.len()
        }) {
            let work = async || self.encoders.entail(batch.clone()).await;
            results.extend(within_share(self, tenant, Lane::Interactive, work).await?);
        }
        Ok(results)
    }
}

async fn within_share<T>(
    gateway: &Gateway,
    tenant: &str,
    lane: Lane,
    work: impl AsyncFn() -> Result<T>,
) -> Result<T> {
    let (system, bounds) = (gateway.system, gateway.settings.built_in);
    let gate = |name: String, slots| Gate { name, slots };
    let gates = match lane {
        Lane::Interactive => vec![gate(
            format!("interactive/{tenant}"),
            bounds.calls_per_tenant,
        )],
        Lane::Bulk => vec![
            gate("bulk".into(), bounds.bulk_calls),
            gate(format!("bulk/{tenant}"), bounds.calls_per_tenant),
        ],
    };

    let (clock, mut pause) = (Stopwatch::start(system), FIRST_PAUSE);
    while clock.elapsed() < LONGEST_WAIT {
        if let Some(done) = gateway.gates.if_free(&gates, &work).await? {
            if lane == Lane::Bulk {
                // Or its next batch would take the slot before any who wait have asked.
                system.sleep(LONGEST_PAUSE / 2).await;
            }
            return Ok(done);
        }
        system
            .sleep(pause.mul_f64(0.25 + system.random_fraction() / 2.0))
            .await;
        pause = LONGEST_PAUSE.min(2 * pause);
    }
    Err(Error::OverShare(format!(
        "this tenant's share of the built-in models has been in use for {} s",
        LONGEST_WAIT.as_secs()
    )))
}

fn batches<T>(items: Vec<T>, most: usize, bytes: fn(&T) -> usize) -> impl Iterator<Item = Vec<T>> {
    let mut items = items.into_iter().peekable();
    std::iter::from_fn(move || {
        let (mut batch, mut sum) = (Vec::new(), 0);
        while let Some(item) = items.next_if(|_| sum < most) {
            sum += bytes(&item) + BYTES_A_TEXT;
            batch.push(item);
        }
        Some(batch).filter(|batch| !batch.is_empty())
    })
}
