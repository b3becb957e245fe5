//! `/v1/admin/tenants/{tenant}/keys`.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use whorl_types::Limits;
use whorl_types::common::Scope;

use crate::accounts::key::{self, KEYS, Key};
use crate::accounts::tenant as tenants;
use crate::accounts::token::Permit;
use crate::error::{ApiError, Result};
use crate::input::{self, Name};
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::view;
use whorl_records::{self as records, Condition, Entry, Range, Writer};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    name: Option<String>,
    project: Option<Name>,
    limits: Option<Limits>,
    scopes: Option<Vec<String>>,
    allow: Option<Vec<Permit>>,
    expires_at: Option<Timestamp>,
}

pub async fn create(tenant: String, request: &Request) -> Result<Reply> {
    let body: Body = request.json()?;
    let limits = body.limits.unwrap_or_default();
    if !limits.caps(Scope::Project).is_empty() {
        return Err(ApiError::invalid(
            "a key's `limits` are `requests_per_minute` and `concurrent_requests`: \
             to cap its spending, give it a `project` that is in the tenant's `project_limits`",
        ));
    }
    if let Some(allow) = &body.allow {
        input::within("the length of `allow`", allow.len(), 1..=16)?;
    }
    let (id, secret) = key::mint(&whorl_guest::random_bytes(key::RANDOM_BYTES));
    let key = Key {
        id,
        hash: key::hash(&secret),
        tenant,
        name: body.name.map(|name| input::text("name", name, 256)).transpose()?,
        project: body.project.map(|project| project.0),
        limits,
        scopes: input::labels("scopes", body.scopes)?,
        allow: body.allow,
        created_at: request.clock.started_at,
        expires_at: body.expires_at.map(Timestamp::as_millisecond),
    };
    let writer = Writer { since: request.clock.started_at, sources: Vec::new(), most_bytes: None };
    let entry = Entry { subject: Some(key.tenant.clone()), writer: Some(writer), ..Entry::json(&key.id, &key) };
    records::put(KEYS, entry, Condition::Always).await?;
    // Checked afterwards, so that a tenant that is being deleted leaves no key to its successor.
    if let Err(error) = tenants::existing(&key.tenant).await {
        records::remove(KEYS, key.id).await?;
        return Err(error);
    }
    Ok(Reply::ok(&view::joined(show(&key), json!({"key": secret}))))
}

pub async fn list(tenant: String, request: &Request) -> Result<Reply> {
    let paging = Paging::of(request)?;
    let range = Range { subject: Some(tenants::existing(&tenant).await?.id), ..paging.range() };
    Ok(paging.reply(KEYS.list(range).await?.iter().map(show).collect()))
}

pub async fn delete(tenant: String, id: String) -> Result<Reply> {
    if KEYS.read::<Key>(&id).await?.is_some_and(|key| key.tenant == tenant) && records::remove(KEYS, id.clone()).await?
    {
        return Ok(Reply::ok(&view::deleted(&id)));
    }
    // The id is not repeated, since a whole key is easily pasted in its place.
    Err(ApiError::not_found(format!("tenant `{tenant}` has no key with this id")))
}

fn show(key: &Key) -> Value {
    json!({
        "id": key.id,
        "name": key.name,
        "project": key.project,
        "limits": key.limits,
        "scopes": key.scopes,
        "allow": key.allow,
        "created_at": view::time(key.created_at),
        "expires_at": key.expires_at.map(view::time),
    })
}
