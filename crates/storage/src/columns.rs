//! The order of a row's columns, which is the stored format on every backend.

use whorl_keyspace::{Fence, Record, tenant_path};
use whorl_types::Result;
use whorl_types::billing::Event;
use whorl_types::common::{Amount, Instant, Origin, Reservation, Source, Tokens, Usage};

use crate::row::{Row, Value, json_array, params, unexpected};

pub const RESERVATION: &str =
    "id, tenant, project, key_id, pseudonym, trace_id, model, provider, prompt, at, day,
    counters, tokens, cost, deadline, route, is_eval";

pub const EVENT: &str =
    "tenant, project, key_id, pseudonym, trace_id, model, provider, prompt, at, day, counters,
    input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, cost, estimated, outcome,
    route, is_eval";

fn of_origin(
    Reservation {
        origin, counters, ..
    }: &Reservation,
) -> Vec<Value> {
    let Origin {
        tenant,
        project,
        key_id,
        pseudonym,
        trace_id,
        model,
        provider,
        prompt,
        at,
        day,
        ..
    } = origin;
    params![
        tenant, project, key_id, pseudonym, trace_id, model, provider, prompt, at, day, counters
    ]
    .to_vec()
}

pub fn of_reservation(reservation: &Reservation) -> Vec<Value> {
    let Reservation {
        id,
        origin,
        bound,
        deadline,
        ..
    } = reservation;
    [
        params![id],
        of_origin(reservation).as_slice(),
        params![
            bound.tokens,
            bound.cost,
            deadline,
            origin.route,
            origin.is_eval
        ],
    ]
    .concat()
}

pub fn of_event(
    reservation: &Reservation,
    Usage {
        tokens,
        cost,
        estimated,
    }: Usage,
    outcome: &str,
) -> Vec<Value> {
    let used = params![
        tokens.input,
        tokens.cache_read,
        tokens.cache_write,
        tokens.output,
        cost,
        estimated,
        outcome,
        reservation.origin.route,
        reservation.origin.is_eval
    ];
    [of_origin(reservation).as_slice(), used].concat()
}

fn origin(row: &mut Row) -> Result<Origin> {
    Ok(Origin {
        tenant: row.take()?,
        project: row.take()?,
        key_id: row.take()?,
        pseudonym: row.take()?,
        trace_id: row.take()?,
        model: row.take()?,
        provider: row.take()?,
        prompt: row.take()?,
        at: row.take()?,
        day: row.take()?,
        route: None,
        is_eval: false,
    })
}

/// The columns of format 5 come last, and an earlier row in Redis ends before them.
fn complete(origin: &mut Origin, row: &mut Row) -> Result<()> {
    if !row.has_ended() {
        (origin.route, origin.is_eval) = (row.take()?, row.take()?);
    }
    Ok(())
}

pub fn tokens(row: &mut Row) -> Result<Tokens> {
    Ok(Tokens {
        input: row.take()?,
        cache_read: row.take()?,
        cache_write: row.take()?,
        output: row.take()?,
    })
}

pub fn amount(row: &mut Row) -> Result<Amount> {
    Ok(Amount {
        tokens: row.take()?,
        cost: row.take()?,
    })
}

pub fn reservation(row: &mut Row) -> Result<Reservation> {
    let mut reservation = Reservation {
        id: row.take()?,
        origin: origin(row)?,
        counters: row.take()?,
        bound: amount(row)?,
        deadline: row.take()?,
        draws: Vec::new(),
    };
    complete(&mut reservation.origin, row)?;
    Ok(reservation)
}

pub fn event(id: u64, row: &mut Row) -> Result<Event> {
    let (mut origin, _counters): (_, u32) = (origin(row)?, row.take()?);
    let usage = Usage {
        tokens: tokens(row)?,
        cost: row.take()?,
        estimated: row.take()?,
    };
    let outcome = row.take()?;
    complete(&mut origin, row)?;
    Ok(Event {
        id,
        origin,
        usage,
        outcome,
    })
}

/// The path of the tenant that owns a record, if one does.
pub fn owners_path(record: &Record) -> Option<String> {
    record
        .path
        .split('/')
        .next()
        .filter(|owner| !owner.is_empty())
        .map(tenant_path)
}

/// A record's sources as a JSON array, if it has any.
pub fn of_sources(record: &Record) -> Option<String> {
    (!record.sources.is_empty()).then(|| json_array(record.sources.iter().map(String::as_str)))
}

pub fn sources(listed: Option<String>) -> Result<Vec<Source>> {
    listed.map_or(Ok(Vec::new()), |json| {
        serde_json::from_str(&json).map_err(|_| unexpected())
    })
}

/// The paths of the marks of a record's fence as a JSON array, and the least expiry at which one
/// refuses it.
pub fn of_fence(record: &Record) -> (String, Instant) {
    let marks = json_array(record.fence.iter().flat_map(Fence::marks));
    (marks, record.fence.as_ref().map_or(0, Fence::first_expiry))
}
