//! `/v1/admin/tenants`.

use serde_json::{Value, json};
use whorl_types::accounts::Tenant;
use whorl_types::settings::Settings;

use crate::bindings::whorl::store::tenants;
use crate::error::{ApiError, Result};
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::tenant_settings::TenantSettings;
use crate::{input, view};

/// How often a patch is applied again because another one came between its read and its write.
const PATCH_TRIES: usize = 16;

pub async fn list(request: &Request) -> Result<Reply> {
    let paging = Paging::of(request)?;
    let found = tenants::list_tenants(paging.page()).await?;
    Ok(paging.reply(found.iter().map(show).collect::<Result<_>>()?))
}

pub async fn get(id: String) -> Result<Reply> {
    Ok(Reply::ok(&show(&existing(id).await?)?))
}

pub async fn put(operator: &Settings, id: String, request: &mut Request) -> Result<Reply> {
    let settings: TenantSettings = request.json().await?;
    let tenant = tenants::put_tenant(id, settings.checked(operator)?, request.clock.started_at).await?;
    Ok(Reply::ok(&show(&tenant)?))
}

/// A JSON merge patch: objects merge, and `null` removes.
pub async fn patch(operator: &Settings, id: String, request: &mut Request) -> Result<Reply> {
    let patch: Value = request.json().await?;
    for _ in 0..PATCH_TRIES {
        let tenant = existing(id.clone()).await?;
        let mut merged = TenantSettings::from_stored(&tenant.settings)?.to_json();
        json_patch::merge(&mut merged, &patch);
        let settings = input::value::<TenantSettings>(merged)?.checked(operator)?;
        if tenants::swap_settings(id.clone(), tenant.settings, settings.clone()).await? {
            return Ok(Reply::ok(&show(&Tenant { settings, ..tenant })?));
        }
    }
    Err(ApiError::new(409, "CONFLICT", "other requests kept changing this tenant: try again"))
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
    Ok(view::joined(identity, TenantSettings::from_stored(&tenant.settings)?.to_json()))
}
