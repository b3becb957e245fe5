//! `/v1/admin/tenants/{tenant}/keys`.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use whorl_guest::WASI;
use whorl_tenancy::{Key, check_models};
use whorl_types::Limits;
use whorl_types::access::Permit;
use whorl_types::common::Scope;
use whorl_types::settings::Settings;

use crate::audit::Changes;
use crate::directory::DIRECTORY;
use crate::error::{ApiError, Result};
use crate::input::{self, Name};
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::view;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    name: Option<String>,
    project: Option<Name>,
    limits: Option<Limits>,
    scopes: Option<Vec<String>>,
    allow: Option<Vec<Permit>>,
    models: Option<Vec<String>>,
    expires_at: Option<Timestamp>,
}

pub async fn create(
    tenant: String,
    request: &Request,
    operator: &Settings,
    changes: &Changes,
) -> Result<Reply> {
    let body: Body = request.json()?;
    let limits = body.limits.unwrap_or_default();
    if !limits.caps(Scope::Project).is_empty()
        || !limits.quotas_over(Scope::Project, &[]).is_empty()
    {
        return Err(ApiError::invalid(
            "a key's `limits` are `requests_per_minute`, `tokens_per_minute` and `concurrent_requests`: \
             to cap its day or month, give it a `project` that is in the tenant's `project_limits`",
        ));
    }
    if let Some(allow) = &body.allow {
        input::within("the length of `allow`", allow.len(), 1..=16)?;
    }
    check_models(body.models.as_deref().unwrap_or_default(), &[], operator)?;
    let (minted, secret) = Key::mint(tenant, request.clock.started_at, WASI);
    let key = Key {
        name: body
            .name
            .map(|name| input::text("name", name, 256))
            .transpose()?,
        project: body.project.map(|project| project.0),
        limits,
        scopes: input::labels("scopes", body.scopes)?,
        allow: body.allow,
        models: body.models,
        expires_at: body.expires_at.map(Timestamp::as_millisecond),
        ..minted
    };
    DIRECTORY.add_key(&key).await?;
    changes.note(&json!({}), &json!({"key": show(&key)}));
    Ok(Reply::ok(&view::joined(show(&key), json!({"key": secret}))))
}

pub async fn list(tenant: String, request: &Request) -> Result<Reply> {
    let paging = Paging::of(request)?;
    Ok(paging.reply(
        DIRECTORY
            .keys(&tenant, paging.range())
            .await?
            .iter()
            .map(show)
            .collect(),
    ))
}

pub async fn delete(tenant: String, id: String, changes: &Changes) -> Result<Reply> {
    if DIRECTORY.revoke_key(&tenant, &id).await? {
        changes.note(&json!({"key": {"id": id}}), &json!({}));
        return Ok(Reply::ok(&view::deleted(&id)));
    }
    // The id is not repeated, since a whole key is easily pasted in its place.
    Err(ApiError::not_found(format!(
        "tenant `{tenant}` has no key with this id"
    )))
}

fn show(key: &Key) -> Value {
    json!({
        "id": key.id,
        "name": key.name,
        "project": key.project,
        "limits": key.limits,
        "scopes": key.scopes,
        "allow": key.allow,
        "models": key.models,
        "created_at": view::time(key.created_at),
        "expires_at": key.expires_at.map(view::time),
    })
}
