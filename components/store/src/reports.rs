//! Reading usage rows and reservations.

use whorl_types::common::{Amount, Caller, Instant, Period, Scope, Tokens, Usage};

use crate::bindings::exports::whorl::store::reports::{Dimension, Event, Hold, Line, Origin, Selection, Spend};
use crate::ledger::account::Payer;
use crate::sql::{Row, Sql, params};
use crate::{Result, users};

const ORIGIN: &str = "tenant, project, key_id, pseudonym, trace_id, model, provider, at, day";
const TOKENS: &str = "input_tokens, cache_read_tokens, cache_write_tokens, output_tokens";
const SELECTED: &str = "tenant = coalesce(?1, tenant) AND day BETWEEN ?2 AND ?3";

fn origin(row: &mut Row) -> Result<Origin> {
    Ok(Origin {
        tenant: row.take()?,
        project: row.take()?,
        key_id: row.take()?,
        pseudonym: row.take()?,
        trace_id: row.take()?,
        model: row.take()?,
        provider: row.take()?,
        at: row.take()?,
        day: row.take()?,
    })
}

fn tokens(row: &mut Row) -> Result<Tokens> {
    Ok(Tokens { input: row.take()?, cache_read: row.take()?, cache_write: row.take()?, output: row.take()? })
}

fn amount(row: &mut Row) -> Result<Amount> {
    Ok(Amount { tokens: row.take()?, cost: row.take()? })
}

pub fn spent(sql: &dyn Sql, caller: &Caller, scope: Scope, period: Period) -> Result<Spend> {
    let pseudonym = caller.user.as_ref().map(|user| users::find(sql, &caller.tenant, user)).transpose()?.flatten();
    let payer = Payer::of(caller, pseudonym);
    Ok(Spend {
        settled: payer.settled(sql, scope, period)?.total,
        unsettled: payer.reserved(sql, scope, period, Instant::MAX)?,
    })
}

pub fn events(sql: &dyn Sql, selection: &Selection, after: u64, limit: u32) -> Result<Vec<Event>> {
    sql.all(
        // In the order of ids from the cursor on. Through the index, each page would sort the whole selection.
        &format!("SELECT id, {ORIGIN}, {TOKENS}, cost, estimated, outcome FROM usage NOT INDEXED WHERE {SELECTED} AND id > ?4 ORDER BY id LIMIT ?5"),
        params![selection.tenant, selection.first_day, selection.last_day, after, limit],
        |row| {
            let (id, origin) = (row.take()?, origin(row)?);
            let usage = Usage { tokens: tokens(row)?, cost: row.take()?, estimated: row.take()? };
            Ok(Event { id, origin, usage, outcome: row.take()? })
        },
    )
}

pub fn holds(sql: &dyn Sql, tenant: &str, after: u64, limit: u32) -> Result<Vec<Hold>> {
    sql.all(
        &format!("SELECT id, {ORIGIN}, tokens, cost, deadline FROM reservations WHERE tenant = ? AND id > ? ORDER BY id LIMIT ?"),
        params![tenant, after, limit],
        |row| Ok(Hold { id: row.take()?, origin: origin(row)?, bound: amount(row)?, deadline: row.take()? }),
    )
}

pub fn report(sql: &dyn Sql, selection: &Selection, by: &[Dimension], limit: u32) -> Result<Vec<Line>> {
    let label = |dimension: &Dimension| match dimension {
        Dimension::Tenant => "tenant",
        Dimension::Day => "day",
        Dimension::Month => "substr(day, 1, 7)",
        Dimension::Model => "model",
        Dimension::Project => "project",
        Dimension::User => "coalesce((SELECT name FROM end_users WHERE pseudonym = calls.pseudonym), pseudonym)",
    };
    let labels = by.iter().map(label).collect::<Vec<_>>().join(", ");
    let select = format!(
        "SELECT {labels}, sum(is_settled), sum(estimated), sum(cost IS NULL), sum(input_tokens), sum(cache_read_tokens),
                sum(cache_write_tokens), sum(output_tokens), coalesce(sum(cost), 0), sum(held_tokens), sum(held_cost)
         FROM (SELECT {ORIGIN}, 1 AS is_settled, estimated, {TOKENS}, cost, 0 AS held_tokens, 0 AS held_cost FROM usage WHERE {SELECTED}
               UNION ALL SELECT {ORIGIN}, 0, 0, 0, 0, 0, 0, 0, tokens, cost FROM reservations WHERE {SELECTED}) AS calls
         GROUP BY {labels} ORDER BY {labels} LIMIT ?4"
    );
    sql.all(&select, params![selection.tenant, selection.first_day, selection.last_day, limit], |row| {
        Ok(Line {
            labels: by.iter().map(|_| row.take()).collect::<Result<_>>()?,
            calls: row.take()?,
            estimated_calls: row.take()?,
            unpriced_calls: row.take()?,
            tokens: tokens(row)?,
            cost: row.take()?,
            unsettled: amount(row)?,
        })
    })
}
