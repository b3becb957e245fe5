//! Finds a request's route, checks its key, and calls its handler.

use std::sync::OnceLock;

use serde_json::json;
use whorl_guest::fields;
use whorl_types::common::Caller;
use whorl_types::settings::{Level, Settings};

use crate::bindings::whorl::store::health;
use crate::bindings::whorl::vault::{config, log};
use crate::error::Result;
use crate::handlers::{billing, documents, generate, keys, models, proxy, query, tenants, traces, usage};
use crate::reply::Reply;
use crate::request::Request;
use crate::routes::{self, AdminRoute, Found, Params, Route, TenantRoute};
use crate::{auth, envelope};

pub async fn respond(request: &mut Request) -> Reply {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    let settings = whorl_guest::once(&SETTINGS, config::load()).await;
    let verbose = settings.as_ref().is_ok_and(|settings| settings.log_level >= Level::Debug);
    let found = routes::find(&request.method, &request.path);
    let template = found.as_ref().map_or("unmatched", |found| found.template);
    let result = async {
        let Found { route, params, .. } = found?;
        match route {
            Route::Live => Ok(Reply::ok(&json!({"status": "ok"}))),
            Route::Health => {
                settings?;
                health::check().await?;
                Ok(Reply::ok(&json!({"status": "ok"})))
            }
            Route::Admin(route) => {
                let settings = settings?;
                auth::admin(request).await?;
                as_admin(route, request, &params, settings).await
            }
            Route::Tenant(route) => {
                let settings = settings?;
                let caller = auth::caller(request, settings).await?;
                as_tenant(route, template, request, &params, settings, caller).await
            }
        }
    };
    let result = result.await;

    // Only the operator can mend a 503.
    let outage = result.as_ref().err().filter(|error| error.status == 503).map(|error| error.message.clone());
    let reply = result.unwrap_or_else(|error| error.reply(&envelope::body(request, &error)));
    if verbose || outage.is_some() {
        let (level, message) = outage.map_or((Level::Debug, "request".into()), |message| (Level::Error, message));
        let details = fields![
            trace_id = request.trace_id,
            method = request.method,
            route = template,
            status = reply.status,
            duration_ms = request.clock.elapsed_ms(),
        ];
        log::write(level, message, details).await;
    }
    // The other two are where OpenAI's and Anthropic's SDKs look for a request's id.
    let ids = ["x-whorl-trace-id", "x-request-id", "request-id"];
    ids.iter().fold(reply, |reply, name| reply.header(name, &request.trace_id)).header("cache-control", "no-store")
}

async fn as_admin(route: AdminRoute, request: &mut Request, params: &Params, settings: &Settings) -> Result<Reply> {
    let tenant = || params.name("tenant");
    match route {
        AdminRoute::ListTenants => tenants::list(request).await,
        AdminRoute::GetTenant => tenants::get(tenant()?).await,
        AdminRoute::PutTenant => tenants::put(settings, tenant()?, request).await,
        AdminRoute::PatchTenant => tenants::patch(settings, tenant()?, request).await,
        AdminRoute::DeleteTenant => tenants::delete(tenant()?).await,
        AdminRoute::ListKeys => keys::list(tenant()?, request).await,
        AdminRoute::CreateKey => keys::create(tenant()?, request).await,
        AdminRoute::DeleteKey => keys::delete(tenant()?, params.text("id")?).await,
        AdminRoute::UsageEvents => billing::events(request).await,
        AdminRoute::UsageReport => billing::report(request).await,
        AdminRoute::ListReservations => billing::reservations(tenant()?, request).await,
        AdminRoute::ReleaseReservation => billing::release(tenant()?, params.text("id")?).await,
    }
}

async fn as_tenant(
    route: TenantRoute,
    template: &'static str,
    request: &mut Request,
    params: &Params,
    settings: &Settings,
    caller: Caller,
) -> Result<Reply> {
    let (namespace, id) = (|| params.name("namespace"), || params.text("id"));
    match route {
        TenantRoute::Usage => usage::get(caller, request).await,
        TenantRoute::EraseUser => usage::erase_user(caller, id()?).await,
        TenantRoute::StoreDocuments => documents::store(caller, namespace()?, request).await,
        TenantRoute::GetDocument => documents::get(caller, namespace()?, id()?, request).await,
        TenantRoute::DeleteDocument => documents::delete(caller, namespace()?, id()?).await,
        TenantRoute::Query => query::search(caller, namespace()?, request).await,
        TenantRoute::Generate => generate::answer(caller, request).await,
        TenantRoute::GetTrace => traces::get(caller, id()?).await,
        TenantRoute::ListModels => Ok(models::list(settings)),
        TenantRoute::GetModel => models::get(settings, &id()?),
        TenantRoute::Proxy(protocol) => proxy::call(caller, protocol, template, request).await,
    }
}
