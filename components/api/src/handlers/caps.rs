//! `GET /v1/admin/caps`: how near each tenant is to its caps.

use serde_json::{Value, json};
use whorl_tenancy::{Applicant, Tenant};
use whorl_types::common::{Caller, Instant, Scope};
use whorl_types::settings::Settings;

use super::usage;
use crate::bindings::whorl::store::traces;
use crate::directory::DIRECTORY;
use crate::error::Result;
use crate::page::Paging;
use crate::reply::Reply;
use crate::request::Request;
use crate::view;

pub async fn list(operator: &Settings, request: &Request) -> Result<Reply> {
    let paging = Paging::of(request)?;
    let mut shown = Vec::new();
    for tenant in DIRECTORY.list(paging.range()).await? {
        shown.push(show(&tenant, operator, request.clock.started_at).await?);
    }
    Ok(paging.reply(shown))
}

async fn show(tenant: &Tenant, operator: &Settings, now: Instant) -> Result<Value> {
    let caller = Caller {
        quotas: tenant.settings.quotas(None, operator),
        ..tenant.caller(Applicant::ADMIN, operator, now)?
    };
    let refusals = traces::refusals(tenant.id.clone()).await?;
    let refusals = refusals
        .iter()
        .filter_map(|it| serde_json::from_slice::<Value>(it).ok());
    let own = json!({
        "id": tenant.id,
        "disabled": tenant.settings.disabled,
        "refusals": Value::from_iter(refusals),
    });
    Ok(view::joined(
        own,
        usage::periods(&caller, Scope::Tenant).await?,
    ))
}
