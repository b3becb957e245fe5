// A method for each route. Generated from docs/openapi.yaml by `python -m clients.generator`.

import { Group, segment, type Transport } from "./transport.js";
import type * as types from "./types.js";

export class Agents extends Group {
  /** List agents */
  list(params: types.AgentsListParams = {}): Promise<types.Page<types.StoredAgent>> {
    return this.transport.json({ method: "GET", path: "/v1/agents", params });
  }

  /** The items of every page, from `after` on */
  listAll(params: types.AgentsListParams = {}): AsyncGenerator<types.StoredAgent> {
    return this.transport.items({ method: "GET", path: "/v1/agents", params });
  }

  /** Run an agent */
  run(params: types.AgentsRunParams = {}): Promise<types.Run> {
    return this.transport.json({ method: "POST", path: "/v1/agents/run", params });
  }

  /** Each event. Leaving the loop stops it */
  runStream(
    params: types.AgentsRunParams = {},
  ): AsyncGenerator<
    | ({ event: "text" } & types.RunPiece)
    | ({ event: "reasoning" } & types.RunPiece)
    | ({ event: "tool_arguments" } & types.RunPiece)
    | ({ event: "tool_call" } & types.ToolCall)
    | ({ event: "tool_result" } & types.ToolCall)
    | ({ event: "retry" } & types.RetryEvent)
    | ({ event: "step_started" } & types.WorkflowEvent)
    | ({ event: "step_finished" } & types.WorkflowEvent)
    | ({ event: "done" } & types.Run)
  > {
    return this.transport.events({ method: "POST", path: "/v1/agents/run", params });
  }

  /** Read an agent */
  get(name: string): Promise<types.StoredAgent> {
    return this.transport.json({ method: "GET", path: `/v1/agents/${segment(name)}` });
  }

  /** Store an agent, as JSON or YAML */
  put(name: string, params: types.AgentsPutParams = {}): Promise<types.StoredAgent> {
    return this.transport.json({ method: "PUT", path: `/v1/agents/${segment(name)}`, params });
  }

  /** Delete an agent */
  delete(name: string): Promise<types.Deleted> {
    return this.transport.json({ method: "DELETE", path: `/v1/agents/${segment(name)}` });
  }
}

export class Answers extends Group {
  /** Answer a question from the tenant's documents */
  create(params: types.AnswersCreateParams): Promise<types.Answer> {
    return this.transport.json({ method: "POST", path: "/v1/generate", params });
  }

  /** Each event. Leaving the loop stops it */
  createStream(
    params: types.AnswersCreateParams,
  ): AsyncGenerator<
    | ({ event: "evidence" } & types.EvidenceEvent)
    | ({ event: "chunk" } & types.ChunkEvent)
    | ({ event: "verification" } & types.Verification)
    | ({ event: "done" } & types.AnswerSummary)
  > {
    return this.transport.events({ method: "POST", path: "/v1/generate", params });
  }

  /** Check claims, or all that an answer makes, against any evidence */
  verify(params: types.AnswersVerifyParams): Promise<types.AnswersVerifyReply> {
    return this.transport.json({ method: "POST", path: "/v1/verify", params });
  }
}

export class Audit extends Group {
  /** List what the admin token has changed, the newest first */
  list(params: types.AuditListParams = {}): Promise<types.Page<types.AuditEntry>> {
    return this.transport.json({ method: "GET", path: "/v1/admin/audit", params });
  }

  /** The items of every page, from `after` on */
  listAll(params: types.AuditListParams = {}): AsyncGenerator<types.AuditEntry> {
    return this.transport.items({ method: "GET", path: "/v1/admin/audit", params });
  }
}

export class Billing extends Group {
  /** List tenants by id, each with its spending beside its caps */
  caps(params: types.BillingCapsParams = {}): Promise<types.Page<types.TenantCaps>> {
    return this.transport.json({ method: "GET", path: "/v1/admin/caps", params });
  }

  /** The items of every page, from `after` on */
  capsAll(params: types.BillingCapsParams = {}): AsyncGenerator<types.TenantCaps> {
    return this.transport.items({ method: "GET", path: "/v1/admin/caps", params });
  }

  /** List usage rows, one for each provider call, in the order of writing */
  events(params: types.BillingEventsParams = {}): Promise<types.Page<types.UsageEvent>> {
    return this.transport.json({ method: "GET", path: "/v1/admin/usage/events", params });
  }

  /** The items of every page, from `after` on */
  eventsAll(params: types.BillingEventsParams = {}): AsyncGenerator<types.UsageEvent> {
    return this.transport.items({ method: "GET", path: "/v1/admin/usage/events", params });
  }

  /** Sum usage by tenant and further dimensions */
  report(params: types.BillingReportParams = {}): Promise<types.BillingReportReply> {
    return this.transport.json({ method: "GET", path: "/v1/admin/usage", params });
  }

  /** The same as CSV */
  reportCsv(params: types.BillingReportParams = {}): Promise<string> {
    return this.transport.csv({ method: "GET", path: "/v1/admin/usage", params });
  }

  /** What has been spent today and this month */
  usage(params: types.BillingUsageParams = {}): Promise<types.BillingUsageReply> {
    return this.transport.json({ method: "GET", path: "/v1/usage", params });
  }
}

export class Conversations extends Group {
  /** List the conversations of an end user, or else of the tenant alone, the latest first */
  list(params: types.ConversationsListParams = {}): Promise<types.Page<types.Conversation>> {
    return this.transport.json({ method: "GET", path: "/v1/conversations", params });
  }

  /** The items of every page, from `after` on */
  listAll(params: types.ConversationsListParams = {}): AsyncGenerator<types.Conversation> {
    return this.transport.items({ method: "GET", path: "/v1/conversations", params });
  }

  /** Read the turns of a conversation, the oldest first */
  get(id: string, params: types.ConversationsGetParams = {}): Promise<types.ConversationsGetReply> {
    return this.transport.json({ method: "GET", path: `/v1/conversations/${segment(id)}`, params });
  }

  /** Erase a conversation */
  delete(id: string, params: types.ConversationsDeleteParams = {}): Promise<types.Deleted> {
    return this.transport.json({ method: "DELETE", path: `/v1/conversations/${segment(id)}`, params, query: ["user"] });
  }
}

export class Documents extends Group {
  /** Delete documents by id, by filter or by source. One of those is needed, and a document must meet all. */
  deleteMany(namespace: string, params: types.DocumentsDeleteManyParams = {}): Promise<types.DocumentsDeleteManyReply> {
    return this.transport.json({ method: "POST", path: `/v1/memory/${segment(namespace)}/delete`, params });
  }

  /** List the latest versions by id */
  list(namespace: string, params: types.DocumentsListParams = {}): Promise<types.Page<types.StoredDocument>> {
    return this.transport.json({ method: "GET", path: `/v1/memory/${segment(namespace)}/documents`, params });
  }

  /** The items of every page, from `after` on */
  listAll(namespace: string, params: types.DocumentsListParams = {}): AsyncGenerator<types.StoredDocument> {
    return this.transport.items({ method: "GET", path: `/v1/memory/${segment(namespace)}/documents`, params });
  }

  /** Store documents, making the namespace if need be */
  store(namespace: string, params: types.DocumentsStoreParams): Promise<types.DocumentsStoreReply> {
    return this.transport.json({ method: "POST", path: `/v1/memory/${segment(namespace)}/documents`, params });
  }

  /** Read one version of a document */
  get(namespace: string, id: string, params: types.DocumentsGetParams = {}): Promise<types.StoredDocument> {
    return this.transport.json({
      method: "GET",
      path: `/v1/memory/${segment(namespace)}/documents/${segment(id)}`,
      params,
    });
  }

  /** Change some fields of a document, by a JSON merge patch */
  patch(namespace: string, id: string, params: types.DocumentsPatchParams = {}): Promise<types.DocumentsPatchReply> {
    return this.transport.json({
      method: "PATCH",
      path: `/v1/memory/${segment(namespace)}/documents/${segment(id)}`,
      params,
    });
  }

  /** Delete every version of a document */
  delete(namespace: string, id: string): Promise<types.Deleted> {
    return this.transport.json({ method: "DELETE", path: `/v1/memory/${segment(namespace)}/documents/${segment(id)}` });
  }

  /** List the versions of a document, the latest first */
  versions(
    namespace: string,
    id: string,
    params: types.DocumentsVersionsParams = {},
  ): Promise<types.Page<types.StoredDocument>> {
    return this.transport.json({
      method: "GET",
      path: `/v1/memory/${segment(namespace)}/documents/${segment(id)}/versions`,
      params,
    });
  }

  /** The items of every page, from `after` on */
  versionsAll(
    namespace: string,
    id: string,
    params: types.DocumentsVersionsParams = {},
  ): AsyncGenerator<types.StoredDocument> {
    return this.transport.items({
      method: "GET",
      path: `/v1/memory/${segment(namespace)}/documents/${segment(id)}/versions`,
      params,
    });
  }

  /** Store an earlier version again */
  restore(namespace: string, id: string, params: types.DocumentsRestoreParams): Promise<types.DocumentResult> {
    return this.transport.json({
      method: "POST",
      path: `/v1/memory/${segment(namespace)}/documents/${segment(id)}/restore`,
      params,
    });
  }

  /** Store a file, whose format is named by the id's extension. See files.md. */
  upload(
    namespace: string,
    id: string,
    file: Blob,
    params: types.DocumentsUploadParams = {},
  ): Promise<types.DocumentsUploadReply> {
    return this.transport.json({
      method: "PUT",
      path: `/v1/memory/${segment(namespace)}/files/${segment(id)}`,
      file,
      params,
    });
  }

  /** Search a namespace */
  search(namespace: string, params: types.DocumentsSearchParams): Promise<types.DocumentsSearchReply> {
    return this.transport.json({ method: "POST", path: `/v1/memory/${segment(namespace)}/query`, params });
  }
}

export class Evals extends Group {
  /** List eval runs, the newest first */
  list(params: types.EvalsListParams = {}): Promise<types.Page<types.Eval>> {
    return this.transport.json({ method: "GET", path: "/v1/evals", params });
  }

  /** The items of every page, from `after` on */
  listAll(params: types.EvalsListParams = {}): AsyncGenerator<types.Eval> {
    return this.transport.items({ method: "GET", path: "/v1/evals", params });
  }

  /** Begin a run of a suite */
  begin(params: types.EvalsBeginParams): Promise<types.Eval> {
    return this.transport.json({ method: "POST", path: "/v1/evals", params });
  }

  /** Read a run with its cases */
  get(id: string): Promise<types.Eval> {
    return this.transport.json({ method: "GET", path: `/v1/evals/${segment(id)}` });
  }

  /** Delete a run with its cases */
  delete(id: string): Promise<types.Deleted> {
    return this.transport.json({ method: "DELETE", path: `/v1/evals/${segment(id)}` });
  }

  /** Read the request that begins another run like this one, with its suite */
  order(id: string): Promise<types.EvalOrder> {
    return this.transport.json({ method: "GET", path: `/v1/evals/${segment(id)}/order` });
  }

  /** Run cases for a few seconds. Call it until the run has a `gate` */
  advance(id: string): Promise<types.Eval> {
    return this.transport.json({ method: "POST", path: `/v1/evals/${segment(id)}/advance` });
  }

  /** List the suites that have been run, by name */
  suites(params: types.EvalsSuitesParams = {}): Promise<types.Page<types.SuiteSummary>> {
    return this.transport.json({ method: "GET", path: "/v1/suites", params });
  }

  /** The items of every page, from `after` on */
  suitesAll(params: types.EvalsSuitesParams = {}): AsyncGenerator<types.SuiteSummary> {
    return this.transport.items({ method: "GET", path: "/v1/suites", params });
  }
}

export class Facts extends Group {
  /** Store facts about an end user. See conversations.md. */
  remember(namespace: string, params: types.FactsRememberParams = {}): Promise<types.FactsRememberReply> {
    return this.transport.json({ method: "POST", path: `/v1/memory/${segment(namespace)}/remember`, params });
  }
}

export class Feedback extends Group {
  /** Rate the reply to a request */
  create(params: types.FeedbackCreateParams): Promise<types.Feedback> {
    return this.transport.json({ method: "POST", path: "/v1/feedback", params });
  }
}

export class Gaps extends Group {
  /** List what the documents lack, the largest gap first */
  list(params: types.GapsListParams = {}): Promise<types.Page<types.Gap>> {
    return this.transport.json({ method: "GET", path: "/v1/gaps", params });
  }

  /** The items of every page, from `after` on */
  listAll(params: types.GapsListParams = {}): AsyncGenerator<types.Gap> {
    return this.transport.items({ method: "GET", path: "/v1/gaps", params });
  }

  /** Read the gap that has this id, or this trace */
  get(id: string): Promise<types.Gap> {
    return this.transport.json({ method: "GET", path: `/v1/gaps/${segment(id)}` });
  }
}

export class Gateway extends Group {
  /** OpenAI's moderations, from a listed model or else from the guardrails */
  moderations(params: Record<string, unknown> = {}): Promise<Record<string, unknown>> {
    return this.transport.json({ method: "POST", path: "/v1/moderations", params });
  }

  /** OpenAI's chat completions */
  chat(params: Record<string, unknown> = {}): Promise<Record<string, unknown>> {
    return this.transport.json({ method: "POST", path: "/v1/chat/completions", params });
  }

  /** OpenAI's Responses. Whorl keeps their state, on any provider */
  responses(params: Record<string, unknown> = {}): Promise<Record<string, unknown>> {
    return this.transport.json({ method: "POST", path: "/v1/responses", params });
  }

  /** Get a stored response */
  getResponse(id: string): Promise<Record<string, unknown>> {
    return this.transport.json({ method: "GET", path: `/v1/responses/${segment(id)}` });
  }

  /** Delete a stored response */
  deleteResponse(id: string): Promise<types.Deleted> {
    return this.transport.json({ method: "DELETE", path: `/v1/responses/${segment(id)}` });
  }

  /** Rank texts for a query, in Cohere's form */
  rerank(params: types.GatewayRerankParams): Promise<types.GatewayRerankReply> {
    return this.transport.json({ method: "POST", path: "/v1/rerank", params });
  }

  /** The same, where Cohere's SDK sends it */
  rerankV2(params: types.GatewayRerankV2Params): Promise<types.GatewayRerankV2Reply> {
    return this.transport.json({ method: "POST", path: "/v2/rerank", params });
  }

  /** OpenAI's embeddings */
  embeddings(params: Record<string, unknown> = {}): Promise<Record<string, unknown>> {
    return this.transport.json({ method: "POST", path: "/v1/embeddings", params });
  }

  /** Anthropic's Messages */
  messages(params: Record<string, unknown> = {}): Promise<Record<string, unknown>> {
    return this.transport.json({ method: "POST", path: "/v1/messages", params });
  }

  /** Anthropic's token count, which is an estimate on other providers */
  countTokens(params: Record<string, unknown> = {}): Promise<Record<string, unknown>> {
    return this.transport.json({ method: "POST", path: "/v1/messages/count_tokens", params });
  }
}

export class Guardrails extends Group {
  /** Run the guardrails on texts */
  check(params: types.GuardrailsCheckParams = {}): Promise<types.GuardVerdict | types.GuardrailsCheckReplyOption> {
    return this.transport.json({ method: "POST", path: "/v1/guard", params });
  }
}

export class Health extends Group {
  /** Whether the app runs */
  live(): Promise<types.Health> {
    return this.transport.json({ method: "GET", path: "/livez" });
  }

  /** This description */
  description(): Promise<string> {
    return this.transport.text({ method: "GET", path: "/openapi.yaml" });
  }

  /** Whether the configuration, the stores and the built-in models' files are sound */
  ready(): Promise<types.Health> {
    return this.transport.json({ method: "GET", path: "/healthz" });
  }

  /** Counts of requests, tokens and cost, as Prometheus text */
  metrics(): Promise<string> {
    return this.transport.text({ method: "GET", path: "/metrics" });
  }
}

export class Keys extends Group {
  /** List a tenant's keys, without their secrets */
  list(tenant: string, params: types.KeysListParams = {}): Promise<types.Page<types.Key>> {
    return this.transport.json({ method: "GET", path: `/v1/admin/tenants/${segment(tenant)}/keys`, params });
  }

  /** The items of every page, from `after` on */
  listAll(tenant: string, params: types.KeysListParams = {}): AsyncGenerator<types.Key> {
    return this.transport.items({ method: "GET", path: `/v1/admin/tenants/${segment(tenant)}/keys`, params });
  }

  /** Create a key */
  create(tenant: string, params: types.KeysCreateParams = {}): Promise<types.KeysCreateReply> {
    return this.transport.json({ method: "POST", path: `/v1/admin/tenants/${segment(tenant)}/keys`, params });
  }

  /** Revoke a key */
  revoke(tenant: string, id: string): Promise<types.Deleted> {
    return this.transport.json({ method: "DELETE", path: `/v1/admin/tenants/${segment(tenant)}/keys/${segment(id)}` });
  }
}

export class Maintenance extends Group {
  /** Delete a slice of what has expired, and try the webhooks that are due */
  run(): Promise<types.MaintenanceRunReply> {
    return this.transport.json({ method: "POST", path: "/v1/admin/maintenance" });
  }
}

export class Mcp extends Group {
  /** An MCP server with the tools `search` and `ask`. See mcp.md. */
  send(params: types.McpSendParams): Promise<Record<string, unknown>> {
    return this.transport.json({ method: "POST", path: "/mcp", params });
  }
}

export class Models extends Group {
  /** The models and aliases that may be named, in a form that both vendors' SDKs read */
  list(): Promise<types.ModelsListReply> {
    return this.transport.json({ method: "GET", path: "/v1/models" });
  }

  /** One model */
  get(id: string): Promise<types.Model> {
    return this.transport.json({ method: "GET", path: `/v1/models/${segment(id)}` });
  }
}

export class Namespaces extends Group {
  /** List the tenant's namespaces, and those that are shared with it */
  list(params: types.NamespacesListParams = {}): Promise<types.Page<types.Namespace>> {
    return this.transport.json({ method: "GET", path: "/v1/memory", params });
  }

  /** The items of every page, from `after` on */
  listAll(params: types.NamespacesListParams = {}): AsyncGenerator<types.Namespace> {
    return this.transport.items({ method: "GET", path: "/v1/memory", params });
  }

  /** Make a namespace if it is absent, or change its language */
  put(namespace: string, params: types.NamespacesPutParams = {}): Promise<types.Namespace> {
    return this.transport.json({ method: "PUT", path: `/v1/memory/${segment(namespace)}`, params });
  }

  /** Delete a namespace with all that it holds */
  delete(namespace: string): Promise<types.Deleted> {
    return this.transport.json({ method: "DELETE", path: `/v1/memory/${segment(namespace)}` });
  }

  /** Give a slice of the chunks the terms that they are due, or a vector of the current model */
  reindex(namespace: string): Promise<types.NamespacesReindexReply> {
    return this.transport.json({ method: "POST", path: `/v1/memory/${segment(namespace)}/reindex` });
  }

  /** Replace a few groups of old, small memories by summaries */
  compact(namespace: string, params: types.NamespacesCompactParams = {}): Promise<types.NamespacesCompactReply> {
    return this.transport.json({ method: "POST", path: `/v1/memory/${segment(namespace)}/compact`, params });
  }
}

export class Prompts extends Group {
  /** List prompts. Without a tenant, the admin token works on the operator's */
  list(params: types.PromptsListParams = {}): Promise<types.Page<types.Prompt>> {
    return this.transport.json({ method: "GET", path: "/v1/prompts", params });
  }

  /** The items of every page, from `after` on */
  listAll(params: types.PromptsListParams = {}): AsyncGenerator<types.Prompt> {
    return this.transport.items({ method: "GET", path: "/v1/prompts", params });
  }

  /** Read a prompt with its labels */
  get(name: string): Promise<types.Prompt> {
    return this.transport.json({ method: "GET", path: `/v1/prompts/${segment(name)}` });
  }

  /** Delete a prompt with its versions and labels */
  delete(name: string): Promise<types.Deleted> {
    return this.transport.json({ method: "DELETE", path: `/v1/prompts/${segment(name)}` });
  }

  /** List versions */
  versions(name: string, params: types.PromptsVersionsParams = {}): Promise<types.Page<types.StoredPromptVersion>> {
    return this.transport.json({ method: "GET", path: `/v1/prompts/${segment(name)}/versions`, params });
  }

  /** The items of every page, from `after` on */
  versionsAll(name: string, params: types.PromptsVersionsParams = {}): AsyncGenerator<types.StoredPromptVersion> {
    return this.transport.items({ method: "GET", path: `/v1/prompts/${segment(name)}/versions`, params });
  }

  /** Add a version, unless the latest says the same */
  addVersion(name: string, params: types.PromptsAddVersionParams): Promise<types.StoredPromptVersion> {
    return this.transport.json({ method: "POST", path: `/v1/prompts/${segment(name)}/versions`, params });
  }

  /** Read a version */
  getVersion(name: string, version: number): Promise<types.StoredPromptVersion> {
    return this.transport.json({ method: "GET", path: `/v1/prompts/${segment(name)}/versions/${segment(version)}` });
  }

  /** Write a version that does not exist */
  putVersion(name: string, version: number, params: types.PromptsPutVersionParams): Promise<types.StoredPromptVersion> {
    return this.transport.json({
      method: "PUT",
      path: `/v1/prompts/${segment(name)}/versions/${segment(version)}`,
      params,
    });
  }

  /** Move a label, or set what it requires */
  setLabel(name: string, label: string, params: types.PromptsSetLabelParams = {}): Promise<types.Label> {
    return this.transport.json({
      method: "PUT",
      path: `/v1/prompts/${segment(name)}/labels/${segment(label)}`,
      params,
    });
  }

  /** Delete a label with its history */
  deleteLabel(name: string, label: string): Promise<types.Deleted> {
    return this.transport.json({ method: "DELETE", path: `/v1/prompts/${segment(name)}/labels/${segment(label)}` });
  }

  /** Return a label to its version before */
  rollBack(name: string, label: string, params: types.PromptsRollBackParams = {}): Promise<types.Label> {
    return this.transport.json({
      method: "POST",
      path: `/v1/prompts/${segment(name)}/labels/${segment(label)}/rollback`,
      params,
    });
  }

  /** Fill in a prompt */
  render(name: string, params: types.PromptsRenderParams = {}): Promise<types.Rendered> {
    return this.transport.json({ method: "POST", path: `/v1/prompts/${segment(name)}/render`, params });
  }
}

export class Reservations extends Group {
  /** List the reservations that are in flight, or whose process has died */
  list(tenant: string, params: types.ReservationsListParams = {}): Promise<types.Page<types.Reservation>> {
    return this.transport.json({ method: "GET", path: `/v1/admin/tenants/${segment(tenant)}/reservations`, params });
  }

  /** The items of every page, from `after` on */
  listAll(tenant: string, params: types.ReservationsListParams = {}): AsyncGenerator<types.Reservation> {
    return this.transport.items({ method: "GET", path: `/v1/admin/tenants/${segment(tenant)}/reservations`, params });
  }

  /** Give a reservation back to its caps */
  release(tenant: string, id: string): Promise<types.Deleted> {
    return this.transport.json({
      method: "DELETE",
      path: `/v1/admin/tenants/${segment(tenant)}/reservations/${segment(id)}`,
    });
  }
}

export class Runs extends Group {
  /** Read a stored run */
  get(id: string): Promise<types.Run> {
    return this.transport.json({ method: "GET", path: `/v1/runs/${segment(id)}` });
  }

  /** Each event. Leaving the loop stops it */
  getStream(
    id: string,
  ): AsyncGenerator<
    | ({ event: "text" } & types.RunPiece)
    | ({ event: "reasoning" } & types.RunPiece)
    | ({ event: "tool_arguments" } & types.RunPiece)
    | ({ event: "tool_call" } & types.ToolCall)
    | ({ event: "tool_result" } & types.ToolCall)
    | ({ event: "retry" } & types.RetryEvent)
    | ({ event: "step_started" } & types.WorkflowEvent)
    | ({ event: "step_finished" } & types.WorkflowEvent)
    | ({ event: "done" } & types.Run)
  > {
    return this.transport.events({ method: "GET", path: `/v1/runs/${segment(id)}` });
  }

  /** Delete a stored run */
  delete(id: string): Promise<types.Deleted> {
    return this.transport.json({ method: "DELETE", path: `/v1/runs/${segment(id)}` });
  }

  /** Go on with a run */
  resume(id: string, params: types.RunsResumeParams = {}): Promise<types.Run> {
    return this.transport.json({ method: "POST", path: `/v1/runs/${segment(id)}/resume`, params });
  }

  /** Each event. Leaving the loop stops it */
  resumeStream(
    id: string,
    params: types.RunsResumeParams = {},
  ): AsyncGenerator<
    | ({ event: "text" } & types.RunPiece)
    | ({ event: "reasoning" } & types.RunPiece)
    | ({ event: "tool_arguments" } & types.RunPiece)
    | ({ event: "tool_call" } & types.ToolCall)
    | ({ event: "tool_result" } & types.ToolCall)
    | ({ event: "retry" } & types.RetryEvent)
    | ({ event: "step_started" } & types.WorkflowEvent)
    | ({ event: "step_finished" } & types.WorkflowEvent)
    | ({ event: "done" } & types.Run)
  > {
    return this.transport.events({ method: "POST", path: `/v1/runs/${segment(id)}/resume`, params });
  }
}

export class Tenants extends Group {
  /** What a tenant has where it sets nothing, and every listed model */
  defaults(): Promise<types.TenantSettings> {
    return this.transport.json({ method: "GET", path: "/v1/admin/defaults" });
  }

  /** List tenants by id */
  list(params: types.TenantsListParams = {}): Promise<types.Page<types.Tenant>> {
    return this.transport.json({ method: "GET", path: "/v1/admin/tenants", params });
  }

  /** The items of every page, from `after` on */
  listAll(params: types.TenantsListParams = {}): AsyncGenerator<types.Tenant> {
    return this.transport.items({ method: "GET", path: "/v1/admin/tenants", params });
  }

  /** Read a tenant */
  get(tenant: string): Promise<types.Tenant> {
    return this.transport.json({ method: "GET", path: `/v1/admin/tenants/${segment(tenant)}` });
  }

  /** Create a tenant, or replace its settings */
  put(tenant: string, params: types.TenantsPutParams = {}): Promise<types.Tenant> {
    return this.transport.json({
      method: "PUT",
      path: `/v1/admin/tenants/${segment(tenant)}`,
      params,
      query: ["if_absent"],
    });
  }

  /** Merge into a tenant's settings; `null` removes a field, and `"default"` a limit */
  patch(tenant: string, params: types.TenantsPatchParams = {}): Promise<types.Tenant> {
    return this.transport.json({ method: "PATCH", path: `/v1/admin/tenants/${segment(tenant)}`, params });
  }

  /** Delete a tenant with its keys, documents and traces; its usage stays */
  delete(tenant: string): Promise<types.Deleted> {
    return this.transport.json({ method: "DELETE", path: `/v1/admin/tenants/${segment(tenant)}` });
  }
}

export class Tokens extends Group {
  /** Mint a short-lived token for one end user's browser */
  create(params: types.TokensCreateParams): Promise<types.TokensCreateReply> {
    return this.transport.json({ method: "POST", path: "/v1/tokens", params });
  }
}

export class Traces extends Group {
  /** Find a trace, of whichever tenant */
  find(id: string): Promise<types.TracesFindReply> {
    return this.transport.json({ method: "GET", path: `/v1/admin/traces/${segment(id)}` });
  }

  /** Search the tenant's traces, newest first */
  list(params: types.TracesListParams = {}): Promise<types.Page<types.Trace>> {
    return this.transport.json({ method: "GET", path: "/v1/traces", params });
  }

  /** The items of every page, from `after` on */
  listAll(params: types.TracesListParams = {}): AsyncGenerator<types.Trace> {
    return this.transport.items({ method: "GET", path: "/v1/traces", params });
  }

  /** Read the trace of one of the tenant's model calls */
  get(id: string): Promise<types.Trace> {
    return this.transport.json({ method: "GET", path: `/v1/traces/${segment(id)}` });
  }
}

export class Users extends Group {
  /** Erase all that is stored about an end user. Their usage keeps a pseudonym. */
  erase(id: string): Promise<types.Deleted> {
    return this.transport.json({ method: "DELETE", path: `/v1/users/${segment(id)}` });
  }
}

export class Workflows extends Group {
  /** List workflows */
  list(params: types.WorkflowsListParams = {}): Promise<types.Page<types.StoredWorkflow>> {
    return this.transport.json({ method: "GET", path: "/v1/workflows", params });
  }

  /** The items of every page, from `after` on */
  listAll(params: types.WorkflowsListParams = {}): AsyncGenerator<types.StoredWorkflow> {
    return this.transport.items({ method: "GET", path: "/v1/workflows", params });
  }

  /** Run a workflow */
  run(params: types.WorkflowsRunParams): Promise<types.Run> {
    return this.transport.json({ method: "POST", path: "/v1/workflows/run", params });
  }

  /** Each event. Leaving the loop stops it */
  runStream(
    params: types.WorkflowsRunParams,
  ): AsyncGenerator<
    | ({ event: "text" } & types.RunPiece)
    | ({ event: "reasoning" } & types.RunPiece)
    | ({ event: "tool_arguments" } & types.RunPiece)
    | ({ event: "tool_call" } & types.ToolCall)
    | ({ event: "tool_result" } & types.ToolCall)
    | ({ event: "retry" } & types.RetryEvent)
    | ({ event: "step_started" } & types.WorkflowEvent)
    | ({ event: "step_finished" } & types.WorkflowEvent)
    | ({ event: "done" } & types.Run)
  > {
    return this.transport.events({ method: "POST", path: "/v1/workflows/run", params });
  }

  /** Read a workflow */
  get(name: string): Promise<types.StoredWorkflow> {
    return this.transport.json({ method: "GET", path: `/v1/workflows/${segment(name)}` });
  }

  /** Store a workflow, as JSON or YAML */
  put(name: string, params: types.WorkflowsPutParams): Promise<types.StoredWorkflow> {
    return this.transport.json({ method: "PUT", path: `/v1/workflows/${segment(name)}`, params });
  }

  /** Delete a workflow */
  delete(name: string): Promise<types.Deleted> {
    return this.transport.json({ method: "DELETE", path: `/v1/workflows/${segment(name)}` });
  }
}

export class Routes {
  readonly agents: Agents;
  readonly answers: Answers;
  readonly audit: Audit;
  readonly billing: Billing;
  readonly conversations: Conversations;
  readonly documents: Documents;
  readonly evals: Evals;
  readonly facts: Facts;
  readonly feedback: Feedback;
  readonly gaps: Gaps;
  readonly gateway: Gateway;
  readonly guardrails: Guardrails;
  readonly health: Health;
  readonly keys: Keys;
  readonly maintenance: Maintenance;
  readonly mcp: Mcp;
  readonly models: Models;
  readonly namespaces: Namespaces;
  readonly prompts: Prompts;
  readonly reservations: Reservations;
  readonly runs: Runs;
  readonly tenants: Tenants;
  readonly tokens: Tokens;
  readonly traces: Traces;
  readonly users: Users;
  readonly workflows: Workflows;

  constructor(transport: Transport) {
    this.agents = new Agents(transport);
    this.answers = new Answers(transport);
    this.audit = new Audit(transport);
    this.billing = new Billing(transport);
    this.conversations = new Conversations(transport);
    this.documents = new Documents(transport);
    this.evals = new Evals(transport);
    this.facts = new Facts(transport);
    this.feedback = new Feedback(transport);
    this.gaps = new Gaps(transport);
    this.gateway = new Gateway(transport);
    this.guardrails = new Guardrails(transport);
    this.health = new Health(transport);
    this.keys = new Keys(transport);
    this.maintenance = new Maintenance(transport);
    this.mcp = new Mcp(transport);
    this.models = new Models(transport);
    this.namespaces = new Namespaces(transport);
    this.prompts = new Prompts(transport);
    this.reservations = new Reservations(transport);
    this.runs = new Runs(transport);
    this.tenants = new Tenants(transport);
    this.tokens = new Tokens(transport);
    this.traces = new Traces(transport);
    this.users = new Users(transport);
    this.workflows = new Workflows(transport);
  }
}
