//! `POST /v1/tokens`.

use serde::Deserialize;
use serde_json::json;
use whorl_types::Limits;

use crate::accounts::token::{Permit, Token};
use crate::error::{ApiError, Result};
use crate::guards::auth::{Access, LONGEST_USER};
use crate::input::{self, Name};
use crate::reply::Reply;
use crate::request::Request;
use crate::view;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    user: String,
    namespaces: Option<Vec<Name>>,
    scopes: Option<Vec<String>>,
    allow: Option<Vec<Permit>>,
    limits: Option<Limits>,
    /// In seconds.
    expires_in: Option<u32>,
}

pub async fn mint(access: &Access, request: &Request) -> Result<Reply> {
    let key = access.key.as_ref().ok_or_else(|| ApiError::forbidden("a token is minted with a tenant's key"))?;
    let body: Body = request.json()?;
    let lifetime_s = input::within("`expires_in`", body.expires_in.unwrap_or(900), 1..=86_400)?;
    let token = Token {
        key_id: key.id.clone(),
        user: input::text("user", body.user, LONGEST_USER)?,
        namespaces: body.namespaces.unwrap_or_default(),
        scopes: input::labels("scopes", body.scopes)?,
        allow: body.allow.unwrap_or(vec![Permit::Generate, Permit::Traces]),
        limits: body.limits.unwrap_or_default(),
        expires_at: (request.clock.started_at + i64::from(lifetime_s) * 1000).min(key.expires_at.unwrap_or(i64::MAX)),
    };
    if let Some(scope) = key.scopes().and_then(|held| token.scopes.iter().find(|scope| !held.contains(scope))) {
        return Err(ApiError::forbidden(format!("this key lacks the scope `{scope}`, and cannot give it to a token")));
    }
    let reads_memory = token.allow.iter().any(|permit| matches!(permit, Permit::Generate | Permit::Query));
    input::within("the number of `namespaces`", token.namespaces.len(), usize::from(reads_memory)..=16)?;
    input::within("the length of `allow`", token.allow.len(), 1..=16)?;
    Ok(Reply::ok(&json!({"token": token.sign().await?, "expires_at": view::time(token.expires_at)})))
}
