//! Finds a request's route, takes it past the guards, and calls its handler.

use std::sync::OnceLock;

use serde_json::json;
use whorl_types::Error;
use whorl_types::calls::Protocol;
use whorl_types::settings::Settings;

use crate::accounts::origin;
use crate::bindings::whorl::memory::collections;
use crate::bindings::whorl::moderation::screening;
use crate::bindings::whorl::store::health;
use crate::bindings::whorl::vault::config;
use crate::error::{ApiError, Result};
use crate::glance::Glance;
use crate::guards::auth::{self, Access};
use crate::guards::idempotency::{self, Turn};
use crate::guards::{admission, cors, data_key, guardrails, presets};
use crate::handlers::memory::{browse, query, store, upkeep};
use crate::handlers::{
    billing, evals, files, generate, guard, keys, maintenance, models, prompted, proxy, registry, runs, tenants,
    tokens, traces, usage,
};
use crate::reply::Reply;
use crate::request::Request;
use crate::routes::{self, AdminRoute, Found, Params, Route, TenantRoute};
use crate::trace::Trace;
use crate::visit::Visit;
use crate::{bulk, metrics};

pub async fn respond(request: &mut Request, visit: &mut Visit) -> Result<Reply> {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    let operator = whorl_guest::once(&SETTINGS, config::load()).await;
    let is_preflight = cors::is_preflight(request);
    let method = request.header("access-control-request-method").filter(|_| is_preflight).unwrap_or(&request.method);
    let found = routes::find(method, &request.path);
    let is_probe = matches!(found, Ok(Found { route: Route::Live | Route::Health | Route::Console, .. }));
    visit.operator = operator.as_ref().ok().copied().filter(|_| !is_probe);
    let Found { route, template, params } = found?;
    visit.route = template;
    match route {
        Route::Tenant(_) if is_preflight => cors::preflight(request).await,
        _ if is_preflight => Err(ApiError::forbidden("this route takes no requests from other origins")),
        Route::Live => Ok(Reply::ok(&json!({"status": "ok"}))),
        Route::Console => files::console(&request.path),
        Route::Description => Ok(files::description()),
        Route::Health => {
            // Only a guardrail's pattern can be wrong by now.
            let compiled = screening::validate(operator?.guardrails.clone()).await;
            compiled.map_err(|error| Error::Misconfigured(error.to_string()))?;
            health::check().await?;
            collections::check_data_key().await?;
            Ok(Reply::ok(&json!({"status": "ok"})))
        }
        Route::Admin(route) => {
            let operator = operator?;
            auth::admin(request, operator).await?;
            request.read_body(routes::USUAL_BODY_LIMIT).await?;
            as_admin(route, request, &params, operator).await
        }
        Route::Tenant(TenantRoute::Registry(route)) if auth::is_operator(request).await => {
            request.read_body(routes::USUAL_BODY_LIMIT).await?;
            registry::serve(route, None, request, &params).await
        }
        Route::Tenant(route) => {
            let access = admit(route, request, visit, operator?).await?;
            visit.holding(request.read_body(route.body_limit())).await?;
            bulk::check(&request.body, route.strings())?;
            serve_once(route, request, &params, visit, access).await
        }
    }
}

async fn admit(
    route: TenantRoute,
    request: &Request,
    visit: &mut Visit,
    operator: &'static Settings,
) -> Result<Access> {
    let access = auth::tenant(request, operator).await;
    let allows = async |origin: &str| match &access {
        Ok(access) => access.settings.allows(origin),
        Err(_) => origin::is_allowed_by_any(origin).await.unwrap_or(false),
    };
    visit.headers.extend(cors::headers(request, allows).await);
    let mut access = access?;
    visit.tenant = Some(access.caller.tenant.clone());
    access.check(request, route.permit())?;
    // The admin token passes, so that documents whose key is lost can be deleted.
    if access.key.is_some() {
        data_key::check().await?;
    }
    let admitted = admission::admit(&access, request).await?;
    visit.ticket = admitted.ticket;
    visit.headers.extend(admitted.headers);
    Ok(access)
}

async fn serve_once(
    route: TenantRoute,
    request: &mut Request,
    params: &Params,
    visit: &mut Visit,
    mut access: Access,
) -> Result<Reply> {
    presets::apply(route, &access, request)?;
    let glance = if route.has_common_fields() { Glance::at(&request.body)? } else { Glance::default() };
    access.name_user("user", glance.user())?;
    let route = match route {
        TenantRoute::Proxy(protocol @ (Protocol::Chat | Protocol::Responses | Protocol::Messages))
            if glance.asks_for_documents() || request.header(generate::grounded::HEADER).is_some() =>
        {
            TenantRoute::Grounded(protocol)
        }
        route => route,
    };
    let turn = visit.holding(idempotency::take_turn(&access.caller, request)).await?;
    let replay = match turn {
        Some(Turn::Replayed(reply)) => Some(reply),
        Some(Turn::Claimed(claim)) => {
            visit.claim = Some(claim);
            None
        }
        None => None,
    };
    // The body and the turn may each have taken minutes.
    access.renew().await?;
    if let Some(reply) = replay {
        return Ok(reply);
    }
    let mut trace = Trace::new(&access, visit.route, request, visit.sources.clone());
    if let Some(added) = glance.guardrails {
        guardrails::add(&mut access.caller, added).await?;
        request.edit_body(|fields| {
            fields.shift_remove("guardrails");
            Ok(())
        })?;
    }
    if let Some(reference) = glance.prompt {
        prompted::apply(route, &mut access.caller, reference, request).await?;
    }
    trace.caller.clone_from(&access.caller);
    visit.holding(as_tenant(route, request, params, access, trace)).await
}

async fn as_admin(route: AdminRoute, request: &Request, params: &Params, operator: &Settings) -> Result<Reply> {
    let tenant = || params.name("tenant");
    match route {
        AdminRoute::ListTenants => tenants::list(request).await,
        AdminRoute::GetTenant => tenants::get(&tenant()?).await,
        AdminRoute::PutTenant => tenants::put(operator, tenant()?, request).await,
        AdminRoute::PatchTenant => tenants::patch(operator, &tenant()?, request).await,
        AdminRoute::DeleteTenant => tenants::delete(tenant()?).await,
        AdminRoute::ListKeys => keys::list(tenant()?, request).await,
        AdminRoute::CreateKey => keys::create(tenant()?, request).await,
        AdminRoute::DeleteKey => keys::delete(tenant()?, params.text("id")?).await,
        AdminRoute::UsageEvents => billing::events(request).await,
        AdminRoute::UsageReport => billing::report(request).await,
        AdminRoute::ListReservations => billing::reservations(tenant()?, request).await,
        AdminRoute::ReleaseReservation => billing::release(tenant()?, params.text("id")?).await,
        AdminRoute::Maintenance => maintenance::run().await,
        AdminRoute::Metrics => metrics::show().await,
    }
}

async fn as_tenant(
    route: TenantRoute,
    request: &mut Request,
    params: &Params,
    access: Access,
    trace: Trace,
) -> Result<Reply> {
    let (namespace, id) = (|| params.name("namespace"), || params.text("id"));
    match route {
        TenantRoute::Usage => usage::get(access, request).await,
        TenantRoute::EraseUser => usage::erase_user(access.caller, id()?).await,
        TenantRoute::MintToken => tokens::mint(&access, request).await,
        TenantRoute::ListNamespaces => browse::namespaces(access.caller, request).await,
        TenantRoute::DeleteNamespace => browse::delete_namespace(access.caller, namespace()?).await,
        TenantRoute::ListDocuments => browse::list(access.caller, namespace()?, request).await,
        TenantRoute::GetDocument => browse::get(access.caller, namespace()?, id()?, request).await,
        TenantRoute::DeleteDocument => browse::delete(access.caller, namespace()?, id()?).await,
        TenantRoute::DeleteDocuments => browse::delete_many(access.caller, namespace()?, request).await,
        TenantRoute::StoreDocuments => store::store(access.caller, namespace()?, request, trace).await,
        TenantRoute::Reindex => upkeep::reindex(access.caller, namespace()?, trace).await,
        TenantRoute::Compact => upkeep::compact(access.caller, namespace()?, request, trace).await,
        TenantRoute::Query => query::search(access, namespace()?, request, trace).await,
        TenantRoute::Generate => generate::answer(access, request, trace).await,
        TenantRoute::Grounded(protocol) => generate::grounded::answer(access, protocol, request, trace).await,
        TenantRoute::Verify => generate::verify::verify(request, trace).await,
        TenantRoute::Guard => guard::guard(request, trace).await,
        TenantRoute::Proxy(Protocol::Moderations) => guard::moderations(access, request, trace).await,
        TenantRoute::BeginEval => evals::begin(access.caller, request).await,
        TenantRoute::AdvanceEval => evals::advance(id()?, trace).await,
        TenantRoute::GetEval => evals::show(access.caller, id()?).await,
        TenantRoute::DeleteEval => evals::delete(access.caller, id()?).await,
        TenantRoute::ListEvals => evals::history(access.caller, request).await,
        TenantRoute::RunAgent => runs::agent(request, trace).await,
        TenantRoute::RunWorkflow => runs::workflow(request, trace).await,
        TenantRoute::ResumeRun => runs::resume(id()?, request, trace).await,
        TenantRoute::GetRun => runs::show(access.caller, id()?).await,
        TenantRoute::DeleteRun => runs::delete(access.caller, id()?).await,
        TenantRoute::Registry(route) => registry::serve(route, Some(access.caller), request, params).await,
        TenantRoute::ListTraces => traces::list(&access, request).await,
        TenantRoute::GetTrace => traces::get(&access, &id()?).await,
        TenantRoute::ListModels => Ok(models::list(access.operator)),
        TenantRoute::GetModel => models::get(access.operator, &id()?),
        TenantRoute::Proxy(protocol) => proxy::call(access, protocol, request, trace).await,
    }
}
