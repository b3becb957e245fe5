//! A query: gather candidates from each namespace, fuse, rerank, weigh, and cut.

mod bm25;
mod fuse;
mod gather;
mod rank;
mod rerank;

use std::collections::BTreeSet;

use whorl_guest::{Stopwatch, fields};
use whorl_types::common::{Caller, Report};
use whorl_types::documents::{Hit, Query, Strategy};
use whorl_types::settings::Settings;
use whorl_types::{Error, sources};

use crate::bindings::whorl::store::library;
use crate::embed::Embedder;
use crate::shelf::Shelf;
use crate::{Result, browse};
use whorl_types::index::Space;

/// Of the whole documents in one reply.
const MOST_PARENT_BYTES: usize = 16 << 20;

pub async fn search(caller: &Caller, query: Query) -> Result<(Vec<Hit>, Report)> {
    let (settings, clock, mut report) = (crate::settings().await?, Stopwatch::start(), Report::default());
    let reranker =
        query.rerank.then(|| settings.memory.reranker.as_ref().ok_or_else(rerank::not_configured)).transpose()?;
    // Every namespace is opened before anything is paid for.
    let mut shelves = Vec::new();
    for name in BTreeSet::from_iter(&query.namespaces) {
        let shelf = Shelf::readable(caller, name.clone());
        shelves.push((library::open(shelf.place()).await?, shelf));
    }
    let vector = embed(caller, settings, &query, &mut report).await?;
    let mut hits = Vec::new();
    for (namespace, shelf) in &shelves {
        hits.extend(gather::candidates(shelf, namespace, &query, vector.as_ref(), &mut report).await?);
    }
    if query.one_per_document {
        hits = fuse::by_document(hits, query.fusion.unwrap_or(settings.memory.fusion));
    }
    fuse::relevance(&mut hits, query.fusion.unwrap_or(settings.memory.fusion));
    let candidates = hits.len();
    rank::weigh(&mut hits, query.weights, clock.started_at);
    if let Some(reranker) = reranker {
        rerank::rerank(caller, settings, reranker, &query, &mut hits, &mut report).await?;
        rank::weigh(&mut hits, query.weights, clock.started_at);
    }
    let mut hits = rank::pick(hits, query.limit as usize, query.diversity);
    if query.expand_parents {
        attach_parents(caller, &mut hits, &mut report).await?;
    }
    report.sources = sources::of_passages(hits.iter().map(|hit| &hit.passage));
    report.spans.push(
        clock.span("search", fields![with_vectors = vector.is_some(), candidates = candidates, hits = hits.len()]),
    );
    Ok((hits, report))
}

/// A hybrid search outlives its embedding model's provider.
async fn embed(
    caller: &Caller,
    settings: &'static Settings,
    query: &Query,
    report: &mut Report,
) -> Result<Option<(Space, Vec<f32>)>> {
    let embedder = match query.strategy {
        Some(Strategy::Keyword) => None,
        Some(_) => Some(Embedder::required(caller, settings)?),
        None => Embedder::new(caller, settings),
    };
    let Some(embedder) = embedder else { return Ok(None) };
    match embedder.query(&query.text, report).await {
        Err(error @ Error::Provider(_)) if query.strategy != Some(Strategy::Vector) && !caller.is_trial => {
            report.warn(format!("the query could not be embedded, so only its keywords were used: {error}"));
            Ok(None)
        }
        embedded => embedded.map(Some),
    }
}

async fn attach_parents(caller: &Caller, hits: &mut [Hit], report: &mut Report) -> Result<()> {
    let mut bytes = 0;
    for Hit { passage, parent, .. } in hits {
        if bytes > MOST_PARENT_BYTES {
            report.warn("the last hits have no `parent`, since those before them fill 16 MiB".into());
            break;
        }
        let shelf = Shelf::readable(caller, passage.namespace.clone());
        *parent = match browse::get(&shelf, passage.document_id.clone(), Some(passage.version)).await {
            Err(Error::NotFound(_)) => None,
            stored => Some(stored?.document.text),
        };
        bytes += parent.as_ref().map_or(0, String::len);
    }
    Ok(())
}
