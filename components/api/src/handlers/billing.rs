//! The operator's view of usage: rows, reports and unsettled reservations.

use jiff::civil::Date;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use whorl_types::Usd;
use whorl_types::common::{Origin, Reservation, Usage};

use whorl_types::billing::{Dimension, Event, Line, Selection};

use crate::audit::Changes;
use crate::bindings::whorl::store::reports;
use crate::error::{ApiError, Result};
use crate::input::Name;
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::{table, view};

const MOST_LINES: u32 = 50_000;

const SUMS: [&str; 12] = [
    "calls",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "output_tokens",
    "total_tokens",
    "usd",
    "estimated_calls",
    "unpriced_calls",
    "unsettled_tokens",
    "unsettled_usd",
    "requests",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EventsQuery {
    tenant: Option<Name>,
    from: Option<Date>,
    to: Option<Date>,
    limit: Option<u32>,
    after: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReportQuery {
    tenant: Option<Name>,
    from: Option<Date>,
    to: Option<Date>,
    by: Option<String>,
    /// Sums all tenants together.
    #[serde(default)]
    combined: bool,
    format: Option<Format>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Format {
    Json,
    Csv,
}

fn selection(tenant: Option<Name>, from: Option<Date>, to: Option<Date>) -> Result<Selection> {
    if from.zip(to).is_some_and(|(from, to)| from > to) {
        return Err(ApiError::invalid("`from` is after `to`"));
    }
    let first_day = from.map(|date| date.to_string()).unwrap_or_default();
    Ok(Selection {
        tenant: tenant.map(|name| name.0),
        first_day,
        last_day: to.unwrap_or(Date::MAX).to_string(),
    })
}

pub async fn events(request: &Request) -> Result<Reply> {
    let EventsQuery {
        tenant,
        from,
        to,
        limit,
        after,
    } = request.query()?;
    let paging = Paging::new(limit, after)?;
    let found = reports::events(
        selection(tenant, from, to)?,
        paging.after_number()?,
        paging.range().limit,
    )
    .await?;
    let show = |Event {
                    id,
                    origin,
                    usage,
                    outcome,
                }| {
        view::joined(
            view::joined(show_origin(id.to_string(), origin), view::usage(&usage)),
            json!({"outcome": outcome}),
        )
    };
    Ok(paging.reply(found.into_iter().map(show).collect()))
}

pub async fn report(request: &Request) -> Result<Reply> {
    let ReportQuery {
        tenant,
        from,
        to,
        by,
        combined,
        format,
    } = request.query()?;
    let names = grouping(by.as_deref().unwrap_or("day"), combined)?;
    let dimensions = names
        .iter()
        .map(|name| dimension(name))
        .collect::<Result<_>>()?;
    let lines = reports::report(selection(tenant, from, to)?, dimensions, MOST_LINES + 1).await?;
    if lines.len() > MOST_LINES as usize {
        return Err(ApiError::invalid(format!(
            "the report has more than {MOST_LINES} lines: narrow it with `tenant`, `from` or `to`"
        )));
    }
    let rows: Vec<Value> = lines
        .into_iter()
        .map(|line| show_line(&names, line))
        .collect();
    Ok(match format {
        Some(Format::Csv) => Reply::typed(
            "text/csv; charset=utf-8",
            table::csv(&[names.as_slice(), &SUMS].concat(), &rows),
        ),
        Some(Format::Json) | None => Reply::ok(&json!({"data": rows})),
    })
}

/// The names of a report's dimensions, each once.
fn grouping(by: &str, is_combined: bool) -> Result<Vec<&str>> {
    let mut names = if is_combined { vec![] } else { vec!["tenant"] };
    for name in by.split(',').map(str::trim) {
        // Two tenants may each have one of the same name.
        if is_combined && ["tenant", "project", "user", "prompt"].contains(&name) {
            return Err(ApiError::invalid(format!(
                "a `combined` report cannot be by {name}"
            )));
        }
        names.extend((!names.contains(&name)).then_some(name));
    }
    Ok(names)
}

fn dimension(name: &str) -> Result<Dimension> {
    Ok(match name {
        "tenant" => Dimension::Tenant,
        "day" => Dimension::Day,
        "month" => Dimension::Month,
        "model" => Dimension::Model,
        "project" => Dimension::Project,
        "user" => Dimension::User,
        "prompt" => Dimension::Prompt,
        "key" => Dimension::Key,
        "route" => Dimension::Route,
        "provider" => Dimension::Provider,
        "eval" => Dimension::Eval,
        _ => {
            return Err(ApiError::invalid(
                "`by` lists any of tenant, day, month, model, provider, project, key, user, prompt, \
                 route and eval, with commas",
            ));
        }
    })
}

fn show_line(names: &[&str], line: Line) -> Value {
    let show = |(name, label): (&&str, Option<String>)| match *name {
        "eval" => ("eval".into(), label.is_some_and(|it| it == "true").into()),
        name => (name.into(), label.into()),
    };
    let labels: Map<_, _> = names.iter().zip(line.labels).map(show).collect();
    let sums = view::usage(&Usage {
        tokens: line.tokens,
        cost: Some(line.cost),
        estimated: false,
    });
    let counts = json!({
        "estimated_calls": line.estimated_calls,
        "unpriced_calls": line.unpriced_calls,
        "unsettled_tokens": line.unsettled.tokens,
        "unsettled_usd": Usd(line.unsettled.cost),
        "requests": line.requests,
    });
    [
        json!({"calls": line.calls}),
        view::without(sums, &["estimated"]),
        counts,
    ]
    .into_iter()
    .fold(labels.into(), view::joined)
}

pub async fn reservations(tenant: String, request: &Request) -> Result<Reply> {
    let paging = Paging::of(request)?;
    let found = reports::reservations(tenant, paging.after.clone(), paging.range().limit).await?;
    let show = |Reservation {
                    id,
                    origin,
                    bound,
                    deadline,
                    ..
                }| {
        view::joined(
            view::joined(show_origin(id, origin), view::amount(bound)),
            json!({"deadline": view::time(deadline)}),
        )
    };
    Ok(paging.reply(found.into_iter().map(show).collect()))
}

pub async fn release(tenant: String, id: String, changes: &Changes) -> Result<Reply> {
    if reports::release(tenant.clone(), id.clone()).await? {
        changes.note(&json!({"reservation": id}), &json!({}));
        return Ok(Reply::ok(&view::deleted(&id)));
    }
    Err(ApiError::not_found(format!(
        "tenant `{tenant}` has no unsettled reservation with this id"
    )))
}

fn show_origin(id: String, origin: Origin) -> Value {
    json!({
        "id": id,
        "at": view::time(origin.at),
        "day": origin.day,
        "tenant": origin.tenant,
        "project": origin.project,
        "key_id": origin.key_id,
        "user": origin.pseudonym,
        "trace_id": origin.trace_id,
        "model": origin.model,
        "provider": origin.provider,
        "prompt": origin.prompt.as_deref().map(view::prompt),
        "route": origin.route,
        "eval": origin.is_eval,
    })
}
