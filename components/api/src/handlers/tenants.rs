//! `/v1/admin/tenants`.

use serde::Deserialize;
use serde_json::{Value, json};
use whorl_tenancy::{Applicant, HeldDay, Tenant, TenantSettings, check_models, unknown_tenant};
use whorl_types::Error;
use whorl_types::common::{Amount, Caller, Scope};
use whorl_types::settings::Settings;

use crate::audit::Changes;
use crate::bindings::whorl::store::reports;
use crate::directory::DIRECTORY;
use crate::error::{ApiError, Result};
use crate::guards::guardrails;
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::{input, view};

/// The settings whose fields go over the configuration's one by one.
const LIMIT_GROUPS: [&str; 2] = ["limits", "storage"];

/// A limit with this value is the configuration's, as if it were left out.
const INHERIT: &str = "default";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PutQuery {
    /// Refuses to replace a tenant that exists.
    #[serde(default)]
    if_absent: bool,
}

pub async fn list(request: &Request) -> Result<Reply> {
    let paging = Paging::of(request)?;
    Ok(paging.reply(
        DIRECTORY
            .list(paging.range())
            .await?
            .iter()
            .map(show)
            .collect(),
    ))
}

pub async fn get(id: &str) -> Result<Reply> {
    Ok(Reply::ok(&show(&DIRECTORY.existing(id).await?)))
}

pub async fn put(
    operator: &Settings,
    id: String,
    request: &Request,
    changes: &Changes,
) -> Result<Reply> {
    let PutQuery { if_absent } = request.query()?;
    let body: Value = request.json()?;
    if DIRECTORY.find(&id).await?.is_none() {
        let settings = checked(&id, body.clone(), &TenantSettings::default(), operator).await?;
        if let Some(new) = DIRECTORY.create(&id, settings).await? {
            changes.note(&json!(TenantSettings::default()), &json!(new.settings));
            return Ok(Reply::ok(&show(&new)));
        }
    }
    if if_absent {
        return Err(Error::Conflict(format!("there is a tenant `{id}` already")).into());
    }
    change(operator, &id, request, changes, |shown| {
        shown.clone_from(&body)
    })
    .await
}

/// A JSON merge patch: objects merge, and `null` removes. On one limit, `null` stays, since that is
/// what lifts it.
pub async fn patch(
    operator: &Settings,
    id: &str,
    request: &Request,
    changes: &Changes,
) -> Result<Reply> {
    let patch: Value = request.json()?;
    let edit = |shown: &mut Value| {
        json_patch::merge(shown, &patch);
        for group in LIMIT_GROUPS {
            if let (Some(Value::Object(own)), Some(Value::Object(given))) =
                (shown.get_mut(group), patch.get(group))
            {
                own.extend(given.clone());
            }
        }
    };
    change(operator, id, request, changes, edit).await
}

async fn change(
    operator: &Settings,
    id: &str,
    request: &Request,
    changes: &Changes,
    edit: impl Fn(&mut Value),
) -> Result<Reply> {
    let apply = async |tenant: &mut Tenant| -> Result<()> {
        let mut shown = json!(tenant.settings);
        edit(&mut shown);
        let settings = checked(id, shown, &tenant.settings, operator).await?;
        if settings.time_zone != tenant.settings.time_zone {
            let admin = tenant.caller(Applicant::ADMIN, operator, request.clock.started_at)?;
            tenant.held_day = day_to_hold(admin).await?;
        }
        changes.note(&json!(tenant.settings), &json!(settings));
        tenant.settings = settings;
        Ok(())
    };
    let changed = DIRECTORY
        .change(id, apply)
        .await?
        .ok_or_else(|| unknown_tenant(id))?;
    Ok(Reply::ok(&show(&changed)))
}

/// Refuses what the operator has sent if a setting could have no effect.
async fn checked(
    id: &str,
    mut sent: Value,
    before: &TenantSettings,
    operator: &Settings,
) -> Result<TenantSettings> {
    for group in LIMIT_GROUPS {
        if let Some(Value::Object(limits)) = sent.get_mut(group) {
            limits.retain(|_, limit| limit != INHERIT);
        }
    }
    let settings: TenantSettings = input::value(sent)?;
    guardrails::validate(settings.guardrails.as_deref().unwrap_or_default()).await?;
    if let Some(answers) = &settings.answers {
        answers.check(operator)?;
    }
    if let Some(models) = &settings.models {
        check_models(
            models,
            before.models.as_deref().unwrap_or_default(),
            operator,
        )?;
    }
    let metadata = json!(settings.metadata).to_string();
    input::within(
        "the length of `metadata` in bytes",
        metadata.len(),
        0..=16 << 10,
    )?;
    if settings.cache.semantic {
        operator.embedder_for("`cache.semantic`")?;
    }
    if settings.paces_projects_or_users() {
        return Err(ApiError::invalid(
            "`requests_per_minute`, `tokens_per_minute` and `concurrent_requests` limit a tenant, \
             a key or a token, and not a project or an end user",
        ));
    }
    input::within(
        "the number of `shared_namespaces`",
        settings.shared_namespaces.len(),
        0..=100,
    )?;
    input::within(
        "`traces.retention_days`",
        settings.traces.retention_days.unwrap_or(1),
        1..=3650,
    )?;
    input::within(
        "`response_retention_days`",
        settings.response_retention_days.unwrap_or(0),
        0..=3650,
    )?;
    input::within(
        "`conversation_retention_days`",
        settings.conversation_retention_days.unwrap_or(1),
        1..=3650,
    )?;
    input::within(
        "the number of `allowed_origins`",
        settings.allowed_origins.len(),
        0..=100,
    )?;
    DIRECTORY.check_shares(id, &settings, before).await?;
    Ok(settings)
}

/// A tenant that has used nothing this month has no allowance to gain, and moves to its new zone at
/// once.
async fn day_to_hold(caller: Caller) -> Result<Option<HeldDay>> {
    let spend = reports::spent(caller.clone(), Scope::Tenant).await?.month;
    Ok(HeldDay::of(&caller.today)
        .filter(|_| spend.settled != Amount::NONE || spend.unsettled != Amount::NONE))
}

pub async fn delete(id: String) -> Result<Reply> {
    DIRECTORY.delete(&id).await?;
    Ok(Reply::ok(&view::deleted(&id)))
}

fn show(tenant: &Tenant) -> Value {
    view::joined(
        json!({"id": tenant.id, "created_at": view::time(tenant.created_at)}),
        json!(tenant.settings),
    )
}
