//! Serving a call from the caches, and filling them.
//!
//! What is kept is the provider's reply as it came. A hit plays it through the same relay as a live
//! one, so it can be streamed or not, in any dialect. Every failure here leads to a live call.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use whorl_ports::{BuiltIn, Stopwatch, fields};
use whorl_protocol::embeddings;
use whorl_protocol::prepare::{Api, question};
use whorl_text::{is_foreign, is_stop_word, words};
use whorl_types::calls::{CacheHit, Head, Protocol};
use whorl_types::inference::Lane;
use whorl_types::settings::{Level, Model};
use whorl_types::{Embedder, Error};

use whorl_types::routing::{Item, Meaning, Pool};

use super::paraphrase;
use crate::delivery;
use crate::dispatch::Dispatch;
use crate::plan::{Plan, Request};

pub const LARGEST_REPLY: u64 = 4 << 20;

/// Embedding models read little more, and would take two longer texts for the same.
const LONGEST_QUESTION: usize = 1000;

pub enum Lookup {
    Hit(Hit),
    /// With where to keep the live reply, if it is to be kept.
    Miss(Option<Vacancy>),
}

pub struct Hit {
    pub head: Head,
    pub events: String,
    pub rest: String,
}

/// Where a live reply is to be kept.
pub struct Vacancy {
    model: &'static Model,
    key: String,
    meaning: Option<Meaning>,
}

/// `request` is given when the tenant has the semantic cache on.
pub async fn look_up(dispatch: &mut Dispatch, plan: &Plan, request: Option<Request>) -> Lookup {
    let policy = dispatch.caller.cache;
    // A provider's own tools and a document behind a URL give another answer another day.
    if !(policy.exact || policy.semantic)
        || plan.prepared.api == Api::CountTokens
        || plan.prepared.demand.unbounded.is_some()
    {
        return Lookup::Miss(None);
    }
    let clock = Stopwatch::start(dispatch.gateway.system);
    let identity = question::identity(plan.prepared.body.clone());
    let mut vacancy = Vacancy {
        model: plan.model,
        key: digest(plan, &identity, None),
        meaning: None,
    };
    let hit = match find(dispatch, plan, request, &mut vacancy).await {
        Ok(hit) => hit,
        Err(error) => {
            warn(dispatch, "the cache could not be read", &error).await;
            None
        }
    };
    let result = hit
        .as_ref()
        .and_then(|hit| hit.head.cache_hit)
        .map_or("miss", CacheHit::name);
    dispatch
        .spans
        .push(clock.span("cache", fields![result = result]));
    hit.map_or(Lookup::Miss(Some(vacancy)), Lookup::Hit)
}

async fn find(
    dispatch: &mut Dispatch,
    plan: &Plan,
    request: Option<Request>,
    vacancy: &mut Vacancy,
) -> Result<Option<Hit>, Error> {
    if let Some(hit) = replay(dispatch, plan, &vacancy.key, CacheHit::Exact).await? {
        return Ok(Some(hit));
    }
    let Some(request) = request else {
        return Ok(None);
    };
    vacancy.meaning = meaning(dispatch, plan, request).await?;
    let Some(meaning) = &vacancy.meaning else {
        return Ok(None);
    };
    let neighbours = dispatch
        .gateway
        .cache
        .nearest(&dispatch.caller.tenant, meaning)
        .await?;
    match neighbours
        .iter()
        .find(|neighbour| paraphrase::may_be(&neighbour.question, &meaning.question))
    {
        Some(neighbour) => replay(dispatch, plan, &neighbour.key, CacheHit::Semantic).await,
        None => Ok(None),
    }
}

async fn meaning(
    dispatch: &mut Dispatch,
    plan: &Plan,
    request: Request,
) -> Result<Option<Meaning>, Error> {
    let mut rest = question::identity(request.json);
    let question = question::take(request.protocol, &mut rest)
        .filter(|text| (1..=LONGEST_QUESTION).contains(&text.len()));
    let (Some(embedder), Some(question)) = (dispatch.gateway.settings.embedder(), question) else {
        return Ok(None);
    };
    let vector = embed(dispatch, embedder, &question).await?;
    // The output limit may come from the configuration, and so be missing from the client's
    // request.
    let identity = json!([rest, plan.model.upstream, plan.prepared.demand.output_bound]);
    Ok(vector.map(|vector| Meaning {
        scope: digest(plan, &identity, Some(embedder)),
        question,
        vector,
    }))
}

/// Nothing where the model would take different questions for the same.
async fn embed(
    dispatch: &mut Dispatch,
    embedder: Embedder<'static>,
    question: &str,
) -> Result<Option<Vec<f32>>, Error> {
    match embedder {
        Embedder::Listed(model) => {
            let request = Request {
                protocol: Protocol::Embeddings,
                json: json!({"input": question}),
                headers: Vec::new(),
            };
            let reply = dispatch.call_aside(model, request).await?;
            Ok(embeddings::directions(&reply).and_then(|mut vectors| vectors.pop()))
        }
        Embedder::BuiltIn if is_plain_english(question) => {
            let Dispatch {
                gateway, caller, ..
            } = dispatch;
            let mut embedded = gateway
                .embed(&caller.tenant, Lane::Interactive, vec![question.into()])
                .await?;
            Ok(embedded.pop().filter(|it| !it.is_cut).map(|it| it.vector))
        }
        Embedder::BuiltIn => Ok(None),
    }
}

/// A short question does not show its language, so it must have some of English's small words.
fn is_plain_english(question: &str) -> bool {
    let words = words(question);
    !is_foreign(question)
        && words.iter().all(|word| word.is_ascii())
        && words
            .iter()
            .any(|word| word.len() > 2 && is_stop_word(word))
}

/// `v1` is the version of the stored format.
fn digest(plan: &Plan, identity: &Value, embedder: Option<Embedder>) -> String {
    let embedder = embedder.map(|embedder| match embedder {
        Embedder::Listed(model) => json!([model.provider.endpoint, model.upstream]),
        Embedder::BuiltIn => json!(embedder.name()),
    });
    hex::encode(Sha256::digest(
        json!(["v1", plan.url(), plan.headers, identity, embedder]).to_string(),
    ))
}

async fn replay(
    dispatch: &Dispatch,
    plan: &Plan,
    key: &str,
    kind: CacheHit,
) -> Result<Option<Hit>, Error> {
    let found = dispatch
        .gateway
        .cache
        .get(&dispatch.caller.tenant, vec![key.to_owned()])
        .await?;
    let Some(recording) = found.into_iter().flatten().next() else {
        return Ok(None);
    };
    let head = Head {
        cache_hit: Some(kind),
        ..plan.head()
    };
    let (mut relay, mut events) = (dispatch.relay(plan), String::new());
    let rest = relay
        .feed(&recording, &mut events)
        .and_then(|()| relay.end())
        .and_then(|()| {
            let metered = relay.progress.metered.clone().unwrap_or_default();
            relay.rest(&metered, delivery::note(&head, &dispatch.usage))
        });
    Ok(rest
        .ok()
        .filter(|_| !relay.is_lossy())
        .map(|rest| Hit { head, events, rest }))
}

impl Vacancy {
    /// A substitute's reply is not kept, since the key stands for the model that was asked.
    pub async fn fill(self, dispatch: &Dispatch, served_by: &Model, recording: Vec<u8>) {
        if (&served_by.name, &served_by.upstream) != (&self.model.name, &self.model.upstream) {
            return;
        }
        let (now, bounds) = (
            dispatch.gateway.system.now(),
            dispatch.gateway.settings.cache,
        );
        let item = Item {
            key: self.key,
            value: recording,
            meaning: self.meaning,
            expires_at: now.saturating_add_unsigned(bounds.ttl_ms),
        };
        if let Err(error) = dispatch
            .gateway
            .cache
            .put(&dispatch.caller, Pool::Replies, item, bounds.max_bytes)
            .await
        {
            warn(dispatch, "a reply could not be cached", &error).await;
        }
    }
}

async fn warn(dispatch: &Dispatch, message: &str, error: &Error) {
    dispatch
        .gateway
        .log
        .write(
            Level::Warn,
            message,
            fields![trace_id = dispatch.caller.trace_id, error = error],
        )
        .await;
}
