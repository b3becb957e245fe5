//! The `models` and `built-in` imports, as libraries take them.
//!
//! It is no part of `whorl-guest`, since bindings add their imports to whatever links them, and
//! `gateway` would then import the interface that it exports.

#![warn(missing_docs)]

use async_trait::async_trait;
use futures::{FutureExt, StreamExt};
use whorl_guest::StopRelay;
use whorl_guest::streams::Source;
use whorl_ports::models::{Reply, Started, Stop};
use whorl_ports::{BuiltIn, Models};
use whorl_types::Error;
use whorl_types::calls::{Call, Outcome};
use whorl_types::common::Caller;
use whorl_types::inference::{Embedded, Entailment, Lane, PremiseAndClaim};

mod bindings {
    whorl_types::bindings!("whorl:gateway/model-caller", {
        "whorl:types/common@0.1.0": common,
        "whorl:types/calls@0.1.0": calls,
        "whorl:types/inference@0.1.0": inference,
    });
}

use bindings::whorl::gateway::{built_in, models};

/// Whichever `models` the wiring gives this component.
pub const MODELS: &dyn Models = &Imported;

/// For a component that is given `built-in`.
pub const BUILT_IN: &dyn BuiltIn = &Imported;

struct Imported;

#[async_trait(?Send)]
impl Models for Imported {
    async fn open(&self, caller: Caller, call: Call, stop: Option<Stop>) -> Result<Started, Error> {
        let stop = stop.unwrap_or_else(|| futures::future::pending().boxed_local());
        let (mut relay, signal) = StopRelay::new(stop, bindings::wit_stream::new());

        Ok(
            match relay
                .during(models::open(caller, call, Some(signal)))
                .await?
            {
                models::Started::Whole(outcome) => Started::Whole(Box::new(outcome)),
                models::Started::Streamed(reply) => Started::Streamed(Reply {
                    head: reply.head.into_future().boxed_local(),
                    body: Source::from(reply.body).into_stream().boxed_local(),
                    outcome: relay.until(reply.outcome.into_future()).await.boxed_local(),
                }),
            },
        )
    }

    async fn complete(&self, caller: Caller, call: Call) -> Outcome {
        models::complete(caller, call).await
    }
}

#[async_trait(?Send)]
impl BuiltIn for Imported {
    async fn embed(
        &self,
        tenant: &str,
        lane: Lane,
        texts: Vec<String>,
    ) -> Result<Vec<Embedded>, Error> {
        built_in::embed(tenant.into(), lane, texts).await
    }

    async fn entail(
        &self,
        tenant: &str,
        pairs: Vec<PremiseAndClaim>,
    ) -> Result<Vec<Entailment>, Error> {
        built_in::entail(tenant.into(), pairs).await
    }
}
