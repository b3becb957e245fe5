//! The candidates of one namespace, each with its raw scores.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use whorl_ports::Stopwatch;
use whorl_text::Language;
use whorl_types::Error;
use whorl_types::common::Report;
use whorl_types::documents::{Breakdown, Hit, Namespace, Query, Strategy};
use whorl_types::index::{Embedding, Findings, Probe};

use super::bm25::{self, Terms};
use crate::collection::Collection;

/// How many chunks each ranking offers.
const POOL: u32 = 100;

/// When a few documents fill the pool and `limit` of them are wanted, it grows up to this.
const LARGEST_POOL: u32 = 1600;

/// Each term of a query reads a whole list of postings.
const MOST_TERMS: usize = 256;

/// A search that has run beside a replacement is made again: this often in any case, and for as
/// long as [`RETRY_TIME`].
const SURE_RETRIES: u32 = 4;
const RETRY_TIME: Duration = Duration::from_millis(500);

/// The best chunks of a namespace by keyword and by vector, in the order of storing.
pub async fn candidates(
    collection: &Collection,
    namespace: &Namespace,
    query: &Query,
    embedding: Option<&Embedding>,
    report: &mut Report,
) -> Result<Vec<Hit>, Error> {
    let (store, system) = (collection.memory.store, collection.memory.system);
    let selection = collection.searchable(&query.filter);
    let clock = Stopwatch::start(system);
    let mut with_keywords = query.strategy != Some(Strategy::Vector);
    let (mut pool, mut retries) = (POOL.max(query.limit), 0);

    loop {
        let terms = if with_keywords { terms(collection, namespace, &query.text).await? } else { Terms::NONE };
        let probe = Probe { terms: terms.spellings.clone(), embedding: embedding.cloned(), pool, limit: query.limit };
        let findings = store.search(&collection.id, selection.clone(), probe).await?;
        if findings.is_stale {
            report.warn(reindex_is_due(&namespace.name));
            if !with_keywords {
                with_keywords = true;
                continue;
            }
        }

        let (scores, is_pool_full) = raw_scores(&findings, &terms, pool as usize);
        let chunks = scores.keys().copied().collect();
        let mut excerpts = store.excerpts(&collection.id, selection.clone(), chunks).await?;

        let is_torn = findings.is_torn || excerpts.len() < scores.len();
        if is_torn && (retries < SURE_RETRIES || clock.elapsed() < RETRY_TIME) {
            retries += 1;
            system.yield_now().await;
            continue;
        }

        let documents = BTreeSet::from_iter(excerpts.iter().map(|excerpt| excerpt.version.row)).len();
        let needs_more = query.one_per_document && documents < query.limit as usize;
        if needs_more && is_pool_full && pool < LARGEST_POOL {
            pool *= 4;
            continue;
        }

        excerpts.sort_by_key(|excerpt| excerpt.chunk);
        let mut hits = Vec::new();
        for excerpt in excerpts {
            let breakdown = scores.get(&excerpt.chunk).copied().unwrap_or(UNSCORED);
            hits.push(Hit { passage: collection.passage(excerpt).await?, score: 0.0, breakdown, parent: None });
        }
        return Ok(hits);
    }
}

const UNSCORED: Breakdown = Breakdown {
    keyword: None,
    vector: None,
    rerank: None,
    coverage: 0.0,
    relevance: 0.0,
    importance: 0.0,
    recency: 0.0,
};

/// The scores of the chunks that either ranking offers, and whether one of them filled the pool.
fn raw_scores(findings: &Findings, terms: &Terms, pool: usize) -> (BTreeMap<u64, Breakdown>, bool) {
    let by_keyword = bm25::best(findings, terms, pool);
    let is_pool_full = by_keyword.len().max(findings.neighbours.len()) >= pool;

    let mut scores = BTreeMap::new();
    for (chunk, found) in by_keyword {
        scores.insert(chunk, Breakdown { keyword: Some(found.score), coverage: found.coverage, ..UNSCORED });
    }
    for neighbour in &findings.neighbours {
        scores.entry(neighbour.chunk).or_insert(UNSCORED).vector = Some(neighbour.cosine);
    }
    (scores, is_pool_full)
}

/// The distinct terms of a query. Where there are sensitive documents, each is followed by the
/// keyed hash that those are indexed under.
async fn terms(collection: &Collection, namespace: &Namespace, text: &str) -> Result<Terms, Error> {
    let mut words = Language::new(&namespace.language).terms(text);
    let mut seen = BTreeSet::new();
    words.retain(|word| seen.insert(word.clone()));
    words.truncate(MOST_TERMS);

    Ok(match collection.seal_if(namespace.has_sensitive).await? {
        None => Terms { spellings: words, per_word: 1 },
        Some(seal) => {
            let both = |word: &String| [word.clone(), seal.blind(word.as_bytes())];
            Terms { spellings: words.iter().flat_map(both).collect(), per_word: 2 }
        }
    })
}

fn reindex_is_due(namespace: &str) -> String {
    format!(
        "a re-index of namespace `{namespace}` is due: some of it has no vectors from the current \
         embedding model, and is found by keyword alone until \
         `POST /v1/memory/{namespace}/reindex` has finished"
    )
}
