//! A request for each route that is right for the tenant who owns what it names.

use serde_json::{Value, json};

use super::tenant::{self, NAME, Tenant};
use crate::support::question;

/// How a request finds what it works on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// The route is the admin's.
    Admin,
    /// By an id that the app has chosen.
    ById,
    /// By a name, which another tenant may have too.
    ByName,
    /// It lists or makes the caller's own things, and so works for any tenant.
    Own,
}

pub struct Probe {
    pub reach: Reach,
    pub body: Option<Value>,
}

/// `route` is a method and a template.
pub fn probe(route: &str, owner: &Tenant) -> Probe {
    use Reach::*;
    let messages = json!([{"role": "user", "content": "Hi"}]);
    let (reach, body) = match route {
        "GET /metrics"
        | "GET /v1/admin/audit"
        | "GET /v1/admin/caps"
        | "GET /v1/admin/defaults"
        | "GET /v1/admin/traces/{id}"
        | "GET /v1/admin/usage"
        | "GET /v1/admin/usage/events"
        | "POST /v1/admin/maintenance"
        | "GET /v1/admin/tenants"
        | "GET /v1/admin/tenants/{tenant}"
        | "DELETE /v1/admin/tenants/{tenant}"
        | "GET /v1/admin/tenants/{tenant}/keys"
        | "DELETE /v1/admin/tenants/{tenant}/keys/{id}"
        | "GET /v1/admin/tenants/{tenant}/reservations"
        | "DELETE /v1/admin/tenants/{tenant}/reservations/{id}" => (Admin, Value::Null),
        "PUT /v1/admin/tenants/{tenant}" | "PATCH /v1/admin/tenants/{tenant}" => {
            (Admin, json!({"disabled": true}))
        }
        "POST /v1/admin/tenants/{tenant}/keys" => (Admin, json!({"name": "second"})),

        "GET /v1/usage" | "GET /v1/traces" | "DELETE /v1/users/{id}" => (Own, Value::Null),
        "GET /v1/traces/{id}" => (ById, Value::Null),
        "POST /v1/tokens" => (Own, json!({"user": "ann", "namespaces": ["help"]})),

        "GET /v1/memory" => (Own, Value::Null),
        "POST /v1/memory/{namespace}/documents" => (
            Own,
            json!({"documents": [{"id": NAME, "text": "Replaced."}]}),
        ),
        "DELETE /v1/memory/{namespace}"
        | "GET /v1/memory/{namespace}/documents"
        | "GET /v1/memory/{namespace}/documents/{id}"
        | "DELETE /v1/memory/{namespace}/documents/{id}"
        | "POST /v1/memory/{namespace}/reindex"
        | "POST /v1/memory/{namespace}/compact" => (ByName, Value::Null),
        "PUT /v1/memory/{namespace}" => (Own, json!({})),
        "PUT /v1/memory/{namespace}/files/{id}" => (Own, json!({"id": "row", "text": "A row."})),
        "PATCH /v1/memory/{namespace}/documents/{id}" => (ByName, json!({"title": "Changed"})),
        "POST /v1/memory/{namespace}/delete" => (ByName, json!({"ids": [NAME]})),
        "POST /v1/memory/{namespace}/query" => {
            (ByName, json!({"query": "refunds", "expand_parents": true}))
        }
        "POST /v1/generate" => (ByName, question(json!({}))),
        "GET /v1/memory/{namespace}/documents/{id}/versions"
        | "GET /v1/conversations/{id}"
        | "DELETE /v1/conversations/{id}" => (ByName, Value::Null),
        "POST /v1/memory/{namespace}/documents/{id}/restore" => (ByName, json!({"version": 1})),
        "POST /v1/memory/{namespace}/remember" => {
            (Own, json!({"user": "ann", "facts": ["Ann has a dog"]}))
        }
        "GET /v1/conversations" | "GET /v1/gaps" => (Own, Value::Null),
        "GET /v1/gaps/{id}" => (ById, Value::Null),
        "POST /v1/feedback" => (ById, json!({"trace_id": owner.trace_id, "rating": "down"})),
        "POST /mcp" => {
            let params = json!({"name": "search", "arguments": {"query": "refunds"}});
            (
                Own,
                json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}),
            )
        }
        "POST /v1/verify" => (
            Own,
            json!({"answer": "It takes 30 days.", "evidence": "It takes 30 days."}),
        ),
        "POST /v1/guard" => (Own, json!({"text": "Hi", "guardrails": [{"kind": "pii"}]})),

        "GET /v1/prompts" | "GET /v1/agents" | "GET /v1/workflows" => (Own, Value::Null),
        "POST /v1/prompts/{name}/versions" => (Own, json!({"template": "Replaced."})),
        "PUT /v1/prompts/{name}/versions/{version}" => (Own, json!({"template": "Replaced."})),
        "PUT /v1/prompts/{name}/labels/{label}" => (ByName, json!({"version": 1})),
        "GET /v1/prompts/{name}"
        | "DELETE /v1/prompts/{name}"
        | "GET /v1/prompts/{name}/versions"
        | "GET /v1/prompts/{name}/versions/{version}"
        | "DELETE /v1/prompts/{name}/labels/{label}"
        | "POST /v1/prompts/{name}/labels/{label}/rollback"
        | "POST /v1/prompts/{name}/render"
        | "GET /v1/agents/{name}"
        | "DELETE /v1/agents/{name}"
        | "GET /v1/workflows/{name}"
        | "DELETE /v1/workflows/{name}" => (ByName, Value::Null),
        "PUT /v1/agents/{name}" => (Own, json!({"instructions": "Replaced."})),
        "PUT /v1/workflows/{name}" => (Own, tenant::workflow("replaced")),
        "POST /v1/agents/run" => (ByName, json!({"agent": NAME, "input": "Hi"})),
        "POST /v1/workflows/run" => (ByName, json!({"workflow": NAME})),
        "GET /v1/runs/{id}" | "DELETE /v1/runs/{id}" => (ById, Value::Null),
        "POST /v1/runs/{id}/resume" => {
            let result = |call: &Value| json!({"id": call["id"], "output": "sunny"});
            (
                ById,
                json!({"results": Value::from_iter(owner.tool_calls.as_array().unwrap().iter().map(result))}),
            )
        }

        "GET /v1/evals" | "GET /v1/suites" => (Own, Value::Null),
        "POST /v1/evals" => (Own, tenant::suite("second")),
        "GET /v1/evals/{id}"
        | "GET /v1/evals/{id}/order"
        | "DELETE /v1/evals/{id}"
        | "POST /v1/evals/{id}/advance" => (ById, Value::Null),

        "GET /v1/models" | "GET /v1/models/{id}" => (Own, Value::Null),
        "POST /v1/chat/completions" => (Own, tenant::chat()),
        "POST /v1/responses" => (ByName, json!({"input": "Hi", "prompt": NAME})),
        "GET /v1/responses/{id}" | "DELETE /v1/responses/{id}" => (ById, Value::Null),
        "POST /v1/rerank" | "POST /v2/rerank" => (
            Own,
            json!({"model": "chat", "query": "Hi", "documents": ["Hello"]}),
        ),
        "POST /v1/messages" => (
            ByName,
            json!({"messages": messages, "max_tokens": 50, "namespace": "help"}),
        ),
        "POST /v1/messages/count_tokens" => {
            (Own, json!({"model": "messages", "messages": messages}))
        }
        "POST /v1/embeddings" => (Own, json!({"model": "embed", "input": "Hi"})),
        "POST /v1/moderations" => (Own, json!({"input": "Hi", "guardrails": [{"kind": "pii"}]})),

        _ => panic!("{route} has no probe"),
    };
    Probe {
        reach,
        body: Some(body).filter(|body| !body.is_null()),
    }
}
