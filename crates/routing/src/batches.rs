//! A call that is made in batches, one after another. Each is reserved and settled on its own.

use serde_json::Value;
use whorl_protocol::batches::Batched;
use whorl_types::calls::Head;
use whorl_types::common::Fault;
use whorl_types::{Error, Result};

use crate::delivery::Delivery;
use crate::dispatch::{Dispatch, Served, Target};
use crate::pool::Candidates;

pub struct Batches {
    batched: Batched,
    candidates: Candidates,
    first: Target,
}

impl Batches {
    /// Reserves the first batch.
    pub async fn begin(dispatch: &mut Dispatch, mut batched: Batched) -> Result<Self> {
        let candidates = std::mem::take(&mut dispatch.candidates);
        batched.bodies.reverse();
        let body = batched.bodies.pop().unwrap_or_default();
        let first = begin_batch(dispatch, &candidates, body).await?;
        Ok(Self {
            batched,
            candidates,
            first,
        })
    }

    pub async fn run(self, dispatch: &mut Dispatch) -> (Head, Result<String>) {
        let Self {
            mut batched,
            mut candidates,
            first,
        } = self;
        // Or the first batch that succeeds would store it.
        let trace = dispatch.trace.take();
        let Served {
            head, rest, model, ..
        } = dispatch.run(first, &mut Delivery::to(None), 0).await;
        // Scores and vectors of two models cannot be compared.
        candidates.keep_upstream_of(model);

        let joined = async {
            let mut replies = vec![rest?];
            while let Some(body) = batched.bodies.pop() {
                let target = begin_batch(dispatch, &candidates, body).await?;
                replies.push(
                    dispatch
                        .run(target, &mut Delivery::to(None), 0)
                        .await
                        .rest?,
                );
            }
            let problem = "the model did not give one score or vector for each text";
            let whole = batched.join(&replies).map(|it| it.to_string());
            whole.ok_or_else(|| Error::provider(Fault::InvalidOutput, problem))
        };
        let rest = joined.await;
        dispatch.trace = trace;
        (head, rest)
    }
}

async fn begin_batch(dispatch: &mut Dispatch, whole: &Candidates, body: Value) -> Result<Target> {
    dispatch.candidates = whole.for_batch(body);
    let plan = dispatch.candidates.first(&dispatch.caller)?;
    dispatch.begin(plan).await
}
