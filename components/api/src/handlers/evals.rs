//! `/v1/evals` and `/v1/suites`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use whorl_evals::order::Order;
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

/// The fields of a request that stand in for those of its suite's target.
#[derive(Deserialize)]
struct Replacements {
    model: Option<String>,
    prompt: Option<String>,
}

/// How many runs are read at once to list their suites.
const RUNS_AT_ONCE: u32 = 1000;

pub async fn begin(caller: Caller, request: &Request) -> Result<Reply> {
    let mut body = request.document()?;
    if let Some(suite) = body.get_mut("suite")
        && let Value::String(text) = suite
    {
        *suite = input::yaml(text.as_bytes())?;
    }
    let named = ["model", "prompt"].map(|field| (field, body.shift_remove(field)));
    let Replacements { model, prompt } = input::value(Value::from_iter(named))?;

    let mut order: Order = input::value(body.into())?;
    order.suite.target.replace(model, prompt);
    Ok(Reply::ok(&json!(evaluating::begin(caller, order).await?)))
}

pub async fn order(caller: Caller, id: String) -> Result<Reply> {
    let order = evaluating::order_of(caller.tenant, id).await?;
    Ok(Reply::ok(&json!(order)))
}

/// A suite is known only by its runs, so this reads all of those.
pub async fn suites(caller: Caller, request: &Request) -> Result<Reply> {
    let paging = Paging::of(request)?;
    let (mut suites, mut before) = (BTreeMap::new(), None);
    loop {
        let runs = evaluating::history(caller.tenant.clone(), None, before, RUNS_AT_ONCE).await?;
        let Some(oldest) = runs.last() else { break };
        before = Some(oldest.id.clone());
        for run in runs.into_iter().filter(|run| run.suite > paging.after) {
            let (count, _latest) = suites.entry(run.suite.clone()).or_insert((0, run));
            *count += 1;
        }
    }
    let show = |(name, (runs, latest))| json!({"id": name, "runs": runs, "latest": latest});
    Ok(paging.reply(suites.into_iter().map(show).collect()))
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
