//! The log of what the admin token has changed.
//!
//! An entry is written before its change is made, so no change lacks one. It is completed
//! afterwards, or removed if the change was refused.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use whorl_types::DAY_MS;
use whorl_types::access::Table;
use whorl_types::records::{Condition, Entry, Range};
use whorl_types::settings::Settings;

use crate::bindings::whorl::store::directory;
use crate::error::Result;
use crate::input::{self, Name};
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::routes::Params;
use crate::view;

/// Says who is behind the one admin token.
const ACTOR_HEADER: &str = "x-whorl-actor";

/// The parts of a path that are kept. An `id` may be an end user's or a document's, and is erased
/// with them.
const TARGETS: [&str; 4] = ["namespace", "name", "version", "label"];

/// The fields that a handler has changed.
#[derive(Default)]
pub struct Changes(RefCell<Vec<Value>>);

impl Changes {
    /// Notes where two objects differ, in place of what was noted before.
    pub fn note(&self, before: &Value, after: &Value) {
        let mut found = Vec::new();
        compare("", Some(before), Some(after), &mut found);
        self.0.replace(found);
    }
}

/// A field that is absent on one side has no `from` or no `to`, since `null` lifts a limit.
fn compare(field: &str, before: Option<&Value>, after: Option<&Value>, found: &mut Vec<Value>) {
    let can_descend = |side: Option<&Value>| side.is_none_or(|it| it.is_object() || it.is_null());
    let sides = [before, after].map(|side| side.and_then(Value::as_object));
    let keys: BTreeSet<_> = sides.into_iter().flatten().flat_map(Map::keys).collect();
    if can_descend(before) && can_descend(after) && !keys.is_empty() {
        for key in keys {
            let [before, after] = [before, after].map(|side| side?.get(key));
            compare(
                format!("{field}.{key}").trim_start_matches('.'),
                before,
                after,
                found,
            );
        }
    } else if before != after {
        let sides = [("from", before), ("to", after)].into_iter();
        let given = sides.filter_map(|(name, value)| Some((name, value?.clone())));
        found.push([("field", field.into())].into_iter().chain(given).collect());
    }
}

/// A change that is about to be made.
pub struct Audit {
    record: Value,
    entry: Entry,
}

impl Audit {
    /// `tenant` is absent for what belongs to the operator.
    pub async fn begin(
        request: &Request,
        template: &str,
        params: &Params,
        tenant: Option<&str>,
        operator: &Settings,
    ) -> Result<Self> {
        let actor = request
            .header(ACTOR_HEADER)
            .map(|it| input::text(ACTOR_HEADER, it.into(), 256));
        let named = TARGETS
            .into_iter()
            .filter_map(|it| Some((it, params.name(it).ok()?)));
        let at = request.clock.started_at;
        let record = json!({
            "id": request.trace_id,
            "at": view::time(at),
            "action": format!("{} {template}", request.method),
            "tenant": tenant,
            "target": Value::from_iter(named),
            "actor": actor.transpose()?,
            "address": request.address(),
            "status": null,
            "changes": [],
        });
        let entry = Entry {
            subject: tenant.map(subject),
            expires_at: Some(at + i64::from(operator.audit_retention_days) * DAY_MS),
            ..Entry::json(&request.trace_id, &record)
        };
        directory::put(Table::Audit, entry.clone(), Condition::Always).await?;
        Ok(Self { record, entry })
    }

    /// If this fails, the entry stays without a `status`.
    pub async fn end(self, result: Result<Reply>, changes: &Changes) -> Result<Reply> {
        let Self { record, entry } = self;
        let status = result
            .as_ref()
            .map_or_else(|error| error.status, |reply| reply.status);
        if (400..500).contains(&status) {
            _ = directory::remove(Table::Audit, entry.key).await;
        } else {
            let outcome = json!({"status": status, "changes": changes.0.take()});
            let value = view::joined(record, outcome).to_string().into();
            _ = directory::put(Table::Audit, Entry { value, ..entry }, Condition::Always).await;
        }
        result
    }
}

/// Not the tenant's own id, under which the entry would be erased with it.
fn subject(tenant: &str) -> String {
    format!("audit/{tenant}")
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Query {
    tenant: Option<Name>,
    limit: Option<u32>,
    after: Option<String>,
}

/// `GET /v1/admin/audit`, the newest first.
pub async fn list(request: &Request) -> Result<Reply> {
    let Query {
        tenant,
        limit,
        after,
    } = request.query()?;
    let paging = Paging::new(limit, after)?;
    let range = Range {
        after: String::new(),
        before: Some(paging.after.clone()).filter(|it| !it.is_empty()),
        subject: tenant.map(|it| subject(&it.0)),
        descending: true,
        ..paging.range()
    };
    let found = directory::scan(Table::Audit, range).await?;
    let entries = found
        .iter()
        .filter_map(|(_, it)| serde_json::from_slice(it).ok());
    Ok(paging.reply(entries.collect()))
}
