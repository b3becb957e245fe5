//! `/v1/admin/tenants`.

use serde_json::{Value, json};
use whorl_types::accounts::Tenant;
use whorl_types::common::{Amount, Caller, Period, Scope};
use whorl_types::settings::Settings;

use crate::bindings::whorl::store::{reports, tenants};
use crate::calendar::HeldDay;
use crate::error::{ApiError, Result};
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::tenant_settings::TenantSettings;
use crate::{input, view};

/// How often a change is applied again because another one came between its read and its write.
const CHANGE_TRIES: usize = 16;

pub async fn list(request: &Request) -> Result<Reply> {
    let paging = Paging::of(request)?;
    let found = tenants::list_tenants(paging.page()).await?;
    Ok(paging.reply(found.iter().map(show).collect::<Result<_>>()?))
}

pub async fn get(id: String) -> Result<Reply> {
    Ok(Reply::ok(&show(&existing(id).await?)?))
}

pub async fn put(operator: &Settings, id: String, request: &mut Request) -> Result<Reply> {
    let body: Value = request.json().await?;
    let settings: TenantSettings = input::value(body.clone())?;
    settings.check(operator)?;
    let tenant = Tenant { id, settings: settings.to_stored(), created_at: request.clock.started_at };
    if tenants::add_tenant(tenant.clone()).await? {
        return Ok(Reply::ok(&show(&tenant)?));
    }
    change(operator, tenant.id, request, |shown| shown.clone_from(&body)).await
}

/// A JSON merge patch: objects merge, and `null` removes.
pub async fn patch(operator: &Settings, id: String, request: &mut Request) -> Result<Reply> {
    let patch: Value = request.json().await?;
    change(operator, id, request, |shown| json_patch::merge(shown, &patch)).await
}

async fn change(operator: &Settings, id: String, request: &Request, edit: impl Fn(&mut Value)) -> Result<Reply> {
    for _ in 0..CHANGE_TRIES {
        let tenant = existing(id.clone()).await?;
        let old = TenantSettings::from_stored(&tenant.settings)?;
        let mut shown = old.shown();
        edit(&mut shown);
        let mut new: TenantSettings = input::value(shown)?;
        new.check(operator)?;
        new.held_day = if new.time_zone == old.time_zone {
            old.held_day
        } else {
            day_to_hold(old.caller(id.clone(), None, operator, request.clock.started_at)?).await?
        };
        if tenants::swap_settings(id.clone(), tenant.settings, new.to_stored()).await? {
            return Ok(Reply::ok(&show(&Tenant { settings: new.to_stored(), ..tenant })?));
        }
    }
    Err(ApiError::new(409, "CONFLICT", "other requests kept changing this tenant: try again"))
}

/// A tenant that has used nothing this month has no allowance to gain, and moves to its new zone at once.
async fn day_to_hold(caller: Caller) -> Result<Option<HeldDay>> {
    let spend = reports::spent(caller.clone(), Scope::Tenant, Period::Month).await?;
    Ok(HeldDay::of(&caller.today).filter(|_| spend.settled != Amount::NONE || spend.unsettled != Amount::NONE))
}

pub async fn delete(id: String) -> Result<Reply> {
    if tenants::delete_tenant(id.clone()).await? { Ok(Reply::ok(&view::deleted(&id))) } else { Err(unknown(&id)) }
}

pub async fn existing(id: String) -> Result<Tenant> {
    tenants::get_tenant(id.clone()).await?.ok_or_else(|| unknown(&id))
}

pub fn unknown(id: &str) -> ApiError {
    ApiError::not_found(format!("there is no tenant `{id}`"))
}

fn show(tenant: &Tenant) -> Result<Value> {
    let identity = json!({"id": tenant.id, "created_at": view::time(tenant.created_at)});
    Ok(view::joined(identity, TenantSettings::from_stored(&tenant.settings)?.shown()))
}
