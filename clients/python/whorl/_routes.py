"""A method for each route. Generated from docs/openapi.yaml by `python -m clients.generator`."""

from collections.abc import Iterator
from typing import Any, Literal, Unpack, cast

from . import types
from ._transport import Call, Group, Transport, segment


class Agents(Group):
    def list(self, **params: Unpack[types.AgentsListParams]) -> types.Page[types.StoredAgent]:
        """List agents"""
        return cast(types.Page[types.StoredAgent], self._transport.json(Call("GET", "/v1/agents", params)))

    def list_all(self, **params: Unpack[types.AgentsListParams]) -> Iterator[types.StoredAgent]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", "/v1/agents", params))

    def run(self, **params: Unpack[types.AgentsRunParams]) -> types.Run:
        """Run an agent"""
        return cast(types.Run, self._transport.json(Call("POST", "/v1/agents/run", params)))

    def run_stream(
        self, **params: Unpack[types.AgentsRunParams]
    ) -> Iterator[
        tuple[Literal["text"], types.RunPiece]
        | tuple[Literal["reasoning"], types.RunPiece]
        | tuple[Literal["tool_arguments"], types.RunPiece]
        | tuple[Literal["tool_call"], types.ToolCall]
        | tuple[Literal["tool_result"], types.ToolCall]
        | tuple[Literal["retry"], types.RetryEvent]
        | tuple[Literal["step_started"], types.WorkflowEvent]
        | tuple[Literal["step_finished"], types.WorkflowEvent]
        | tuple[Literal["done"], types.Run]
    ]:
        """The name and the data of each event"""
        return self._transport.events(Call("POST", "/v1/agents/run", params))

    def get(self, name: str, /) -> types.StoredAgent:
        """Read an agent"""
        return cast(types.StoredAgent, self._transport.json(Call("GET", f"/v1/agents/{segment(name)}")))

    def put(self, name: str, /, **params: Unpack[types.AgentsPutParams]) -> types.StoredAgent:
        """Store an agent, as JSON or YAML"""
        return cast(types.StoredAgent, self._transport.json(Call("PUT", f"/v1/agents/{segment(name)}", params)))

    def delete(self, name: str, /) -> types.Deleted:
        """Delete an agent"""
        return cast(types.Deleted, self._transport.json(Call("DELETE", f"/v1/agents/{segment(name)}")))


class Answers(Group):
    def create(self, **params: Unpack[types.AnswersCreateParams]) -> types.Answer:
        """Answer a question from the tenant's documents"""
        return cast(types.Answer, self._transport.json(Call("POST", "/v1/generate", params)))

    def create_stream(
        self, **params: Unpack[types.AnswersCreateParams]
    ) -> Iterator[
        tuple[Literal["evidence"], types.EvidenceEvent]
        | tuple[Literal["chunk"], types.ChunkEvent]
        | tuple[Literal["verification"], types.Verification]
        | tuple[Literal["done"], types.AnswerSummary]
    ]:
        """The name and the data of each event"""
        return self._transport.events(Call("POST", "/v1/generate", params))

    def verify(self, **params: Unpack[types.AnswersVerifyParams]) -> types.AnswersVerifyReply:
        """Check claims, or all that an answer makes, against any evidence"""
        return cast(types.AnswersVerifyReply, self._transport.json(Call("POST", "/v1/verify", params)))


class Audit(Group):
    def list(self, **params: Unpack[types.AuditListParams]) -> types.Page[types.AuditEntry]:
        """List what the admin token has changed, the newest first"""
        return cast(types.Page[types.AuditEntry], self._transport.json(Call("GET", "/v1/admin/audit", params)))

    def list_all(self, **params: Unpack[types.AuditListParams]) -> Iterator[types.AuditEntry]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", "/v1/admin/audit", params))


class Billing(Group):
    def caps(self, **params: Unpack[types.BillingCapsParams]) -> types.Page[types.TenantCaps]:
        """List tenants by id, each with its spending beside its caps"""
        return cast(types.Page[types.TenantCaps], self._transport.json(Call("GET", "/v1/admin/caps", params)))

    def caps_all(self, **params: Unpack[types.BillingCapsParams]) -> Iterator[types.TenantCaps]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", "/v1/admin/caps", params))

    def events(self, **params: Unpack[types.BillingEventsParams]) -> types.Page[types.UsageEvent]:
        """List usage rows, one for each provider call, in the order of writing"""
        return cast(types.Page[types.UsageEvent], self._transport.json(Call("GET", "/v1/admin/usage/events", params)))

    def events_all(self, **params: Unpack[types.BillingEventsParams]) -> Iterator[types.UsageEvent]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", "/v1/admin/usage/events", params))

    def report(self, **params: Unpack[types.BillingReportParams]) -> types.BillingReportReply:
        """Sum usage by tenant and further dimensions"""
        return cast(types.BillingReportReply, self._transport.json(Call("GET", "/v1/admin/usage", params)))

    def report_csv(self, **params: Unpack[types.BillingReportParams]) -> str:
        """The same as CSV"""
        return self._transport.csv(Call("GET", "/v1/admin/usage", params))

    def usage(self, **params: Unpack[types.BillingUsageParams]) -> types.BillingUsageReply:
        """What has been spent today and this month"""
        return cast(types.BillingUsageReply, self._transport.json(Call("GET", "/v1/usage", params)))


class Conversations(Group):
    def list(self, **params: Unpack[types.ConversationsListParams]) -> types.Page[types.Conversation]:
        """List the conversations of an end user, or else of the tenant alone, the latest first"""
        return cast(types.Page[types.Conversation], self._transport.json(Call("GET", "/v1/conversations", params)))

    def list_all(self, **params: Unpack[types.ConversationsListParams]) -> Iterator[types.Conversation]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", "/v1/conversations", params))

    def get(self, id: str, /, **params: Unpack[types.ConversationsGetParams]) -> types.ConversationsGetReply:
        """Read the turns of a conversation, the oldest first"""
        return cast(
            types.ConversationsGetReply, self._transport.json(Call("GET", f"/v1/conversations/{segment(id)}", params))
        )

    def delete(self, id: str, /, **params: Unpack[types.ConversationsDeleteParams]) -> types.Deleted:
        """Erase a conversation"""
        return cast(
            types.Deleted,
            self._transport.json(Call("DELETE", f"/v1/conversations/{segment(id)}", params, query=("user",))),
        )


class Documents(Group):
    def delete_many(
        self, namespace: str, /, **params: Unpack[types.DocumentsDeleteManyParams]
    ) -> types.DocumentsDeleteManyReply:
        """Delete documents by id, by filter or by source. One of those is needed, and a document must meet all."""
        return cast(
            types.DocumentsDeleteManyReply,
            self._transport.json(Call("POST", f"/v1/memory/{segment(namespace)}/delete", params)),
        )

    def list(self, namespace: str, /, **params: Unpack[types.DocumentsListParams]) -> types.Page[types.StoredDocument]:
        """List the latest versions by id"""
        return cast(
            types.Page[types.StoredDocument],
            self._transport.json(Call("GET", f"/v1/memory/{segment(namespace)}/documents", params)),
        )

    def list_all(
        self, namespace: str, /, **params: Unpack[types.DocumentsListParams]
    ) -> Iterator[types.StoredDocument]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", f"/v1/memory/{segment(namespace)}/documents", params))

    def store(self, namespace: str, /, **params: Unpack[types.DocumentsStoreParams]) -> types.DocumentsStoreReply:
        """Store documents, making the namespace if need be"""
        return cast(
            types.DocumentsStoreReply,
            self._transport.json(Call("POST", f"/v1/memory/{segment(namespace)}/documents", params)),
        )

    def get(self, namespace: str, id: str, /, **params: Unpack[types.DocumentsGetParams]) -> types.StoredDocument:
        """Read one version of a document"""
        return cast(
            types.StoredDocument,
            self._transport.json(Call("GET", f"/v1/memory/{segment(namespace)}/documents/{segment(id)}", params)),
        )

    def patch(
        self, namespace: str, id: str, /, **params: Unpack[types.DocumentsPatchParams]
    ) -> types.DocumentsPatchReply:
        """Change some fields of a document, by a JSON merge patch"""
        return cast(
            types.DocumentsPatchReply,
            self._transport.json(Call("PATCH", f"/v1/memory/{segment(namespace)}/documents/{segment(id)}", params)),
        )

    def delete(self, namespace: str, id: str, /) -> types.Deleted:
        """Delete every version of a document"""
        return cast(
            types.Deleted,
            self._transport.json(Call("DELETE", f"/v1/memory/{segment(namespace)}/documents/{segment(id)}")),
        )

    def versions(
        self, namespace: str, id: str, /, **params: Unpack[types.DocumentsVersionsParams]
    ) -> types.Page[types.StoredDocument]:
        """List the versions of a document, the latest first"""
        return cast(
            types.Page[types.StoredDocument],
            self._transport.json(
                Call("GET", f"/v1/memory/{segment(namespace)}/documents/{segment(id)}/versions", params)
            ),
        )

    def versions_all(
        self, namespace: str, id: str, /, **params: Unpack[types.DocumentsVersionsParams]
    ) -> Iterator[types.StoredDocument]:
        """The items of every page, from `after` on"""
        return self._transport.items(
            Call("GET", f"/v1/memory/{segment(namespace)}/documents/{segment(id)}/versions", params)
        )

    def restore(
        self, namespace: str, id: str, /, **params: Unpack[types.DocumentsRestoreParams]
    ) -> types.DocumentResult:
        """Store an earlier version again"""
        return cast(
            types.DocumentResult,
            self._transport.json(
                Call("POST", f"/v1/memory/{segment(namespace)}/documents/{segment(id)}/restore", params)
            ),
        )

    def upload(
        self, namespace: str, id: str, file: bytes, /, **params: Unpack[types.DocumentsUploadParams]
    ) -> types.DocumentsUploadReply:
        """Store a file, whose format is named by the id's extension. See files.md."""
        return cast(
            types.DocumentsUploadReply,
            self._transport.json(
                Call("PUT", f"/v1/memory/{segment(namespace)}/files/{segment(id)}", params, file=file)
            ),
        )

    def search(self, namespace: str, /, **params: Unpack[types.DocumentsSearchParams]) -> types.DocumentsSearchReply:
        """Search a namespace"""
        return cast(
            types.DocumentsSearchReply,
            self._transport.json(Call("POST", f"/v1/memory/{segment(namespace)}/query", params)),
        )


class Evals(Group):
    def list(self, **params: Unpack[types.EvalsListParams]) -> types.Page[types.Eval]:
        """List eval runs, the newest first"""
        return cast(types.Page[types.Eval], self._transport.json(Call("GET", "/v1/evals", params)))

    def list_all(self, **params: Unpack[types.EvalsListParams]) -> Iterator[types.Eval]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", "/v1/evals", params))

    def begin(self, **params: Unpack[types.EvalsBeginParams]) -> types.Eval:
        """Begin a run of a suite"""
        return cast(types.Eval, self._transport.json(Call("POST", "/v1/evals", params)))

    def get(self, id: str, /) -> types.Eval:
        """Read a run with its cases"""
        return cast(types.Eval, self._transport.json(Call("GET", f"/v1/evals/{segment(id)}")))

    def delete(self, id: str, /) -> types.Deleted:
        """Delete a run with its cases"""
        return cast(types.Deleted, self._transport.json(Call("DELETE", f"/v1/evals/{segment(id)}")))

    def order(self, id: str, /) -> types.EvalOrder:
        """Read the request that begins another run like this one, with its suite"""
        return cast(types.EvalOrder, self._transport.json(Call("GET", f"/v1/evals/{segment(id)}/order")))

    def advance(self, id: str, /) -> types.Eval:
        """Run cases for a few seconds. Call it until the run has a `gate`"""
        return cast(types.Eval, self._transport.json(Call("POST", f"/v1/evals/{segment(id)}/advance")))

    def suites(self, **params: Unpack[types.EvalsSuitesParams]) -> types.Page[types.SuiteSummary]:
        """List the suites that have been run, by name"""
        return cast(types.Page[types.SuiteSummary], self._transport.json(Call("GET", "/v1/suites", params)))

    def suites_all(self, **params: Unpack[types.EvalsSuitesParams]) -> Iterator[types.SuiteSummary]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", "/v1/suites", params))


class Facts(Group):
    def remember(self, namespace: str, /, **params: Unpack[types.FactsRememberParams]) -> types.FactsRememberReply:
        """Store facts about an end user. See conversations.md."""
        return cast(
            types.FactsRememberReply,
            self._transport.json(Call("POST", f"/v1/memory/{segment(namespace)}/remember", params)),
        )


class Feedback(Group):
    def create(self, **params: Unpack[types.FeedbackCreateParams]) -> types.Feedback:
        """Rate the reply to a request"""
        return cast(types.Feedback, self._transport.json(Call("POST", "/v1/feedback", params)))


class Gaps(Group):
    def list(self, **params: Unpack[types.GapsListParams]) -> types.Page[types.Gap]:
        """List what the documents lack, the largest gap first"""
        return cast(types.Page[types.Gap], self._transport.json(Call("GET", "/v1/gaps", params)))

    def list_all(self, **params: Unpack[types.GapsListParams]) -> Iterator[types.Gap]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", "/v1/gaps", params))

    def get(self, id: str, /) -> types.Gap:
        """Read the gap that has this id, or this trace"""
        return cast(types.Gap, self._transport.json(Call("GET", f"/v1/gaps/{segment(id)}")))


class Gateway(Group):
    def moderations(self, **params: Any) -> dict[str, Any]:
        """OpenAI's moderations, from a listed model or else from the guardrails"""
        return cast(dict[str, Any], self._transport.json(Call("POST", "/v1/moderations", params)))

    def chat(self, **params: Any) -> dict[str, Any]:
        """OpenAI's chat completions"""
        return cast(dict[str, Any], self._transport.json(Call("POST", "/v1/chat/completions", params)))

    def responses(self, **params: Any) -> dict[str, Any]:
        """OpenAI's Responses. Whorl keeps their state, on any provider"""
        return cast(dict[str, Any], self._transport.json(Call("POST", "/v1/responses", params)))

    def get_response(self, id: str, /) -> dict[str, Any]:
        """Get a stored response"""
        return cast(dict[str, Any], self._transport.json(Call("GET", f"/v1/responses/{segment(id)}")))

    def delete_response(self, id: str, /) -> types.Deleted:
        """Delete a stored response"""
        return cast(types.Deleted, self._transport.json(Call("DELETE", f"/v1/responses/{segment(id)}")))

    def rerank(self, **params: Unpack[types.GatewayRerankParams]) -> types.GatewayRerankReply:
        """Rank texts for a query, in Cohere's form"""
        return cast(types.GatewayRerankReply, self._transport.json(Call("POST", "/v1/rerank", params)))

    def rerank_v2(self, **params: Unpack[types.GatewayRerankV2Params]) -> types.GatewayRerankV2Reply:
        """The same, where Cohere's SDK sends it"""
        return cast(types.GatewayRerankV2Reply, self._transport.json(Call("POST", "/v2/rerank", params)))

    def embeddings(self, **params: Any) -> dict[str, Any]:
        """OpenAI's embeddings"""
        return cast(dict[str, Any], self._transport.json(Call("POST", "/v1/embeddings", params)))

    def messages(self, **params: Any) -> dict[str, Any]:
        """Anthropic's Messages"""
        return cast(dict[str, Any], self._transport.json(Call("POST", "/v1/messages", params)))

    def count_tokens(self, **params: Any) -> dict[str, Any]:
        """Anthropic's token count, which is an estimate on other providers"""
        return cast(dict[str, Any], self._transport.json(Call("POST", "/v1/messages/count_tokens", params)))


class Guardrails(Group):
    def check(
        self, **params: Unpack[types.GuardrailsCheckParams]
    ) -> types.GuardVerdict | types.GuardrailsCheckReplyOption:
        """Run the guardrails on texts"""
        return cast(
            types.GuardVerdict | types.GuardrailsCheckReplyOption,
            self._transport.json(Call("POST", "/v1/guard", params)),
        )


class Health(Group):
    def live(self) -> types.Health:
        """Whether the app runs"""
        return cast(types.Health, self._transport.json(Call("GET", "/livez")))

    def description(self) -> str:
        """This description"""
        return self._transport.text(Call("GET", "/openapi.yaml"))

    def ready(self) -> types.Health:
        """Whether the configuration, the stores and the built-in models' files are sound"""
        return cast(types.Health, self._transport.json(Call("GET", "/healthz")))

    def metrics(self) -> str:
        """Counts of requests, tokens and cost, as Prometheus text"""
        return self._transport.text(Call("GET", "/metrics"))


class Keys(Group):
    def list(self, tenant: str, /, **params: Unpack[types.KeysListParams]) -> types.Page[types.Key]:
        """List a tenant's keys, without their secrets"""
        return cast(
            types.Page[types.Key],
            self._transport.json(Call("GET", f"/v1/admin/tenants/{segment(tenant)}/keys", params)),
        )

    def list_all(self, tenant: str, /, **params: Unpack[types.KeysListParams]) -> Iterator[types.Key]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", f"/v1/admin/tenants/{segment(tenant)}/keys", params))

    def create(self, tenant: str, /, **params: Unpack[types.KeysCreateParams]) -> types.KeysCreateReply:
        """Create a key"""
        return cast(
            types.KeysCreateReply,
            self._transport.json(Call("POST", f"/v1/admin/tenants/{segment(tenant)}/keys", params)),
        )

    def revoke(self, tenant: str, id: str, /) -> types.Deleted:
        """Revoke a key"""
        return cast(
            types.Deleted,
            self._transport.json(Call("DELETE", f"/v1/admin/tenants/{segment(tenant)}/keys/{segment(id)}")),
        )


class Maintenance(Group):
    def run(self) -> types.MaintenanceRunReply:
        """Delete a slice of what has expired, and try the webhooks that are due"""
        return cast(types.MaintenanceRunReply, self._transport.json(Call("POST", "/v1/admin/maintenance")))


class Mcp(Group):
    def send(self, **params: Unpack[types.McpSendParams]) -> dict[str, Any]:
        """An MCP server with the tools `search` and `ask`. See mcp.md."""
        return cast(dict[str, Any], self._transport.json(Call("POST", "/mcp", params)))


class Models(Group):
    def list(self) -> types.ModelsListReply:
        """The models and aliases that may be named, in a form that both vendors' SDKs read"""
        return cast(types.ModelsListReply, self._transport.json(Call("GET", "/v1/models")))

    def get(self, id: str, /) -> types.Model:
        """One model"""
        return cast(types.Model, self._transport.json(Call("GET", f"/v1/models/{segment(id)}")))


class Namespaces(Group):
    def list(self, **params: Unpack[types.NamespacesListParams]) -> types.Page[types.Namespace]:
        """List the tenant's namespaces, and those that are shared with it"""
        return cast(types.Page[types.Namespace], self._transport.json(Call("GET", "/v1/memory", params)))

    def list_all(self, **params: Unpack[types.NamespacesListParams]) -> Iterator[types.Namespace]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", "/v1/memory", params))

    def put(self, namespace: str, /, **params: Unpack[types.NamespacesPutParams]) -> types.Namespace:
        """Make a namespace if it is absent, or change its language"""
        return cast(types.Namespace, self._transport.json(Call("PUT", f"/v1/memory/{segment(namespace)}", params)))

    def delete(self, namespace: str, /) -> types.Deleted:
        """Delete a namespace with all that it holds"""
        return cast(types.Deleted, self._transport.json(Call("DELETE", f"/v1/memory/{segment(namespace)}")))

    def reindex(self, namespace: str, /) -> types.NamespacesReindexReply:
        """Give a slice of the chunks the terms that they are due, or a vector of the current model"""
        return cast(
            types.NamespacesReindexReply, self._transport.json(Call("POST", f"/v1/memory/{segment(namespace)}/reindex"))
        )

    def compact(
        self, namespace: str, /, **params: Unpack[types.NamespacesCompactParams]
    ) -> types.NamespacesCompactReply:
        """Replace a few groups of old, small memories by summaries"""
        return cast(
            types.NamespacesCompactReply,
            self._transport.json(Call("POST", f"/v1/memory/{segment(namespace)}/compact", params)),
        )


class Prompts(Group):
    def list(self, **params: Unpack[types.PromptsListParams]) -> types.Page[types.Prompt]:
        """List prompts. Without a tenant, the admin token works on the operator's"""
        return cast(types.Page[types.Prompt], self._transport.json(Call("GET", "/v1/prompts", params)))

    def list_all(self, **params: Unpack[types.PromptsListParams]) -> Iterator[types.Prompt]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", "/v1/prompts", params))

    def get(self, name: str, /) -> types.Prompt:
        """Read a prompt with its labels"""
        return cast(types.Prompt, self._transport.json(Call("GET", f"/v1/prompts/{segment(name)}")))

    def delete(self, name: str, /) -> types.Deleted:
        """Delete a prompt with its versions and labels"""
        return cast(types.Deleted, self._transport.json(Call("DELETE", f"/v1/prompts/{segment(name)}")))

    def versions(
        self, name: str, /, **params: Unpack[types.PromptsVersionsParams]
    ) -> types.Page[types.StoredPromptVersion]:
        """List versions"""
        return cast(
            types.Page[types.StoredPromptVersion],
            self._transport.json(Call("GET", f"/v1/prompts/{segment(name)}/versions", params)),
        )

    def versions_all(
        self, name: str, /, **params: Unpack[types.PromptsVersionsParams]
    ) -> Iterator[types.StoredPromptVersion]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", f"/v1/prompts/{segment(name)}/versions", params))

    def add_version(self, name: str, /, **params: Unpack[types.PromptsAddVersionParams]) -> types.StoredPromptVersion:
        """Add a version, unless the latest says the same"""
        return cast(
            types.StoredPromptVersion,
            self._transport.json(Call("POST", f"/v1/prompts/{segment(name)}/versions", params)),
        )

    def get_version(self, name: str, version: int, /) -> types.StoredPromptVersion:
        """Read a version"""
        return cast(
            types.StoredPromptVersion,
            self._transport.json(Call("GET", f"/v1/prompts/{segment(name)}/versions/{segment(version)}")),
        )

    def put_version(
        self, name: str, version: int, /, **params: Unpack[types.PromptsPutVersionParams]
    ) -> types.StoredPromptVersion:
        """Write a version that does not exist"""
        return cast(
            types.StoredPromptVersion,
            self._transport.json(Call("PUT", f"/v1/prompts/{segment(name)}/versions/{segment(version)}", params)),
        )

    def set_label(self, name: str, label: str, /, **params: Unpack[types.PromptsSetLabelParams]) -> types.Label:
        """Move a label, or set what it requires"""
        return cast(
            types.Label,
            self._transport.json(Call("PUT", f"/v1/prompts/{segment(name)}/labels/{segment(label)}", params)),
        )

    def delete_label(self, name: str, label: str, /) -> types.Deleted:
        """Delete a label with its history"""
        return cast(
            types.Deleted, self._transport.json(Call("DELETE", f"/v1/prompts/{segment(name)}/labels/{segment(label)}"))
        )

    def roll_back(self, name: str, label: str, /, **params: Unpack[types.PromptsRollBackParams]) -> types.Label:
        """Return a label to its version before"""
        return cast(
            types.Label,
            self._transport.json(Call("POST", f"/v1/prompts/{segment(name)}/labels/{segment(label)}/rollback", params)),
        )

    def render(self, name: str, /, **params: Unpack[types.PromptsRenderParams]) -> types.Rendered:
        """Fill in a prompt"""
        return cast(types.Rendered, self._transport.json(Call("POST", f"/v1/prompts/{segment(name)}/render", params)))


class Reservations(Group):
    def list(self, tenant: str, /, **params: Unpack[types.ReservationsListParams]) -> types.Page[types.Reservation]:
        """List the reservations that are in flight, or whose process has died"""
        return cast(
            types.Page[types.Reservation],
            self._transport.json(Call("GET", f"/v1/admin/tenants/{segment(tenant)}/reservations", params)),
        )

    def list_all(self, tenant: str, /, **params: Unpack[types.ReservationsListParams]) -> Iterator[types.Reservation]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", f"/v1/admin/tenants/{segment(tenant)}/reservations", params))

    def release(self, tenant: str, id: str, /) -> types.Deleted:
        """Give a reservation back to its caps"""
        return cast(
            types.Deleted,
            self._transport.json(Call("DELETE", f"/v1/admin/tenants/{segment(tenant)}/reservations/{segment(id)}")),
        )


class Runs(Group):
    def get(self, id: str, /) -> types.Run:
        """Read a stored run"""
        return cast(types.Run, self._transport.json(Call("GET", f"/v1/runs/{segment(id)}")))

    def get_stream(
        self, id: str, /
    ) -> Iterator[
        tuple[Literal["text"], types.RunPiece]
        | tuple[Literal["reasoning"], types.RunPiece]
        | tuple[Literal["tool_arguments"], types.RunPiece]
        | tuple[Literal["tool_call"], types.ToolCall]
        | tuple[Literal["tool_result"], types.ToolCall]
        | tuple[Literal["retry"], types.RetryEvent]
        | tuple[Literal["step_started"], types.WorkflowEvent]
        | tuple[Literal["step_finished"], types.WorkflowEvent]
        | tuple[Literal["done"], types.Run]
    ]:
        """The name and the data of each event"""
        return self._transport.events(Call("GET", f"/v1/runs/{segment(id)}"))

    def delete(self, id: str, /) -> types.Deleted:
        """Delete a stored run"""
        return cast(types.Deleted, self._transport.json(Call("DELETE", f"/v1/runs/{segment(id)}")))

    def resume(self, id: str, /, **params: Unpack[types.RunsResumeParams]) -> types.Run:
        """Go on with a run"""
        return cast(types.Run, self._transport.json(Call("POST", f"/v1/runs/{segment(id)}/resume", params)))

    def resume_stream(
        self, id: str, /, **params: Unpack[types.RunsResumeParams]
    ) -> Iterator[
        tuple[Literal["text"], types.RunPiece]
        | tuple[Literal["reasoning"], types.RunPiece]
        | tuple[Literal["tool_arguments"], types.RunPiece]
        | tuple[Literal["tool_call"], types.ToolCall]
        | tuple[Literal["tool_result"], types.ToolCall]
        | tuple[Literal["retry"], types.RetryEvent]
        | tuple[Literal["step_started"], types.WorkflowEvent]
        | tuple[Literal["step_finished"], types.WorkflowEvent]
        | tuple[Literal["done"], types.Run]
    ]:
        """The name and the data of each event"""
        return self._transport.events(Call("POST", f"/v1/runs/{segment(id)}/resume", params))


class Tenants(Group):
    def defaults(self) -> types.TenantSettings:
        """What a tenant has where it sets nothing, and every listed model"""
        return cast(types.TenantSettings, self._transport.json(Call("GET", "/v1/admin/defaults")))

    def list(self, **params: Unpack[types.TenantsListParams]) -> types.Page[types.Tenant]:
        """List tenants by id"""
        return cast(types.Page[types.Tenant], self._transport.json(Call("GET", "/v1/admin/tenants", params)))

    def list_all(self, **params: Unpack[types.TenantsListParams]) -> Iterator[types.Tenant]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", "/v1/admin/tenants", params))

    def get(self, tenant: str, /) -> types.Tenant:
        """Read a tenant"""
        return cast(types.Tenant, self._transport.json(Call("GET", f"/v1/admin/tenants/{segment(tenant)}")))

    def put(self, tenant: str, /, **params: Unpack[types.TenantsPutParams]) -> types.Tenant:
        """Create a tenant, or replace its settings"""
        return cast(
            types.Tenant,
            self._transport.json(Call("PUT", f"/v1/admin/tenants/{segment(tenant)}", params, query=("if_absent",))),
        )

    def patch(self, tenant: str, /, **params: Unpack[types.TenantsPatchParams]) -> types.Tenant:
        """Merge into a tenant's settings; `null` removes a field, and `"default"` a limit"""
        return cast(types.Tenant, self._transport.json(Call("PATCH", f"/v1/admin/tenants/{segment(tenant)}", params)))

    def delete(self, tenant: str, /) -> types.Deleted:
        """Delete a tenant with its keys, documents and traces; its usage stays"""
        return cast(types.Deleted, self._transport.json(Call("DELETE", f"/v1/admin/tenants/{segment(tenant)}")))


class Tokens(Group):
    def create(self, **params: Unpack[types.TokensCreateParams]) -> types.TokensCreateReply:
        """Mint a short-lived token for one end user's browser"""
        return cast(types.TokensCreateReply, self._transport.json(Call("POST", "/v1/tokens", params)))


class Traces(Group):
    def find(self, id: str, /) -> types.TracesFindReply:
        """Find a trace, of whichever tenant"""
        return cast(types.TracesFindReply, self._transport.json(Call("GET", f"/v1/admin/traces/{segment(id)}")))

    def list(self, **params: Unpack[types.TracesListParams]) -> types.Page[types.Trace]:
        """Search the tenant's traces, newest first"""
        return cast(types.Page[types.Trace], self._transport.json(Call("GET", "/v1/traces", params)))

    def list_all(self, **params: Unpack[types.TracesListParams]) -> Iterator[types.Trace]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", "/v1/traces", params))

    def get(self, id: str, /) -> types.Trace:
        """Read the trace of one of the tenant's model calls"""
        return cast(types.Trace, self._transport.json(Call("GET", f"/v1/traces/{segment(id)}")))


class Users(Group):
    def erase(self, id: str, /) -> types.Deleted:
        """Erase all that is stored about an end user. Their usage keeps a pseudonym."""
        return cast(types.Deleted, self._transport.json(Call("DELETE", f"/v1/users/{segment(id)}")))


class Workflows(Group):
    def list(self, **params: Unpack[types.WorkflowsListParams]) -> types.Page[types.StoredWorkflow]:
        """List workflows"""
        return cast(types.Page[types.StoredWorkflow], self._transport.json(Call("GET", "/v1/workflows", params)))

    def list_all(self, **params: Unpack[types.WorkflowsListParams]) -> Iterator[types.StoredWorkflow]:
        """The items of every page, from `after` on"""
        return self._transport.items(Call("GET", "/v1/workflows", params))

    def run(self, **params: Unpack[types.WorkflowsRunParams]) -> types.Run:
        """Run a workflow"""
        return cast(types.Run, self._transport.json(Call("POST", "/v1/workflows/run", params)))

    def run_stream(
        self, **params: Unpack[types.WorkflowsRunParams]
    ) -> Iterator[
        tuple[Literal["text"], types.RunPiece]
        | tuple[Literal["reasoning"], types.RunPiece]
        | tuple[Literal["tool_arguments"], types.RunPiece]
        | tuple[Literal["tool_call"], types.ToolCall]
        | tuple[Literal["tool_result"], types.ToolCall]
        | tuple[Literal["retry"], types.RetryEvent]
        | tuple[Literal["step_started"], types.WorkflowEvent]
        | tuple[Literal["step_finished"], types.WorkflowEvent]
        | tuple[Literal["done"], types.Run]
    ]:
        """The name and the data of each event"""
        return self._transport.events(Call("POST", "/v1/workflows/run", params))

    def get(self, name: str, /) -> types.StoredWorkflow:
        """Read a workflow"""
        return cast(types.StoredWorkflow, self._transport.json(Call("GET", f"/v1/workflows/{segment(name)}")))

    def put(self, name: str, /, **params: Unpack[types.WorkflowsPutParams]) -> types.StoredWorkflow:
        """Store a workflow, as JSON or YAML"""
        return cast(types.StoredWorkflow, self._transport.json(Call("PUT", f"/v1/workflows/{segment(name)}", params)))

    def delete(self, name: str, /) -> types.Deleted:
        """Delete a workflow"""
        return cast(types.Deleted, self._transport.json(Call("DELETE", f"/v1/workflows/{segment(name)}")))


class Routes:
    def __init__(self, transport: Transport) -> None:

        self.agents = Agents(transport)
        self.answers = Answers(transport)
        self.audit = Audit(transport)
        self.billing = Billing(transport)
        self.conversations = Conversations(transport)
        self.documents = Documents(transport)
        self.evals = Evals(transport)
        self.facts = Facts(transport)
        self.feedback = Feedback(transport)
        self.gaps = Gaps(transport)
        self.gateway = Gateway(transport)
        self.guardrails = Guardrails(transport)
        self.health = Health(transport)
        self.keys = Keys(transport)
        self.maintenance = Maintenance(transport)
        self.mcp = Mcp(transport)
        self.models = Models(transport)
        self.namespaces = Namespaces(transport)
        self.prompts = Prompts(transport)
        self.reservations = Reservations(transport)
        self.runs = Runs(transport)
        self.tenants = Tenants(transport)
        self.tokens = Tokens(transport)
        self.traces = Traces(transport)
        self.users = Users(transport)
        self.workflows = Workflows(transport)
