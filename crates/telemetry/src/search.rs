//! Reading traces. A token sees only what tokens of the same key and end user have done.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use whorl_keyspace::{Collection, Collections, Kind, Range, Records, decode};
use whorl_types::answers::Status;
use whorl_types::common::Instant;
use whorl_types::telemetry::{Rating, TraceDocument, TracePage, TraceQuery, Viewer};
use whorl_types::{Result, ids};

use crate::view;

/// A search reads at most this many batches for one page, and then hands back its cursor.
const MOST_BATCHES: usize = 50;
const BATCH: u32 = 100;

const TENANTS_AT_ONCE: u32 = 200;

/// Where a trace can be. One that is in both has been rated, and the first has its feedback.
const KINDS: [Kind; 2] = [Kind::Traces, Kind::UnlistedTraces];

/// The fields of a stored trace that a search can ask for.
#[derive(Deserialize)]
struct Facts {
    route: Option<String>,
    key_id: Option<String>,
    project: Option<String>,
    user: Option<String>,
    model: Option<String>,
    #[serde(default)]
    by_token: bool,
    duration_ms: Option<u64>,
    error: Option<IgnoredAny>,
    status: Option<Status>,
    feedback: Option<Rated>,
}

/// The part of a stored trace's feedback that a search can ask for.
#[derive(Deserialize)]
struct Rated {
    rating: Rating,
}

/// One trace as it is stored, listed or not.
pub(crate) async fn find_without_texts(
    collections: &dyn Collections,
    viewer: &Viewer,
    id: &str,
) -> Result<Option<TraceDocument>> {
    for kind in KINDS {
        let collection = Collection::of(&viewer.tenant, kind);
        if let Some(trace) = collections.one(&collection, id).await? {
            let is_visible = decode::<Facts>(&trace)?.are_visible_to(viewer);
            return Ok(is_visible.then_some(trace));
        }
    }
    Ok(None)
}

/// The tenant that has a trace with this id. An index would cost every request a write, so each
/// tenant is asked.
pub async fn locate_trace(records: &dyn Records, id: &str, now: Instant) -> Result<Option<String>> {
    let mut range = Range::after("", TENANTS_AT_ONCE);
    loop {
        let all = Collection::operators(Kind::Tenants);
        let tenants = all.scan(records, &range, now).await?;
        let Some((last, _)) = tenants.last() else {
            return Ok(None);
        };
        range.after.clone_from(last);

        for kind in KINDS {
            let path = |(tenant, _): &(String, _)| Collection::of(tenant, kind).path(id);
            let found = records
                .get(&Vec::from_iter(tenants.iter().map(path)), now)
                .await?;
            if let Some(((tenant, _), _)) = tenants.iter().zip(found).find(|(_, it)| it.is_some()) {
                return Ok(Some(tenant.clone()));
            }
        }
    }
}

/// One trace, with its texts if they were kept.
pub async fn find_trace(
    collections: &dyn Collections,
    viewer: &Viewer,
    id: &str,
) -> Result<Option<TraceDocument>> {
    let Some(trace) = find_without_texts(collections, viewer, id).await? else {
        return Ok(None);
    };
    let kept = Collection::of(&viewer.tenant, Kind::TraceTexts);
    let Some(texts) = collections.one(&kept, id).await? else {
        return Ok(Some(trace));
    };
    let texts: serde_json::Value = decode(&texts)?;
    Ok(Some(
        view::joined(decode(&trace)?, json!({"text": texts}))
            .to_string()
            .into(),
    ))
}

/// The traces that a query finds, the newest first and without their spans.
pub async fn search_traces(
    collections: &dyn Collections,
    viewer: &Viewer,
    query: &TraceQuery,
) -> Result<TracePage> {
    if let Some(page) = named_by_id(collections, viewer, query).await? {
        return Ok(page);
    }

    let collection = |kind| Collection::of(&viewer.tenant, kind);
    let mut range = range_of(viewer, query);
    let mut traces = Vec::new();
    for _ in 0..MOST_BATCHES {
        let batch = collections.scan(&collection(Kind::Traces), &range).await?;
        let mut texts = Vec::new().into_iter();
        if query.words.is_some() {
            let ids: Vec<_> = batch.iter().map(|(id, _)| id.clone()).collect();
            texts = collections
                .get(&collection(Kind::TraceTexts), &ids)
                .await?
                .into_iter();
        }

        for (id, stored) in &batch {
            let (facts, texts): (Facts, _) =
                (decode(stored)?, texts.next().flatten().unwrap_or_default());
            if facts.are_visible_to(viewer)
                && facts.meet(query)
                && holds_words(query, stored, &texts)
            {
                if traces.len() == query.limit as usize {
                    return Ok(TracePage {
                        traces,
                        next_cursor: range.before,
                    });
                }
                traces.push(as_listed(stored)?);
            }
            range.before = Some(id.clone());
        }
        if batch.len() < BATCH as usize {
            return Ok(TracePage {
                traces,
                next_cursor: None,
            });
        }
    }
    Ok(TracePage {
        traces,
        next_cursor: range.before,
    })
}

/// The one trace whose id a query's text is, however old it is and whether or not it is listed.
async fn named_by_id(
    collections: &dyn Collections,
    viewer: &Viewer,
    query: &TraceQuery,
) -> Result<Option<TracePage>> {
    let is_id = |words: &&String| words.len() == 32 && words.chars().all(|c| c.is_ascii_hexdigit());
    let Some(id) = query.words.as_ref().filter(is_id) else {
        return Ok(None);
    };
    let id = id.to_ascii_lowercase();
    let Some(stored) = find_without_texts(collections, viewer, &id).await? else {
        return Ok(None);
    };

    let range = range_of(viewer, query);
    let is_in_range = id > range.after && range.before.is_none_or(|before| id < before);
    let mut traces = Vec::new();
    if is_in_range && decode::<Facts>(&stored)?.meet(query) {
        traces.push(as_listed(&stored)?);
    }
    Ok(Some(TracePage {
        traces,
        next_cursor: None,
    }))
}

/// The first batch of a search. Ids begin with their time.
fn range_of(viewer: &Viewer, query: &TraceQuery) -> Range {
    let end = query.latest.map(|latest| ids::prefix(latest + 1));
    Range {
        after: query.earliest.map(ids::prefix).unwrap_or_default(),
        before: end.into_iter().chain(query.after.clone()).min(),
        subject: viewer
            .token
            .as_ref()
            .map(|token| token.user.clone())
            .or(query.user.clone()),
        descending: true,
        limit: BATCH,
    }
}

fn as_listed(stored: &[u8]) -> Result<TraceDocument> {
    let shown = view::without(decode(stored)?, &["spans"]);
    Ok(shown.to_string().into())
}

impl Facts {
    fn are_visible_to(&self, viewer: &Viewer) -> bool {
        viewer.token.as_ref().is_none_or(|token| {
            self.by_token
                && self.user.as_ref() == Some(&token.user)
                && self.key_id.as_ref() == Some(&token.key_id)
        })
    }

    fn meet(&self, query: &TraceQuery) -> bool {
        let pairs = [
            (&query.user, &self.user),
            (&query.project, &self.project),
            (&query.key_id, &self.key_id),
            (&query.route, &self.route),
            (&query.model, &self.model),
        ];
        pairs
            .iter()
            .all(|(wanted, actual)| wanted.is_none() || wanted == actual)
            && query
                .has_failed
                .is_none_or(|has_failed| has_failed == self.error.is_some())
            && query
                .status
                .is_none_or(|status| Some(status) == self.status)
            && query
                .rating
                .is_none_or(|rating| self.feedback.as_ref().is_some_and(|it| it.rating == rating))
            && query.min_duration_ms <= self.duration_ms
    }
}

fn holds_words(query: &TraceQuery, trace: &[u8], texts: &[u8]) -> bool {
    query.words.as_ref().is_none_or(|words| {
        String::from_utf8_lossy(&[trace, texts].concat())
            .to_lowercase()
            .contains(&words.to_lowercase())
    })
}
