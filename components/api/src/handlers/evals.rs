//! `/v1/evals`.

use serde::Deserialize;
use serde_json::{Value, json};
use whorl_types::common::Caller;

use crate::bindings::whorl::eval::evaluating;
use crate::error::{ApiError, Result};
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::trace::Trace;
use crate::view;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct History {
    suite: Option<String>,
    limit: Option<u32>,
    after: Option<String>,
}

pub async fn begin(caller: Caller, request: &Request) -> Result<Reply> {
    Ok(Reply::json_text(evaluating::begin(caller, Value::Object(request.document()?).to_string()).await?))
}

pub async fn advance(id: String, trace: Trace) -> Result<Reply> {
    let (result, report) = evaluating::advance(trace.caller.clone(), id.clone()).await;
    let result = result.map_err(ApiError::from);
    trace
        .save(json!({"eval_run": id, "usage": view::usage(&report.usage)}), &report.spans, result.as_ref().err())
        .await;
    result.map(Reply::json_text)
}

pub async fn show(caller: Caller, id: String) -> Result<Reply> {
    Ok(Reply::json_text(evaluating::show(caller.tenant, id).await?))
}

pub async fn delete(caller: Caller, id: String) -> Result<Reply> {
    evaluating::remove(caller.tenant, id.clone()).await?;
    Ok(Reply::ok(&view::deleted(&id)))
}

pub async fn history(caller: Caller, request: &Request) -> Result<Reply> {
    let History { suite, limit, after } = request.query()?;
    let paging = Paging::new(limit, after)?;
    let before = Some(paging.after.clone()).filter(|cursor| !cursor.is_empty());
    Ok(paging.reply_with(evaluating::history(caller.tenant, suite, before, paging.range().limit).await?))
}
