//! The handler of each route.

use whorl_types::Error;
use whorl_types::calls::Protocol;
use whorl_types::settings::Settings;

use crate::audit::{self, Changes};
use crate::error::Result;
use crate::guards::auth::Access;
use crate::handlers::memory::{
    amend, browse, delete, file, history, query, remember, store, upkeep,
};
use crate::handlers::{
    billing, caps, conversations, defaults, evals, feedback, files, gaps, generate, guard, health,
    keys, maintenance, metrics, models, proxy, registry, responses, runs, tenants, tokens, traces,
    usage,
};
use crate::reply::Reply;
use crate::request::Request;
use crate::routes::{AdminRoute, Params, PublicRoute, TenantRoute};
use crate::trace::Trace;

pub async fn public(
    route: PublicRoute,
    request: &Request,
    operator: Result<&Settings, Error>,
) -> Result<Reply> {
    match route {
        PublicRoute::Live => Ok(health::live()),
        PublicRoute::Health => health::ready(operator?).await,
        PublicRoute::WebFile => files::web(request),
        PublicRoute::Description => Ok(files::description()),
    }
}

pub async fn as_admin(
    route: AdminRoute,
    request: &Request,
    params: &Params,
    operator: &Settings,
    changes: &Changes,
) -> Result<Reply> {
    let tenant = || params.name("tenant");
    match route {
        AdminRoute::Defaults => Ok(defaults::show(operator)),
        AdminRoute::Caps => caps::list(operator, request).await,
        AdminRoute::ListTenants => tenants::list(request).await,
        AdminRoute::GetTenant => tenants::get(&tenant()?).await,
        AdminRoute::PutTenant => tenants::put(operator, tenant()?, request, changes).await,
        AdminRoute::PatchTenant => tenants::patch(operator, &tenant()?, request, changes).await,
        AdminRoute::DeleteTenant => tenants::delete(tenant()?).await,
        AdminRoute::ListKeys => keys::list(tenant()?, request).await,
        AdminRoute::CreateKey => keys::create(tenant()?, request, operator, changes).await,
        AdminRoute::DeleteKey => keys::delete(tenant()?, params.text("id")?, changes).await,
        AdminRoute::UsageEvents => billing::events(request).await,
        AdminRoute::UsageReport => billing::report(request).await,
        AdminRoute::ListReservations => billing::reservations(tenant()?, request).await,
        AdminRoute::ReleaseReservation => {
            billing::release(tenant()?, params.text("id")?, changes).await
        }
        AdminRoute::Audit => audit::list(request).await,
        AdminRoute::FindTrace => traces::find(params.text("id")?).await,
        AdminRoute::Maintenance => maintenance::run().await,
        AdminRoute::Metrics => metrics::show().await,
    }
}

pub async fn as_tenant(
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
        TenantRoute::PutNamespace => {
            browse::put_namespace(access.caller, namespace()?, request).await
        }
        TenantRoute::DeleteNamespace => delete::namespace(access.caller, namespace()?).await,
        TenantRoute::ListDocuments => browse::list(access.caller, namespace()?, request).await,
        TenantRoute::GetDocument => browse::get(access.caller, namespace()?, id()?, request).await,
        TenantRoute::DeleteDocument => delete::one(access.caller, namespace()?, id()?).await,
        TenantRoute::DeleteDocuments => delete::many(access.caller, namespace()?, request).await,
        TenantRoute::StoreDocuments => {
            store::store(access.caller, namespace()?, request, trace).await
        }
        TenantRoute::PutFile => file::put(access.caller, namespace()?, id()?, request, trace).await,
        TenantRoute::PatchDocument => {
            amend::patch(access.caller, namespace()?, id()?, request, trace).await
        }
        TenantRoute::Reindex => upkeep::reindex(access.caller, namespace()?, trace).await,
        TenantRoute::Compact => upkeep::compact(access.caller, namespace()?, request, trace).await,
        TenantRoute::Query => query::search(access, namespace()?, request, trace).await,
        TenantRoute::ListDocumentVersions => {
            history::list(access.caller, namespace()?, id()?, request).await
        }
        TenantRoute::RestoreDocument => history::restore(namespace()?, id()?, request, trace).await,
        TenantRoute::Remember => remember::remember(namespace()?, request, trace).await,
        TenantRoute::Generate => generate::answer(access, request, trace).await,
        TenantRoute::ListConversations => conversations::list(access, request).await,
        TenantRoute::GetConversation => conversations::get(access, id()?, request).await,
        TenantRoute::DeleteConversation => conversations::delete(access, id()?, request).await,
        TenantRoute::Feedback => feedback::give(access, request).await,
        TenantRoute::ListGaps => gaps::list(&access, request).await,
        TenantRoute::GetGap => gaps::get(&access, id()?).await,
        // The pipeline takes the call out of its envelope first.
        TenantRoute::Mcp | TenantRoute::SearchTool => {
            query::search_for_model(access, request, trace).await
        }
        TenantRoute::Grounded(protocol) => {
            generate::grounded::answer(access, protocol, request, trace).await
        }
        TenantRoute::Verify => generate::verify::verify(request, trace).await,
        TenantRoute::Guard => guard::guard(request, trace).await,
        TenantRoute::Proxy(Protocol::Moderations) => {
            guard::moderations(access, request, trace).await
        }
        TenantRoute::BeginEval => evals::begin(access.caller, request).await,
        TenantRoute::AdvanceEval => evals::advance(id()?, trace).await,
        TenantRoute::GetEval => evals::show(access.caller, id()?).await,
        TenantRoute::DeleteEval => evals::delete(access.caller, id()?).await,
        TenantRoute::ListEvals => evals::history(access.caller, request).await,
        TenantRoute::GetEvalOrder => evals::order(access.caller, id()?).await,
        TenantRoute::ListSuites => evals::suites(access.caller, request).await,
        TenantRoute::RunAgent => runs::agent(request, trace).await,
        TenantRoute::RunWorkflow => runs::workflow(request, trace).await,
        TenantRoute::ResumeRun => runs::resume(id()?, request, trace).await,
        TenantRoute::GetRun => runs::show(access.caller, id()?).await,
        TenantRoute::DeleteRun => runs::delete(access.caller, id()?).await,
        TenantRoute::Registry(route) => {
            registry::serve(route, Some(access.caller), request, params).await
        }
        TenantRoute::ListTraces => traces::list(&access, request).await,
        TenantRoute::GetTrace => traces::get(&access, &id()?).await,
        TenantRoute::ListModels => Ok(models::list(&access)),
        TenantRoute::GetModel => models::get(&access, &id()?),
        TenantRoute::GetResponse => responses::get(access, id()?, request).await,
        TenantRoute::DeleteResponse => responses::delete(access, id()?).await,
        TenantRoute::Proxy(protocol) => proxy::call(access, protocol, request, trace).await,
    }
}
