//! `POST /v1/tokens`.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use whorl_definitions::filter;
use whorl_guardrails::Guardrail;
use whorl_tenancy::{Presets, Setting, Token};
use whorl_types::access::{KeyRights, Permit};
use whorl_types::common::{Checker, Policy};
use whorl_types::{LONGEST_USER, Limits};

use crate::bindings::whorl::vault::signing;
use crate::error::{ApiError, Result};
use crate::guards::auth::Access;
use crate::guards::guardrails;
use crate::input::{self, Name};
use crate::reply::Reply;
use crate::request::Request;
use crate::view;

const USUAL_PERMITS: [Permit; 2] = [Permit::Generate, Permit::Traces];

/// A token travels in a header, of which many proxies take 8 KiB.
const LARGEST_PRESETS: usize = 4 << 10;

/// Without its presets.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    user: String,
    namespaces: Option<Vec<Name>>,
    scopes: Option<Vec<String>>,
    allow: Option<Vec<Permit>>,
    limits: Option<Limits>,
    may_set: Option<Vec<Setting>>,
    filter: Option<Value>,
    /// In seconds.
    expires_in: Option<u32>,
}

pub async fn mint(access: &Access, request: &Request) -> Result<Reply> {
    let key = access
        .key
        .as_ref()
        .ok_or_else(|| ApiError::forbidden("a token is minted with a tenant's key"))?;
    let mut fields: Map<String, Value> = request.json()?;
    let given = Setting::ALL
        .into_iter()
        .filter_map(|setting| Some((setting, fields.shift_remove(setting.name())?)));
    let presets: Presets = given.filter(|(_, value)| !value.is_null()).collect();
    let body: Body = input::value(fields.into())?;
    check_presets(&presets, body.filter.as_ref()).await?;

    let lifetime_s = input::within("`expires_in`", body.expires_in.unwrap_or(900), 1..=86_400)?;
    let token = Token {
        key_id: key.id.clone(),
        user: input::text("user", body.user, LONGEST_USER)?,
        namespaces: body.namespaces.unwrap_or_default(),
        scopes: input::labels("scopes", body.scopes)?,
        allow: permits(body.allow, key)?,
        limits: body.limits.unwrap_or_default(),
        expires_at: (request.clock.started_at + i64::from(lifetime_s) * 1000)
            .min(key.expires_at.unwrap_or(i64::MAX)),
        presets,
        may_set: body.may_set.unwrap_or_default(),
        filter: body.filter,
    };
    token.filter.clone().map(filter::conditions).transpose()?;
    if let Some(scope) = key
        .scopes
        .as_ref()
        .and_then(|held| token.scopes.iter().find(|scope| !held.contains(scope)))
    {
        return Err(ApiError::forbidden(format!(
            "this key lacks the scope `{scope}`, and cannot give it to a token"
        )));
    }
    let reads_memory = token
        .allow
        .iter()
        .any(|permit| matches!(permit, Permit::Generate | Permit::Query));
    input::within(
        "the number of `namespaces`",
        token.namespaces.len(),
        usize::from(reads_memory)..=16,
    )?;
    input::within("the length of `allow`", token.allow.len(), 1..=16)?;
    input::within("the length of `may_set`", token.may_set.len(), 0..=16)?;
    let signed = token.encode(signing::sign_token).await?;
    Ok(Reply::ok(&json!({
        "token": signed,
        "expires_at": view::time(token.expires_at),
        "user": token.user,
        "namespaces": token.namespaces,
    })))
}

/// A token is allowed nothing that its key is not.
fn permits(asked: Option<Vec<Permit>>, key: &KeyRights) -> Result<Vec<Permit>> {
    let Some(asked) = asked else {
        return Ok(USUAL_PERMITS
            .into_iter()
            .filter(|permit| key.allows(*permit))
            .collect());
    };
    if asked.contains(&Permit::Tokens) {
        return Err(ApiError::invalid("`allow`: only a key can mint `tokens`"));
    }
    match asked.iter().find(|permit| !key.allows(**permit)) {
        Some(permit) => Err(ApiError::forbidden(format!(
            "this key is not allowed {}, and cannot give it to a token",
            json!(permit)
        ))),
        None => Ok(asked),
    }
}

/// The types that presets must have.
#[derive(Deserialize)]
struct Typed {
    instructions: Option<String>,
    model: Option<String>,
    max_tokens: Option<u32>,
    #[serde(rename = "policy")]
    _policy: Option<Policy>,
    #[serde(rename = "checker")]
    _checker: Option<Checker>,
    #[serde(rename = "cascade")]
    _cascade: Option<bool>,
    budget: Option<u32>,
    #[serde(rename = "rerank")]
    _rerank: Option<bool>,
    guardrails: Option<Vec<Guardrail>>,
}

/// So that the server hears of a bad value, and not its browsers. A model or a prompt is looked up
/// when it is used.
async fn check_presets(presets: &Presets, filter: Option<&Value>) -> Result<()> {
    let typed: Typed = input::value(json!(presets))?;
    typed
        .instructions
        .map(|text| input::text("instructions", text, LARGEST_PRESETS))
        .transpose()?;
    typed
        .model
        .map(|name| input::text("model", name, 256))
        .transpose()?;
    typed
        .budget
        .map(|tokens| input::within("`budget`", tokens, 1..=1_000_000))
        .transpose()?;
    whorl_definitions::check_sampling(None, typed.max_tokens)?;
    if let Some(guardrails) = typed.guardrails {
        guardrails::validate(&guardrails).await?;
    }
    if json!([presets, filter]).to_string().len() > LARGEST_PRESETS {
        return Err(ApiError::invalid(
            "a token's settings and `filter` may have 4 KiB: keep long text in a `prompt`",
        ));
    }
    Ok(())
}
