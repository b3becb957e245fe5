//! `POST /v1/memory/{namespace}/query`.

use serde::Deserialize;
use serde_json::json;

use crate::bindings::whorl::memory::retrieval::{self, Query};
use crate::error::{ApiError, Result};
use crate::guards::auth::Access;
use crate::reply::Reply;
use crate::request::Request;
use crate::{input, view};

pub const LONGEST_QUERY: usize = 16 << 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    query: String,
    limit: Option<u32>,
    strategy: Option<Strategy>,
    one_per_document: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Strategy {
    Keyword,
    Vector,
    Hybrid,
}

pub async fn search(access: Access, namespace: String, request: &Request) -> Result<Reply> {
    let body: Body = request.json()?;
    if let Some(Strategy::Vector | Strategy::Hybrid) = body.strategy {
        return Err(ApiError::invalid("memory holds no vectors, so `strategy` can only be `keyword`"));
    }
    let query = Query {
        text: input::text("query", body.query, LONGEST_QUERY)?,
        namespaces: vec![namespace],
        limit: input::within("`limit`", body.limit.unwrap_or(10), 1..=200)?,
        one_per_document: body.one_per_document.unwrap_or(false),
    };
    access.check_namespaces(&query.namespaces)?;
    let hits = retrieval::search(access.caller, query).await?;
    let hits = hits.iter().map(|hit| view::joined(view::hit(hit), json!({"breakdown": {"keyword": hit.score}})));
    Ok(Reply::ok(&json!({"hits": hits.collect::<Vec<_>>()})))
}
