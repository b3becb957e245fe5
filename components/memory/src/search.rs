//! A keyword query over one or more namespaces.

use std::collections::BTreeSet;

use whorl_types::Error;
use whorl_types::documents::Hit;

use crate::bindings::exports::whorl::memory::retrieval::Query;
use crate::bindings::whorl::store::library::{self, Shelf};
use crate::rank;

pub async fn search(tenant: &str, query: Query) -> Result<Vec<Hit>, Error> {
    let terms = Vec::from_iter(BTreeSet::from_iter(whorl_text::terms(&query.text)));
    let limit = query.limit as usize;
    let mut hits = Vec::new();
    for namespace in BTreeSet::from_iter(query.namespaces) {
        let shelf = Shelf { tenant: tenant.to_owned(), namespace };
        let index = library::postings(shelf.clone(), terms.clone()).await?;
        let best = rank::best(&index, limit, query.one_per_document);
        let passages = library::passages(shelf, best.iter().map(|ranked| ranked.chunk).collect()).await?;
        let found = best
            .iter()
            .zip(passages)
            .filter_map(|(ranked, passage)| Some(Hit { passage: passage?, score: ranked.score }));
        hits.extend(found);
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits.truncate(limit);
    Ok(hits)
}
