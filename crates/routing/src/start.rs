//! A call from its body to its outcome: plan it, look in the caches, reserve, and run it.

use serde_json::{Value, json};
use whorl_ports::models::Stop;
use whorl_protocol::own_fields::{self, OwnFields};
use whorl_protocol::prepare::{Api, Envelope};
use whorl_telemetry::trace;
use whorl_types::calls::{Call, Head, Outcome, Protocol};
use whorl_types::common::Caller;
use whorl_types::settings::{ProviderKind, Reranker, Settings};
use whorl_types::telemetry::{Trace, TraceContext, Work};
use whorl_types::{BUILT_IN_EMBEDDER, EXTRACTIVE, Embedder, Error, Result};

use crate::batches::Batches;
use crate::cache::lookup::{self, Hit, Lookup, Vacancy};
use crate::delivery::{Delivery, Listener};
use crate::dispatch::{Dispatch, Target};
use crate::plan::{Plan, Request};
use crate::pool::Candidates;
use crate::ports::Gateway;
use crate::{built_in, meter, reasoning, report};

/// A call that is reserved, or needs no provider. It must be run, or its reservation stays charged.
#[must_use]
pub struct Admitted {
    dispatch: Dispatch,
    source: Source,
    is_streamed: bool,
}

/// Where the reply comes from.
enum Source {
    Provider(Box<Target>, Option<Vacancy>),
    Batches(Box<Batches>),
    Cache(Hit),
    /// What Whorl has made itself: a count of tokens, or vectors.
    Own(Head, String),
}

/// What [`forward`] has done with a client's call.
pub enum Forwarded {
    /// It is ready to run.
    Admitted(Box<Admitted>),
    /// Nothing, since it needs more than a model. Holds its body.
    Declined(Vec<u8>),
}

/// Admits a call whose guardrails have run. An error means that it reached no model.
pub async fn open(
    gateway: Gateway,
    caller: Caller,
    mut call: Call,
    stop: Option<Stop>,
) -> Result<Admitted> {
    let json = own_fields::parse(&std::mem::take(&mut call.body))?;
    let mut dispatch = Dispatch::new(gateway, caller);
    if let Some(stop) = stop {
        dispatch.stop_on(stop);
    }
    let (source, is_streamed) = admit(&mut dispatch, call, json).await?;
    Ok(Admitted {
        dispatch,
        source,
        is_streamed,
    })
}

/// Admits a client's own call, which nothing has read yet, and sees to its trace however it ends.
///
/// It declines all that guardrails, a prompt, documents or stored state have a part in. So the short
/// way cannot be used to skip a guardrail.
pub async fn forward(
    gateway: Gateway,
    caller: Caller,
    mut call: Call,
    trace: TraceContext,
    stop: Stop,
) -> Result<Forwarded> {
    let body = std::mem::take(&mut call.body);
    if !caller.guardrails.is_empty() {
        return Ok(Forwarded::Declined(body));
    }
    let parsed = own_fields::parse(&body);
    if parsed
        .as_ref()
        .is_ok_and(|json| !OwnFields(json).is_plain_call(call.protocol))
    {
        return Ok(Forwarded::Declined(body));
    }
    drop(body);

    let mut dispatch = Dispatch::new(gateway, caller);
    dispatch.trace = Some(trace);
    let admitted = async {
        let json = parsed?;
        dispatch.caller.name_user("user", OwnFields(&json).user())?;
        // A host notices that a client has left only when it writes to it.
        if json.get("stream") == Some(&Value::Bool(true)) {
            dispatch.stop_on(stop);
        }
        admit(&mut dispatch, call, json).await
    };
    match admitted.await {
        Ok((source, is_streamed)) => Ok(Forwarded::Admitted(Box::new(Admitted {
            dispatch,
            source,
            is_streamed,
        }))),
        Err(error) => {
            let refused = dispatch
                .trace
                .map(|context| trace::of(&dispatch.caller, context, Work::Nothing, Vec::new()));
            report::trace(gateway, refused.map(|trace| failed(trace, &error))).await;
            Err(error)
        }
    }
}

/// Returns the source of the reply, and whether the reply is streamed.
async fn admit(dispatch: &mut Dispatch, call: Call, mut json: Value) -> Result<(Source, bool)> {
    let (gateway, protocol) = (dispatch.gateway, call.protocol);
    let envelope = Envelope::of(&json)?;
    let name = model_name(gateway.settings, protocol, &envelope)?;
    if protocol == Protocol::Embeddings && gateway.settings.names_built_in_embedder(name) {
        let (head, reply) = built_in::embeddings::serve(dispatch, &json).await?;
        return Ok((Source::Own(head, reply), false));
    }
    let model = if call.is_configured {
        gateway.settings.model(name)?
    } else {
        gateway.settings.model_for(&dispatch.caller, name)?
    };
    if protocol == Protocol::Chat {
        reasoning::restore(gateway, &dispatch.caller, &mut json).await;
    }

    let request = Request {
        protocol,
        json,
        headers: call.headers,
    };
    let may_substitute = call.may_fall_back && !dispatch.caller.is_trial;
    let for_semantic_cache = dispatch.caller.cache.semantic.then(|| request.clone());
    dispatch.candidates =
        Candidates::new(gateway, &dispatch.caller, model, request, may_substitute);
    if let Some(batched) = dispatch.candidates.in_batches()? {
        let batches = Batches::begin(dispatch, batched).await?;
        return Ok((Source::Batches(Box::new(batches)), false));
    }

    let plan = dispatch.candidates.first(&dispatch.caller)?;
    if plan.prepared.api == Api::CountTokens && plan.model.provider.kind != ProviderKind::Anthropic
    {
        return Ok((estimated_count(&plan), false));
    }

    let source = match lookup::look_up(dispatch, &plan, for_semantic_cache).await {
        Lookup::Hit(hit) => Source::Cache(hit),
        Lookup::Miss(vacancy) => Source::Provider(Box::new(dispatch.begin(plan).await?), vacancy),
    };
    Ok((source, envelope.stream))
}

fn model_name<'a>(
    settings: &'a Settings,
    protocol: Protocol,
    envelope: &'a Envelope,
) -> Result<&'a str> {
    Ok(match (&envelope.model, protocol, settings.embedder()) {
        (Some(named), ..) => named,
        (None, Protocol::Rerank, _) => match &settings.memory.reranker {
            Some(Reranker::Endpoint(name)) => name,
            _ => {
                let problem = "name a `model`, since the configuration has no `rerank_model`";
                return Err(Error::InvalidRequest(problem.into()));
            }
        },
        (None, Protocol::Embeddings, Some(Embedder::Listed(model))) => &model.name,
        (None, Protocol::Embeddings, Some(Embedder::BuiltIn)) => BUILT_IN_EMBEDDER,
        (None, Protocol::Embeddings, None) if settings.default_model == EXTRACTIVE => {
            BUILT_IN_EMBEDDER
        }
        (None, ..) => &settings.default_model,
    })
}

/// Only Anthropic counts tokens for free.
fn estimated_count(plan: &Plan) -> Source {
    let mut head = plan.head();
    head.warnings
        .push("the count is an estimate, since this model's provider does not count tokens".into());
    let count = json!({"input_tokens": meter::estimate_prompt(&plan.prepared.demand)});
    Source::Own(head, count.to_string())
}

fn failed(trace: Trace, error: &Error) -> Trace {
    Trace {
        failure: Some(trace::failure(&error.clone().into())),
        ..trace
    }
}

impl Admitted {
    /// Whether its body asks for events, and so it needs a listener.
    pub fn is_streamed(&self) -> bool {
        self.is_streamed
    }

    /// Runs the call to its end. By then every attempt has been charged.
    pub async fn run(self, listener: Option<Box<dyn Listener>>) -> Outcome {
        let Self {
            mut dispatch,
            source,
            ..
        } = self;
        let mut delivery = Delivery::to(listener);
        let (head, rest) = match source {
            Source::Provider(target, vacancy) => {
                call_provider(&mut dispatch, *target, vacancy, &mut delivery).await
            }
            Source::Batches(batches) => batches.run(&mut dispatch).await,
            Source::Cache(Hit { head, events, rest }) => {
                let is_delivered = delivery.send(&head, events, 0).await;
                (head, is_delivered.then_some(rest).ok_or(Error::Abandoned))
            }
            Source::Own(head, reply) => (head, Ok(reply)),
        };

        let unstored = dispatch.take_trace(&head).map(|trace| match &rest {
            Ok(_) => trace,
            Err(error) => failed(trace, error),
        });
        report::trace(dispatch.gateway, unstored).await;
        Outcome {
            head,
            rest,
            events: delivery.events,
            usage: dispatch.usage,
            spans: dispatch.spans,
        }
    }
}

async fn call_provider(
    dispatch: &mut Dispatch,
    target: Target,
    vacancy: Option<Vacancy>,
    delivery: &mut Delivery,
) -> (Head, Result<String>) {
    let capacity = if vacancy.is_some() {
        lookup::LARGEST_REPLY
    } else {
        0
    };
    let served = dispatch.run(target, delivery, capacity).await;
    if let Some(turn) = served.turn {
        reasoning::keep(dispatch.gateway, &dispatch.caller, turn).await;
    }
    if let (Some(vacancy), Some(recording)) = (vacancy, served.recording) {
        vacancy.fill(dispatch, served.model, recording).await;
    }
    (served.head, served.rest)
}
