//! `/v1/evals`.

use serde::Deserialize;
use serde_json::json;
use whorl_types::common::Caller;
use whorl_types::telemetry::{EvalSummary, Work};

use crate::bindings::whorl::eval::evaluating;
use crate::error::{ApiError, Result};
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::trace::Trace;
use crate::{input, view};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct History {
    suite: Option<String>,
    limit: Option<u32>,
    after: Option<String>,
}

pub async fn begin(caller: Caller, request: &Request) -> Result<Reply> {
    let order = input::value(request.document()?.into())?;
    Ok(Reply::ok(&json!(evaluating::begin(caller, order).await?)))
}

pub async fn advance(id: String, trace: Trace) -> Result<Reply> {
    let (result, cost) = evaluating::advance(trace.caller.clone(), id.clone()).await;
    let result = result.map_err(ApiError::from);

    let work = Work::Eval(EvalSummary {
        id,
        usage: cost.usage,
    });
    trace.store(work, cost.spans, result.as_ref().err()).await;
    Ok(Reply::ok(&json!(result?)))
}

pub async fn show(caller: Caller, id: String) -> Result<Reply> {
    Ok(Reply::ok(&json!(
        evaluating::show(caller.tenant, id).await?
    )))
}

pub async fn delete(caller: Caller, id: String) -> Result<Reply> {
    evaluating::remove(caller.tenant, id.clone()).await?;
    Ok(Reply::ok(&view::deleted(&id)))
}

pub async fn history(caller: Caller, request: &Request) -> Result<Reply> {
    let History {
        suite,
        limit,
        after,
    } = request.query()?;
    let paging = Paging::new(limit, after)?;
    let before = Some(paging.after.clone()).filter(|cursor| !cursor.is_empty());
    let page = evaluating::history(caller.tenant, suite, before, paging.limit + 1).await?;
    Ok(paging.reply(page.iter().map(|report| json!(report)).collect()))
}
