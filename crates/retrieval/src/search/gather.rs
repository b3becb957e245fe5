//! The candidates of all namespaces, each with its raw scores.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use whorl_ports::{Stopwatch, System, TimeSlice};
use whorl_text::Language;
use whorl_types::Error;
use whorl_types::common::Report;
use whorl_types::documents::{Breakdown, Hit, Namespace, Query, Strategy};
use whorl_types::index::{Embedding, Excerpt, Findings, Probe, Selection};

use super::bm25::Statistics;
use super::keywords::{self, Keywords};
use super::meaning;
use crate::collection::Collection;
use crate::embed::built_in;

/// How many chunks each ranking offers.
const POOL: u32 = 100;

/// When a few documents fill the pool and `limit` of them are wanted, it grows up to this.
const LARGEST_POOL: u32 = 1600;

/// A search that has run beside a replacement is made again: this often in any case, and for as
/// long as [`RETRY_TIME`].
const SURE_RETRIES: u32 = 4;
const RETRY_TIME: Duration = Duration::from_millis(500);

const STILL_TORN: &str = "documents were being replaced during this search, so one may be missing";

/// Each word that may be mistyped asks the index for some hundred terms.
const MOST_MISTYPED: usize = 3;

/// A query of more words than this has enough to be found by.
const MOST_WORDS_WITH_GUESSES: usize = 16;

/// The best chunks of each namespace by keyword and by vector, in the order of storing.
pub async fn candidates(
    system: &'static dyn System,
    namespaces: &[(Namespace, Collection)],
    query: &Query,
    embedding: Option<&Embedding>,
    report: &mut Report,
) -> Result<Vec<Hit>, Error> {
    let (clock, mut slice) = (Stopwatch::start(system), TimeSlice::start(system));
    let (mut pool, mut retries) = (POOL.max(query.limit), 0);
    let mut found_earlier = Vec::new();
    loop {
        let mut searches = Vec::new();
        for (namespace, collection) in namespaces {
            slice.yield_if_spent().await;
            searches
                .push(Search::run(namespace, collection, query, embedding, pool, report).await?);
        }
        guess_mistyped(&mut searches, &mut slice).await?;

        let statistics = Statistics(searches.iter().map(|search| &search.keywords).collect());
        let (mut found, mut is_torn, mut is_pool_full) = (Vec::new(), false, false);
        for search in &searches {
            slice.yield_if_spent().await;
            let (scores, is_full) = search.raw_scores(&statistics, pool as usize);
            let excerpts = search.excerpts(scores.keys().copied().collect()).await?;
            is_torn |= search.findings.is_torn || excerpts.len() < scores.len();
            is_pool_full |= is_full;

            let scored = |it: Excerpt| (search.collection, scores.get(&it.chunk).copied(), it);
            found.extend(excerpts.into_iter().map(scored));
        }

        if is_torn {
            add_missed(&mut found, std::mem::take(&mut found_earlier));
            if retries < SURE_RETRIES || clock.elapsed() < RETRY_TIME {
                found_earlier = found;
                retries += 1;
                system.yield_now().await;
                continue;
            }
            report.warn(STILL_TORN.into());
        }
        let documents =
            BTreeSet::from_iter(found.iter().map(|(.., excerpt)| excerpt.version.row)).len();
        let needs_more = query.one_per_document && documents < query.limit as usize;
        if needs_more && is_pool_full && pool < LARGEST_POOL {
            pool *= 4;
            continue;
        }

        let mut hits = Vec::new();
        for (collection, breakdown, excerpt) in found {
            let space = embedding.map(|it| &it.space);
            if space.is_some_and(|space| space.passed_over() == excerpt.stamp) {
                report.warn(built_in::not_english(&format!(
                    "some text in namespace `{}`",
                    collection.id.name
                )));
            }
            let breakdown = Breakdown {
                is_embedded: space.is_some_and(|space| space.stamp == excerpt.stamp),
                ..breakdown.unwrap_or(UNSCORED)
            };
            hits.push(Hit {
                passage: collection.passage(excerpt).await?,
                score: 0.0,
                breakdown,
                parent: None,
            });
        }
        return Ok(hits);
    }
}

/// A chunk with its namespace and its raw scores.
type Found<'a> = (&'a Collection, Option<Breakdown>, Excerpt);

/// Adds the documents that only earlier tries have found. A try loses a document that is replaced
/// between two of its reads, and under constant writes no try is sure to be whole.
fn add_missed<'a>(found: &mut Vec<Found<'a>>, earlier: Vec<Found<'a>>) {
    let document =
        |(collection, _, excerpt): &Found| (collection.id.name.clone(), excerpt.version.id.clone());
    let known = BTreeSet::from_iter(found.iter().map(document));
    found.extend(
        earlier
            .into_iter()
            .filter(|it| !known.contains(&document(it))),
    );
}

/// Looks for the neighbours of the words that no namespace holds.
async fn guess_mistyped(searches: &mut [Search<'_>], slice: &mut TimeSlice) -> Result<(), Error> {
    let statistics = Statistics(searches.iter().map(|search| &search.keywords).collect());
    let words = statistics.0.iter().flat_map(|keywords| &keywords.words);
    let is_known =
        |word: &&keywords::QueryWord| word.terms().any(|term| statistics.holding(term) > 0);
    let known = BTreeSet::from_iter(words.filter(is_known).map(|word| word.written.clone()));

    for search in searches
        .iter_mut()
        .filter(|it| it.keywords.words.len() <= MOST_WORDS_WITH_GUESSES)
    {
        let language = Language::new(&search.namespace.language);
        let (mut neighbours, mut mistyped) = (Vec::new(), 0);
        for word in &mut search.keywords.words {
            if mistyped < MOST_MISTYPED && !known.contains(&word.written) {
                word.guesses = language.neighbours(&word.written);
                mistyped += usize::from(!word.guesses.is_empty());
                neighbours.extend(word.guesses.clone());
                slice.yield_if_spent().await;
            }
        }
        if !neighbours.is_empty() {
            search.findings.is_torn |= search.look_up(neighbours).await?.is_torn;
        }
    }
    Ok(())
}

/// What the indexes of one namespace hold for a query.
struct Search<'a> {
    namespace: &'a Namespace,
    collection: &'a Collection,
    selection: Selection,
    keywords: Keywords,
    /// Without the terms, which `keywords` has taken.
    findings: Findings,
}

impl<'a> Search<'a> {
    async fn run(
        namespace: &'a Namespace,
        collection: &'a Collection,
        query: &Query,
        embedding: Option<&Embedding>,
        pool: u32,
        report: &mut Report,
    ) -> Result<Self, Error> {
        let embedding =
            embedding.filter(|it| it.space != built_in::space() || built_in::knows(namespace));
        let selection = collection.searchable(&query.filter);
        let with_keywords = query.strategy != Some(Strategy::Vector);
        let mut keywords = Keywords::of(if with_keywords { &query.text } else { "" }, namespace);

        let terms = keywords.terms();
        let seal = collection
            .seal_if(namespace.has_sensitive && with_keywords)
            .await?;
        let probe = Probe {
            terms: keywords::probed(&terms, seal),
            embedding: embedding.cloned(),
            pool,
            limit: query.limit,
        };
        let mut findings = collection
            .memory
            .store
            .search(&collection.id, selection.clone(), probe)
            .await?;
        keywords.add(terms, seal, &mut findings);

        let mut search = Self {
            namespace,
            collection,
            selection,
            keywords,
            findings,
        };
        if search.findings.is_stale {
            meaning::explain_stale(collection, report).await?;
            if !with_keywords {
                search.keywords = Keywords::of(&query.text, namespace);
                search.findings.is_torn |= search.look_up(search.keywords.terms()).await?.is_torn;
            }
        }
        Ok(search)
    }

    /// Asks where further terms occur.
    async fn look_up(&mut self, terms: Vec<String>) -> Result<Findings, Error> {
        let Collection { memory, id, .. } = self.collection;
        let seal = self
            .collection
            .seal_if(self.namespace.has_sensitive)
            .await?;
        let probe = Probe {
            terms: keywords::probed(&terms, seal),
            embedding: None,
            pool: 0,
            limit: 0,
        };
        let mut findings = memory
            .store
            .search(id, self.selection.clone(), probe)
            .await?;
        self.keywords.add(terms, seal, &mut findings);
        Ok(findings)
    }

    /// The scores of the chunks that either ranking offers, and whether one of them filled the pool.
    fn raw_scores(&self, statistics: &Statistics, pool: usize) -> (BTreeMap<u64, Breakdown>, bool) {
        let by_keyword = statistics.best(&self.keywords, pool);
        let is_pool_full = by_keyword.len().max(self.findings.neighbours.len()) >= pool;

        let mut scores = BTreeMap::new();
        for (chunk, found) in by_keyword {
            let breakdown = scores.entry(chunk).or_insert(UNSCORED);
            (breakdown.keyword, breakdown.coverage) = (Some(found.score), found.coverage);
        }
        for neighbour in &self.findings.neighbours {
            scores.entry(neighbour.chunk).or_insert(UNSCORED).vector = Some(neighbour.cosine);
        }
        (scores, is_pool_full)
    }

    /// In the order of storing.
    async fn excerpts(&self, chunks: Vec<u64>) -> Result<Vec<Excerpt>, Error> {
        let Collection { memory, id, .. } = self.collection;
        let mut excerpts = memory
            .store
            .excerpts(id, self.selection.clone(), chunks)
            .await?;
        excerpts.sort_by_key(|excerpt| excerpt.chunk);
        Ok(excerpts)
    }
}

pub const UNSCORED: Breakdown = Breakdown {
    keyword: None,
    vector: None,
    is_embedded: false,
    rerank: None,
    coverage: 0.0,
    relevance: 0.0,
    importance: 0.0,
    recency: 0.0,
};
