//! The candidates of one namespace, each with its raw scores.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use whorl_guest::Stopwatch;
use whorl_text::Language;
use whorl_types::common::Report;
use whorl_types::documents::{Breakdown, Hit, Namespace, Query, Strategy};

use super::bm25;
use crate::Result;
use crate::bindings::whorl::store::library;
use crate::shelf::Shelf;
use whorl_types::index::{Probe, Space};

/// How many chunks each ranking offers.
const POOL: u32 = 100;

/// When a few documents fill the pool and `limit` of them are wanted, it grows up to this.
const LARGEST_POOL: u32 = 1600;

/// Each term of a query reads a whole list of postings.
const MOST_TERMS: usize = 256;

/// A search that has run beside a replacement is made again: this often in any case, and for this long.
const SURE_RETRIES: u32 = 4;
const RETRY_TIME: Duration = Duration::from_millis(500);

pub async fn candidates(
    shelf: &Shelf,
    namespace: &Namespace,
    query: &Query,
    vector: Option<&(Space, Vec<f32>)>,
    report: &mut Report,
) -> Result<Vec<Hit>> {
    let (selection, mut with_keywords) = (shelf.searchable(&query.filter), query.strategy != Some(Strategy::Vector));
    let (mut pool, mut retries, clock) = (POOL.max(query.limit), 0, Stopwatch::start());
    loop {
        let terms = if with_keywords { terms(shelf, namespace, &query.text).await? } else { Vec::new() };
        let probe = Probe { terms: terms.clone(), vector: vector.cloned(), pool, limit: query.limit };
        let findings = library::search(shelf.place(), selection.clone(), probe).await?;
        if findings.is_stale {
            report.warn(format!(
                "a re-index of namespace `{0}` is due: some of it has no vectors from the current embedding model, \
                 and is found by keyword alone until `POST /v1/memory/{0}/reindex` has finished",
                shelf.name()
            ));
            if !std::mem::replace(&mut with_keywords, true) {
                continue;
            }
        }
        let by_keyword = bm25::best(&findings, &terms, 1 + usize::from(namespace.has_sensitive), pool as usize);
        let is_cut = by_keyword.len().max(findings.neighbours.len()) >= pool as usize;
        let (by_keyword, by_vector) = (BTreeMap::from_iter(by_keyword), BTreeMap::from_iter(findings.neighbours));
        let chunks = BTreeSet::from_iter(by_keyword.keys().chain(by_vector.keys()).copied());
        let mut excerpts =
            library::excerpts(shelf.place(), selection.clone(), Vec::from_iter(chunks.iter().copied())).await?;
        let is_torn = findings.is_torn || excerpts.len() < chunks.len();
        if is_torn && (retries < SURE_RETRIES || clock.elapsed() < RETRY_TIME) {
            retries += 1;
            continue;
        }
        let documents = BTreeSet::from_iter(excerpts.iter().map(|excerpt| excerpt.version.row)).len();
        if query.one_per_document && documents < query.limit as usize && is_cut && pool < LARGEST_POOL {
            pool *= 4;
            continue;
        }

        excerpts.sort_by_key(|excerpt| excerpt.chunk);
        let mut hits = Vec::new();
        for excerpt in excerpts {
            let (keyword, vector) = (by_keyword.get(&excerpt.chunk).copied(), by_vector.get(&excerpt.chunk).copied());
            let (keyword, coverage) = (keyword.map(|it| it.score), keyword.map_or(0.0, |it| it.coverage));
            let breakdown =
                Breakdown { keyword, coverage, vector, rerank: None, relevance: 0.0, importance: 0.0, recency: 0.0 };
            hits.push(Hit { passage: shelf.passage(excerpt).await?, score: 0.0, breakdown, parent: None });
        }
        return Ok(hits);
    }
}

/// Where there are sensitive documents, each term is followed by the form that they are indexed under.
async fn terms(shelf: &Shelf, namespace: &Namespace, text: &str) -> Result<Vec<String>> {
    let (seal, mut seen) = (shelf.seal_if(namespace.has_sensitive).await?, BTreeSet::new());
    let distinct = Language::new(&namespace.language).terms(text).into_iter().filter(|term| seen.insert(term.clone()));
    let spellings = |term: String| [Some(term.clone()), seal.map(|seal| seal.blind(term.as_bytes()))];
    Ok(distinct.take(MOST_TERMS).flat_map(spellings).flatten().collect())
}
