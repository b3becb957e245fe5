//! The method and the path of each route.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use whorl_types::calls::Protocol;

use super::{AdminRoute, PublicRoute, RegistryRoute, Route, TenantRoute};
use crate::bindings::whorl::agents::registry::Kind;
use crate::error::{ApiError, Result};
use crate::input::Name;

type Methods = &'static [(&'static str, Route)];

const ROUTES: &[(&str, Methods)] = {
    use AdminRoute::*;
    use PublicRoute::*;
    use RegistryRoute::*;
    use Route::*;
    use TenantRoute::*;
    &[
        ("/livez", &[("GET", Public(Live))]),
        ("/healthz", &[("GET", Public(Health))]),
        ("/openapi.yaml", &[("GET", Public(Description))]),
        ("/console", &[("GET", Public(WebFile))]),
        ("/console/", &[("GET", Public(WebFile))]),
        ("/console/{*file}", &[("GET", Public(WebFile))]),
        ("/shared/{file}", &[("GET", Public(WebFile))]),
        ("/widget.js", &[("GET", Public(WebFile))]),
        ("/widget/{file}", &[("GET", Public(WebFile))]),
        ("/v1/admin/defaults", &[("GET", Admin(Defaults))]),
        ("/v1/admin/caps", &[("GET", Admin(Caps))]),
        ("/v1/admin/tenants", &[("GET", Admin(ListTenants))]),
        (
            "/v1/admin/tenants/{tenant}",
            &[
                ("GET", Admin(GetTenant)),
                ("PUT", Admin(PutTenant)),
                ("PATCH", Admin(PatchTenant)),
                ("DELETE", Admin(DeleteTenant)),
            ],
        ),
        (
            "/v1/admin/tenants/{tenant}/keys",
            &[("GET", Admin(ListKeys)), ("POST", Admin(CreateKey))],
        ),
        (
            "/v1/admin/tenants/{tenant}/keys/{id}",
            &[("DELETE", Admin(DeleteKey))],
        ),
        (
            "/v1/admin/tenants/{tenant}/reservations",
            &[("GET", Admin(ListReservations))],
        ),
        (
            "/v1/admin/tenants/{tenant}/reservations/{id}",
            &[("DELETE", Admin(ReleaseReservation))],
        ),
        ("/v1/admin/audit", &[("GET", Admin(Audit))]),
        ("/v1/admin/traces/{id}", &[("GET", Admin(FindTrace))]),
        ("/v1/admin/usage", &[("GET", Admin(UsageReport))]),
        ("/v1/admin/usage/events", &[("GET", Admin(UsageEvents))]),
        ("/v1/admin/maintenance", &[("POST", Admin(Maintenance))]),
        ("/metrics", &[("GET", Admin(Metrics))]),
        ("/v1/tokens", &[("POST", Tenant(MintToken))]),
        ("/v1/users/{id}", &[("DELETE", Tenant(EraseUser))]),
        ("/v1/usage", &[("GET", Tenant(Usage))]),
        ("/v1/memory", &[("GET", Tenant(ListNamespaces))]),
        (
            "/v1/memory/{namespace}",
            &[
                ("PUT", Tenant(PutNamespace)),
                ("DELETE", Tenant(DeleteNamespace)),
            ],
        ),
        (
            "/v1/memory/{namespace}/delete",
            &[("POST", Tenant(DeleteDocuments))],
        ),
        (
            "/v1/memory/{namespace}/reindex",
            &[("POST", Tenant(Reindex))],
        ),
        (
            "/v1/memory/{namespace}/compact",
            &[("POST", Tenant(Compact))],
        ),
        (
            "/v1/memory/{namespace}/documents",
            &[
                ("GET", Tenant(ListDocuments)),
                ("POST", Tenant(StoreDocuments)),
            ],
        ),
        (
            "/v1/memory/{namespace}/documents/{id}",
            &[
                ("GET", Tenant(GetDocument)),
                ("PATCH", Tenant(PatchDocument)),
                ("DELETE", Tenant(DeleteDocument)),
            ],
        ),
        (
            "/v1/memory/{namespace}/files/{id}",
            &[("PUT", Tenant(PutFile))],
        ),
        ("/v1/memory/{namespace}/query", &[("POST", Tenant(Query))]),
        (
            "/v1/memory/{namespace}/documents/{id}/versions",
            &[("GET", Tenant(ListDocumentVersions))],
        ),
        (
            "/v1/memory/{namespace}/documents/{id}/restore",
            &[("POST", Tenant(RestoreDocument))],
        ),
        (
            "/v1/memory/{namespace}/remember",
            &[("POST", Tenant(Remember))],
        ),
        ("/v1/generate", &[("POST", Tenant(Generate))]),
        ("/v1/conversations", &[("GET", Tenant(ListConversations))]),
        (
            "/v1/conversations/{id}",
            &[
                ("GET", Tenant(GetConversation)),
                ("DELETE", Tenant(DeleteConversation)),
            ],
        ),
        ("/v1/feedback", &[("POST", Tenant(Feedback))]),
        ("/v1/gaps", &[("GET", Tenant(ListGaps))]),
        ("/v1/gaps/{id}", &[("GET", Tenant(GetGap))]),
        ("/mcp", &[("POST", Tenant(Mcp))]),
        ("/v1/verify", &[("POST", Tenant(Verify))]),
        ("/v1/guard", &[("POST", Tenant(Guard))]),
        (
            "/v1/moderations",
            &[("POST", Tenant(Proxy(Protocol::Moderations)))],
        ),
        (
            "/v1/prompts",
            &[("GET", Tenant(Registry(List(Kind::Prompt))))],
        ),
        (
            "/v1/prompts/{name}",
            &[
                ("GET", Tenant(Registry(Get(Kind::Prompt)))),
                ("DELETE", Tenant(Registry(Delete(Kind::Prompt)))),
            ],
        ),
        (
            "/v1/prompts/{name}/versions",
            &[
                ("GET", Tenant(Registry(ListVersions))),
                ("POST", Tenant(Registry(Save(Kind::Prompt)))),
            ],
        ),
        (
            "/v1/prompts/{name}/versions/{version}",
            &[
                ("GET", Tenant(Registry(GetVersion))),
                ("PUT", Tenant(Registry(PutVersion))),
            ],
        ),
        (
            "/v1/prompts/{name}/labels/{label}",
            &[
                ("PUT", Tenant(Registry(SetLabel))),
                ("DELETE", Tenant(Registry(DeleteLabel))),
            ],
        ),
        (
            "/v1/prompts/{name}/labels/{label}/rollback",
            &[("POST", Tenant(Registry(RollBack)))],
        ),
        (
            "/v1/prompts/{name}/render",
            &[("POST", Tenant(Registry(Render)))],
        ),
        (
            "/v1/agents",
            &[("GET", Tenant(Registry(List(Kind::Agent))))],
        ),
        ("/v1/agents/run", &[("POST", Tenant(RunAgent))]),
        (
            "/v1/agents/{name}",
            &[
                ("GET", Tenant(Registry(Get(Kind::Agent)))),
                ("PUT", Tenant(Registry(Save(Kind::Agent)))),
                ("DELETE", Tenant(Registry(Delete(Kind::Agent)))),
            ],
        ),
        (
            "/v1/workflows",
            &[("GET", Tenant(Registry(List(Kind::Workflow))))],
        ),
        ("/v1/workflows/run", &[("POST", Tenant(RunWorkflow))]),
        (
            "/v1/workflows/{name}",
            &[
                ("GET", Tenant(Registry(Get(Kind::Workflow)))),
                ("PUT", Tenant(Registry(Save(Kind::Workflow)))),
                ("DELETE", Tenant(Registry(Delete(Kind::Workflow)))),
            ],
        ),
        (
            "/v1/runs/{id}",
            &[("GET", Tenant(GetRun)), ("DELETE", Tenant(DeleteRun))],
        ),
        ("/v1/runs/{id}/resume", &[("POST", Tenant(ResumeRun))]),
        (
            "/v1/evals",
            &[("GET", Tenant(ListEvals)), ("POST", Tenant(BeginEval))],
        ),
        (
            "/v1/evals/{id}",
            &[("GET", Tenant(GetEval)), ("DELETE", Tenant(DeleteEval))],
        ),
        ("/v1/evals/{id}/advance", &[("POST", Tenant(AdvanceEval))]),
        ("/v1/evals/{id}/order", &[("GET", Tenant(GetEvalOrder))]),
        ("/v1/suites", &[("GET", Tenant(ListSuites))]),
        ("/v1/traces", &[("GET", Tenant(ListTraces))]),
        ("/v1/traces/{id}", &[("GET", Tenant(GetTrace))]),
        ("/v1/models", &[("GET", Tenant(ListModels))]),
        ("/v1/models/{id}", &[("GET", Tenant(GetModel))]),
        (
            "/v1/chat/completions",
            &[("POST", Tenant(Proxy(Protocol::Chat)))],
        ),
        (
            "/v1/responses",
            &[("POST", Tenant(Proxy(Protocol::Responses)))],
        ),
        (
            "/v1/responses/{id}",
            &[
                ("GET", Tenant(GetResponse)),
                ("DELETE", Tenant(DeleteResponse)),
            ],
        ),
        (
            "/v1/embeddings",
            &[("POST", Tenant(Proxy(Protocol::Embeddings)))],
        ),
        ("/v1/rerank", &[("POST", Tenant(Proxy(Protocol::Rerank)))]),
        // Where the current client of Cohere's SDK sends it.
        ("/v2/rerank", &[("POST", Tenant(Proxy(Protocol::Rerank)))]),
        (
            "/v1/messages",
            &[("POST", Tenant(Proxy(Protocol::Messages)))],
        ),
        (
            "/v1/messages/count_tokens",
            &[("POST", Tenant(Proxy(Protocol::CountTokens)))],
        ),
    ]
};

pub struct Found {
    pub route: Route,
    /// The path with its placeholders.
    pub template: &'static str,
    pub params: Params,
}

pub fn find(method: &str, path: &str) -> Result<Found> {
    static ROUTER: LazyLock<matchit::Router<(&str, Methods)>> = LazyLock::new(|| {
        let mut router = matchit::Router::new();
        for &(template, methods) in ROUTES {
            // A conflict would leave a route out, which this module's test notices.
            // A file's id is a path, whose slashes need no encoding.
            let pattern = template.replace("/files/{id}", "/files/{*id}");
            _ = router.insert(pattern, (template, methods));
        }
        router
    });
    let matched = ROUTER
        .at(path)
        .map_err(|_| ApiError::not_found("there is no such route"))?;
    let &(template, methods) = matched.value;
    let method = if method == "HEAD" { "GET" } else { method };
    let &(_, route) = methods
        .iter()
        .find(|(allowed, _)| *allowed == method)
        .ok_or_else(|| {
            let allowed = methods
                .iter()
                .map(|(allowed, _)| *allowed)
                .collect::<Vec<_>>()
                .join(", ");
            ApiError::new(
                405,
                "METHOD_NOT_ALLOWED",
                format!("{template} takes {allowed}"),
            )
            .header("allow", allowed)
        })?;
    let params = matched
        .params
        .iter()
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
    Ok(Found {
        route,
        template,
        params: Params(params.collect()),
    })
}

/// The values of a path's placeholders.
pub struct Params(Vec<(String, String)>);

impl Params {
    pub fn text(&self, name: &str) -> Result<String> {
        let encoded = self
            .0
            .iter()
            .find(|(found, _)| found == name)
            .map_or("", |(_, value)| value);
        let decoded = percent_decode_str(encoded).decode_utf8();
        decoded.map(Into::into).map_err(|_| {
            ApiError::invalid(format!(
                "the {name} in the path is not percent-encoded UTF-8"
            ))
        })
    }

    pub fn name(&self, name: &str) -> Result<String> {
        Ok(Name::parse(
            &format!("the {name} in the path"),
            &self.text(name)?,
        )?)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::Value;

    use super::*;

    #[test]
    fn the_api_description_holds_exactly_the_routes_with_their_access() {
        let description: Value =
            serde_norway::from_str(include_str!("../../../../docs/openapi.yaml")).unwrap();
        let mut described = BTreeSet::new();
        for (path, item) in description["paths"].as_object().unwrap() {
            for (method, operation) in item
                .as_object()
                .unwrap()
                .iter()
                .filter(|(key, _)| *key != "parameters")
            {
                let schemes = operation
                    .get("security")
                    .unwrap_or(&description["security"]);
                let scheme = schemes[0]
                    .as_object()
                    .and_then(|scheme| scheme.keys().next());
                described.insert((
                    path.as_str(),
                    method.to_uppercase(),
                    scheme.map(String::as_str),
                ));
            }
        }
        let mut served = BTreeSet::new();
        for (path, methods) in ROUTES {
            for (method, _) in *methods {
                let found = find(method, &path.replace(['{', '}'], "")).unwrap();
                let scheme = match found.route {
                    Route::Public(PublicRoute::WebFile) => continue,
                    Route::Public(_) => None,
                    Route::Admin(_) => Some("adminToken"),
                    Route::Tenant(_) => Some("tenantKey"),
                };
                served.insert((found.template, (*method).to_owned(), scheme));
            }
        }
        assert_eq!(described, served);
    }
}
