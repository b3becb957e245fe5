//! `GET /v1/usage` and `DELETE /v1/users/{id}`.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use whorl_types::Usd;
use whorl_types::common::{Caller, Counted, Period, Scope, Unit};

use crate::bindings::whorl::store::{directory, reports};
use crate::directory::DIRECTORY;
use crate::error::{ApiError, Result};
use crate::guards::auth::Access;
use crate::reply::Reply;
use crate::request::Request;
use crate::view;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Query {
    scope: Option<String>,
}

pub async fn get(access: Access, request: &Request) -> Result<Reply> {
    let Access {
        mut caller,
        token,
        operator,
        ..
    } = access;
    // No quota holds the admin token, which is still to see the tenant's.
    if caller.key_id.is_none() {
        let tenant = DIRECTORY.existing(&caller.tenant).await?;
        caller.quotas = tenant.settings.quotas(None, operator);
    }
    let scope = match request.query::<Query>()?.scope.as_deref() {
        None | Some("user") if token.is_some() => Scope::User,
        _ if token.is_some() => {
            return Err(ApiError::forbidden(
                "a token sees only its own end user's usage",
            ));
        }
        None | Some("tenant") => Scope::Tenant,
        Some("project") if caller.project.is_some() => Scope::Project,
        Some("user") if caller.user.is_some() => Scope::User,
        _ => {
            return Err(ApiError::invalid(
                "`scope` is `tenant`, `project` for a key that has one, or `user` with `x-whorl-user`",
            ));
        }
    };
    Ok(Reply::ok(&periods(&caller, scope).await?))
}

/// The day and the month of one level, each beside its limits.
pub async fn periods(caller: &Caller, scope: Scope) -> Result<Value> {
    let spending = reports::spent(caller.clone(), scope).await?;
    let counts = reports::counts(caller.clone()).await?;
    let mut body = Map::new();
    for (period, spend) in [(Period::Day, spending.day), (Period::Month, spending.month)] {
        let limit = |unit| {
            Some(
                caller
                    .caps
                    .iter()
                    .find(|cap| (cap.scope, cap.period, cap.unit) == (scope, period, unit))?
                    .limit,
            )
        };
        let quota = |counted| {
            let found = counts
                .iter()
                .find(|(it, _)| (it.scope, it.period, it.counted) == (scope, period, counted));
            found.map(|(quota, count)| (count, quota.limit)).unzip()
        };
        let ((requests, request_limit), (answers, answer_limit)) =
            (quota(Counted::Requests), quota(Counted::Answers));
        let more = json!({
            "token_limit": limit(Unit::Tokens),
            "usd_limit": limit(Unit::Usd).map(Usd),
            "requests": requests,
            "request_limit": request_limit,
            "answers": answers,
            "answer_limit": answer_limit,
            "unsettled": view::amount(spend.unsettled),
            "resets_at": view::time(caller.today.ends_at(period)),
        });
        body.insert(
            period.name().into(),
            view::joined(view::amount(spend.settled), more),
        );
    }
    Ok(body.into())
}

pub async fn erase_user(caller: Caller, user: String) -> Result<Reply> {
    directory::erase_user(caller.tenant, user.clone()).await?;
    Ok(Reply::ok(&view::deleted(&user)))
}
