//! `/v1/traces`.

use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use whorl_guest::WASI;
use whorl_types::answers::Status;
use whorl_types::telemetry::{Rating, TokenHolder, TracePage, TraceQuery, Viewer};

use crate::bindings::whorl::store::traces;
use crate::error::{ApiError, Result};
use crate::guards::auth::Access;
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::view;

/// After each look. A trace that is not listed is stored just after its reply.
const WAITS_MS: [u64; 3] = [20, 200, 0];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Search {
    limit: Option<u32>,
    after: Option<String>,
    from: Option<Timestamp>,
    to: Option<Timestamp>,
    user: Option<String>,
    project: Option<String>,
    key_id: Option<String>,
    route: Option<String>,
    model: Option<String>,
    failed: Option<bool>,
    status: Option<Status>,
    rating: Option<Rating>,
    min_duration_ms: Option<u64>,
    q: Option<String>,
}

pub async fn get(access: &Access, id: &str) -> Result<Reply> {
    for wait in WAITS_MS {
        if let Some(trace) = traces::get(viewer(access), id.into()).await? {
            return Ok(Reply::typed("application/json", trace));
        }
        WASI.sleep(Duration::from_millis(wait)).await;
    }
    Err(no_such_trace())
}

pub fn no_such_trace() -> ApiError {
    ApiError::not_found("this tenant has no trace with this id")
}

/// For the admin, who may have only the id.
pub async fn find(id: String) -> Result<Reply> {
    let missing = || ApiError::not_found("no tenant has a trace with this id");
    let id = id.trim().to_owned();
    let tenant = traces::locate(id.clone()).await?.ok_or_else(missing)?;
    let named = json!({"tenant": tenant});
    let stored = traces::get(
        Viewer {
            tenant,
            token: None,
        },
        id,
    )
    .await?;
    let trace = stored.and_then(|it| serde_json::from_slice(&it).ok());
    Ok(Reply::ok(&view::joined(named, trace.ok_or_else(missing)?)))
}

pub async fn list(access: &Access, request: &Request) -> Result<Reply> {
    let search: Search = request.query()?;
    let Paging { limit, after } = Paging::new(search.limit, search.after)?;
    let query = TraceQuery {
        earliest: search.from.map(Timestamp::as_millisecond),
        latest: search.to.map(Timestamp::as_millisecond),
        after: (!after.is_empty()).then_some(after),
        user: search.user,
        project: search.project,
        key_id: search.key_id,
        route: search.route,
        model: search.model,
        has_failed: search.failed,
        status: search.status,
        rating: search.rating,
        min_duration_ms: search.min_duration_ms,
        words: search
            .q
            .map(|words| words.trim().to_owned())
            .filter(|words| !words.is_empty()),
        limit,
    };
    let TracePage {
        traces,
        next_cursor,
    } = traces::search(viewer(access), query).await?;
    let data: Vec<Value> = traces
        .iter()
        .filter_map(|trace| serde_json::from_slice(trace).ok())
        .collect();
    Ok(Reply::ok(
        &json!({"data": data, "next_cursor": next_cursor}),
    ))
}

pub fn viewer(Access { caller, token, .. }: &Access) -> Viewer {
    let token = token.as_ref().map(|token| TokenHolder {
        key_id: token.key_id.clone(),
        user: token.user.clone(),
    });
    Viewer {
        tenant: caller.tenant.clone(),
        token,
    }
}
