//! What an answer is to know of its end user.

use whorl_types::common::{Caller, Report};
use whorl_types::documents::{Condition, Hit, Passage, Query, StoredDocument};
use whorl_types::{Error, sources};

use super::known;
use crate::collection::Collection;
use crate::memory::Memory;
use crate::search::UNSCORED;

impl Memory {
    /// The memories of the caller's end user that match, and then the latest facts, which score
    /// zero. "What does shipping cost?" shares no word with "Ann lives in Graz".
    pub async fn recall(
        &self,
        caller: Caller,
        mut query: Query,
    ) -> Result<(Vec<Hit>, Report), Error> {
        let (Some(user), [namespace]) = (caller.user.clone(), query.namespaces.as_slice()) else {
            return Ok(Default::default());
        };
        let collection = Collection::readable(*self, &caller, namespace);
        let mut latest = known::versions(&collection, &user, &query.filter).await?;

        let limit = query.limit as usize;
        query.filter.push(Condition::Users(vec![user]));
        let (mut hits, mut report) = match self.search(caller, query).await {
            // Nothing has been remembered yet.
            Err(Error::NotFound(_)) => return Ok(Default::default()),
            found => found?,
        };

        latest.retain(|fact| hits.iter().all(|it| it.passage.document_id != fact.id));
        latest.reverse();
        latest.truncate(limit.saturating_sub(hits.len()));
        let whole = collection.with_texts(&latest).await?;
        hits.extend(whole.into_iter().map(|it| unranked(&collection, it)));
        report.sources = sources::of_passages(hits.iter().map(|it| &it.passage));
        Ok((hits, report))
    }
}

fn unranked(
    collection: &Collection,
    StoredDocument {
        document,
        version,
        stored_at,
    }: StoredDocument,
) -> Hit {
    let passage = Passage {
        tenant: collection.id.tenant.clone(),
        namespace: collection.id.name.clone(),
        document_id: document.id,
        version,
        stored_at,
        attributes: document.attributes,
        start: 0,
        end: whorl_text::code_points(&document.text),
        text: document.text,
        page: None,
        headings: Vec::new(),
        table_head: None,
        lead_in: None,
    };
    Hit {
        passage,
        score: 0.0,
        breakdown: UNSCORED,
        parent: None,
    }
}
