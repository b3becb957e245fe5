//! The ways into this crate.

use async_trait::async_trait;
use whorl_ports::models::{Started, Stop};
use whorl_ports::{Models, TimeSlice};
use whorl_protocol::texts::Kind;
use whorl_types::Error;
use whorl_types::calls::{Call, Outcome, Protocol};
use whorl_types::common::{Caller, Report};
use whorl_types::guardrails::{Action, Guardrail, Screened, Stage};

use crate::compiled::Cache;
use crate::pipeline::{Pipeline, Text};
use crate::ports::Ports;
use crate::stream::KeepAlive;
use crate::{reply, request, stream};

/// Applies callers' guardrails. It keeps those that it has compiled, so one serves many requests.
pub struct Moderator {
    ports: Ports,
    cache: Cache,
}

impl Moderator {
    /// A moderator that has compiled nothing yet.
    pub fn new(ports: Ports) -> Self {
        Self {
            ports,
            cache: Cache::default(),
        }
    }

    /// Fails with [`Error::InvalidRequest`] unless each guardrail can run.
    pub async fn validate(&self, guardrails: &[Guardrail]) -> Result<(), Error> {
        let mut slice = TimeSlice::start(self.ports.system);
        for (position, guardrail) in guardrails.iter().enumerate() {
            self.cache
                .get(position, guardrail)
                .map_err(Error::InvalidRequest)?;
            slice.yield_if_spent().await;

            let invalid =
                |error: Error| Error::InvalidRequest(format!("`guardrails[{position}]`: {error}"));
            if let Some(model) = guardrail.model() {
                self.ports
                    .vault
                    .settings()
                    .await?
                    .model(model)
                    .map_err(invalid)?;
            }
            if guardrail.action() == Action::Mask {
                self.ports
                    .vault
                    .placeholder_key("")
                    .await
                    .map_err(invalid)?;
            }
        }
        Ok(())
    }

    /// Checks each text on its own. A text that is blocked is a result, and no error.
    pub async fn judge(
        &self,
        caller: Caller,
        stage: Stage,
        texts: Vec<String>,
    ) -> Result<(Vec<Screened>, Report), Error> {
        let mut pipeline = self.pipeline(caller).await?;
        let mut results = Vec::new();
        for text in texts {
            results.push(pipeline.judge(stage, text).await?);
        }
        Ok((results, pipeline.finish().await))
    }

    /// The texts as they may be passed on. Fails with [`Error::Blocked`] if one may not.
    pub async fn pass(
        &self,
        caller: Caller,
        stage: Stage,
        texts: Vec<String>,
    ) -> Result<(Vec<String>, Report), Error> {
        let mut texts: Vec<_> = texts
            .into_iter()
            .map(|text| Text::new(text, Kind::Plain))
            .collect();
        let mut pipeline = self.pipeline(caller).await?;
        let checked = pipeline.check(stage, &mut texts).await;

        // The findings count whether or not they have blocked.
        let report = pipeline.finish().await;
        checked?;
        Ok((
            texts.into_iter().map(|text| text.checked.text).collect(),
            report,
        ))
    }

    async fn pipeline(&self, caller: Caller) -> Result<Pipeline, Error> {
        Pipeline::new(self.ports, &self.cache, caller).await
    }
}

#[async_trait(?Send)]
impl Models for Moderator {
    async fn open(
        &self,
        caller: Caller,
        mut call: Call,
        stop: Option<Stop>,
    ) -> Result<Started, Error> {
        if caller.guardrails.is_empty() {
            return self.ports.models.open(caller, call, stop).await;
        }

        let mut pipeline = self.pipeline(caller).await?;
        let protocol = call.protocol;
        let (keep_alive, stop) = KeepAlive::new(stop);
        let started = match request::check(&mut pipeline, &mut call).await {
            Ok(()) => {
                self.ports
                    .models
                    .open(pipeline.caller_for_model(), call, Some(stop))
                    .await
            }
            Err(error) => Err(error),
        };

        let outcome = match started {
            Ok(Started::Streamed(reply)) => {
                let checked =
                    stream::check(self.ports.system, pipeline, protocol, reply, keep_alive);
                return Ok(Started::Streamed(checked));
            }
            Ok(Started::Whole(outcome)) => *outcome,
            // As an outcome, it carries the findings and what the guardrails' models have cost.
            Err(error) => Outcome::without_model(Err(error)),
        };
        Ok(Started::Whole(Box::new(
            conclude_whole(pipeline, protocol, outcome).await,
        )))
    }

    async fn complete(&self, caller: Caller, mut call: Call) -> Outcome {
        if caller.guardrails.is_empty() {
            return self.ports.models.complete(caller, call).await;
        }

        let mut pipeline = match self.pipeline(caller).await {
            Ok(pipeline) => pipeline,
            Err(error) => return Outcome::without_model(Err(error)),
        };
        let protocol = call.protocol;
        let outcome = match request::check(&mut pipeline, &mut call).await {
            Ok(()) => {
                self.ports
                    .models
                    .complete(pipeline.caller_for_model(), call)
                    .await
            }
            Err(error) => Outcome::without_model(Err(error)),
        };
        conclude_whole(pipeline, protocol, outcome).await
    }
}

async fn conclude_whole(mut pipeline: Pipeline, protocol: Protocol, outcome: Outcome) -> Outcome {
    let rest = match outcome.rest {
        Ok(body) if request::writes_text(protocol) => reply::check(&mut pipeline, body).await,
        scores_or_error => scores_or_error,
    };
    pipeline.conclude(Outcome { rest, ..outcome }).await
}
