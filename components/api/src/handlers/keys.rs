//! `/v1/admin/tenants/{tenant}/keys`.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use whorl_types::accounts::Key;

use super::tenants::{existing, unknown};
use crate::bindings::whorl::store::tenants;
use crate::error::{ApiError, Result};
use crate::input::{self, Name};
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::{keys, view};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    name: Option<String>,
    project: Option<Name>,
    expires_at: Option<Timestamp>,
}

pub async fn create(tenant: String, request: &mut Request) -> Result<Reply> {
    let body: Body = request.json().await?;
    let new = keys::mint(&whorl_guest::random_bytes(keys::RANDOM_BYTES));
    let key = Key {
        id: new.id,
        tenant,
        name: body.name.map(|name| input::text("name", name, 256)).transpose()?,
        project: body.project.map(|project| project.0),
        created_at: request.clock.started_at,
        expires_at: body.expires_at.map(Timestamp::as_millisecond),
    };
    if !tenants::add_key(key.clone(), new.hash).await? {
        return Err(unknown(&key.tenant));
    }
    Ok(Reply::ok(&view::joined(show(&key), json!({"key": new.key}))))
}

pub async fn list(tenant: String, request: &Request) -> Result<Reply> {
    let paging = Paging::of(request)?;
    let found = tenants::list_keys(existing(tenant).await?.id, paging.page()).await?;
    Ok(paging.reply(found.iter().map(show).collect()))
}

pub async fn delete(tenant: String, id: String) -> Result<Reply> {
    if tenants::delete_key(tenant.clone(), id.clone()).await? {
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
        "created_at": view::time(key.created_at),
        "expires_at": key.expires_at.map(view::time),
    })
}
