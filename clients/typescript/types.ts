// What Whorl takes and gives. Generated from docs/openapi.yaml by `python -m clients.generator`.

export type Page<Item> = { data: Item[]; next_cursor: string | null; warnings?: string[] };

export type Health = {
  status: "ok";
  warnings?: string[];
};

/** For a tenant, a field that is left out or is `"default"` is as the configuration has it, and `null` lifts it. Elsewhere neither limits */
export type Limits = {
  daily_tokens?: number | string | null;
  monthly_tokens?: number | string | null;
  daily_usd?: string | number | null;
  monthly_usd?: string | number | null;
  daily_requests?: number | string | null;
  monthly_requests?: number | string | null;
  daily_answers?: number | string | null;
  monthly_answers?: number | string | null;
  /** For a tenant, a key or a token */
  tokens_per_minute?: number | string | null;
  /** For a tenant, a key or a token */
  requests_per_minute?: number | string | null;
  /** For a tenant, a key or a token */
  concurrent_requests?: number | string | null;
};

export type Guardrail = {
  kind: "blocklist" | "regex" | "pii" | "moderation" | "injection";
  name?: string;
  action?: "block" | "redact" | "mask" | "flag";
  stages?: ("input" | "output")[];
  terms?: string[];
  match?: "word" | "substring";
  pattern?: string;
  types?: ("email" | "phone" | "credit_card" | "iban" | "us_ssn" | "ip_address" | "api_key" | "person" | "location")[];
  allow?: string[];
  ner_model?: string;
  language?: string;
  model?: string;
  chat_model?: string;
  classifier_model?: string;
  threshold?: number;
};

/** What its answers use where a request names nothing */
export type TenantSettingsAnswers = {
  model?: string | null;
  instructions?: string | null;
  budget?: number | null;
  max_tokens?: number | null;
  checker?: "lexical" | "nli" | "judge" | null;
  cascade?: boolean | null;
  policy?: "annotate" | "strip" | "refuse" | null;
  /** Its text for no answer under each language tag or `default` */
  not_found?: Record<string, string | null>;
};

export type TenantSettingsCache = {
  exact?: boolean;
  /** Needs an `embedding_model` in the configuration */
  semantic?: boolean;
};

export type TenantSettingsTraces = {
  /** Keep requests and replies beside their traces */
  text?: boolean;
  retention_days?: number | null;
};

export type TenantSettingsStorage = {
  max_bytes?: number | string | null;
  max_documents?: number | string | null;
};

export type TenantSettings = {
  models?: string[] | null;
  /** The operator's own notes, up to 16 KiB */
  metadata?: Record<string, unknown> | null;
  conversation_retention_days?: number | null;
  /** 0 keeps no response */
  response_retention_days?: number | null;
  /** Each field replaces that of the configuration's `[limits]` */
  limits?: Limits | null;
  project_limits?: Record<string, Limits | null>;
  /** For each end user alike */
  user_limits?: Limits | null;
  guardrails?: Guardrail[] | null;
  /** An IANA name or an offset. By default UTC. */
  time_zone?: string | null;
  /** What its answers use where a request names nothing */
  answers?: TenantSettingsAnswers | null;
  cache?: TenantSettingsCache;
  traces?: TenantSettingsTraces;
  storage?: TenantSettingsStorage | null;
  /** The tenant that owns each */
  shared_namespaces?: Record<string, string>;
  allowed_origins?: string[];
  disabled?: boolean;
};

export type BillingCapsParams = {
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

export type Amount = {
  tokens: number;
  /** An exact decimal. Calls to a model without a price add nothing. */
  usd: string;
};

export type Spend = {
  tokens: number;
  /** An exact decimal. Calls to a model without a price add nothing. */
  usd: string;
  token_limit: number | null;
  usd_limit: string | null;
  /** Counted only under a quota */
  requests?: number | null;
  request_limit?: number | null;
  /** Counted only under a quota */
  answers?: number | null;
  answer_limit?: number | null;
  unsettled: Amount;
  resets_at: string;
};

export type TenantCapsRefusal = {
  scope: "tenant" | "project" | "user";
  period: "day" | "month";
  unit: "tokens" | "usd" | "requests" | "answers";
  at: string;
  trace_id: string;
};

export type TenantCaps = {
  id: string;
  disabled: boolean;
  day: Spend;
  month: Spend;
  /** The latest under each cap that has refused a call in its current period */
  refusals: TenantCapsRefusal[];
};

export type TenantsListParams = {
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

export type Tenant = {
  models?: string[] | null;
  /** The operator's own notes, up to 16 KiB */
  metadata?: Record<string, unknown> | null;
  conversation_retention_days?: number | null;
  /** 0 keeps no response */
  response_retention_days?: number | null;
  /** Each field replaces that of the configuration's `[limits]` */
  limits?: Limits | null;
  project_limits?: Record<string, Limits | null>;
  /** For each end user alike */
  user_limits?: Limits | null;
  guardrails?: Guardrail[] | null;
  /** An IANA name or an offset. By default UTC. */
  time_zone?: string | null;
  /** What its answers use where a request names nothing */
  answers?: TenantSettingsAnswers | null;
  cache?: TenantSettingsCache;
  traces?: TenantSettingsTraces;
  storage?: TenantSettingsStorage | null;
  /** The tenant that owns each */
  shared_namespaces?: Record<string, string>;
  allowed_origins?: string[];
  disabled?: boolean;
  id: string;
  created_at: string;
};

export type TenantsPutParams = {
  models?: string[] | null;
  /** The operator's own notes, up to 16 KiB */
  metadata?: Record<string, unknown> | null;
  conversation_retention_days?: number | null;
  /** 0 keeps no response */
  response_retention_days?: number | null;
  /** Each field replaces that of the configuration's `[limits]` */
  limits?: Limits | null;
  project_limits?: Record<string, Limits | null>;
  /** For each end user alike */
  user_limits?: Limits | null;
  guardrails?: Guardrail[] | null;
  /** An IANA name or an offset. By default UTC. */
  time_zone?: string | null;
  /** What its answers use where a request names nothing */
  answers?: TenantSettingsAnswers | null;
  cache?: TenantSettingsCache;
  traces?: TenantSettingsTraces;
  storage?: TenantSettingsStorage | null;
  /** The tenant that owns each */
  shared_namespaces?: Record<string, string>;
  allowed_origins?: string[];
  disabled?: boolean;
  /** One that exists is then a 409 */
  if_absent?: boolean;
};

export type TenantsPatchParams = {
  models?: string[] | null;
  /** The operator's own notes, up to 16 KiB */
  metadata?: Record<string, unknown> | null;
  conversation_retention_days?: number | null;
  /** 0 keeps no response */
  response_retention_days?: number | null;
  /** Each field replaces that of the configuration's `[limits]` */
  limits?: Limits | null;
  project_limits?: Record<string, Limits | null>;
  /** For each end user alike */
  user_limits?: Limits | null;
  guardrails?: Guardrail[] | null;
  /** An IANA name or an offset. By default UTC. */
  time_zone?: string | null;
  /** What its answers use where a request names nothing */
  answers?: TenantSettingsAnswers | null;
  cache?: TenantSettingsCache;
  traces?: TenantSettingsTraces;
  storage?: TenantSettingsStorage | null;
  /** The tenant that owns each */
  shared_namespaces?: Record<string, string>;
  allowed_origins?: string[];
  disabled?: boolean;
};

export type Deleted = {
  id: string;
  deleted: true;
};

export type KeysListParams = {
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

export type Key = {
  allow: string[] | null;
  models?: string[] | null;
  scopes: string[];
  limits: Limits | null;
  id: string;
  name: string | null;
  project: string | null;
  created_at: string;
  expires_at: string | null;
};

export type KeysCreateParams = {
  name?: string;
  project?: string;
  /** Only of rates and concurrency */
  limits?: Limits | null;
  /** Of documents; `*` is all */
  scopes?: string[];
  /** The only routes that it may call */
  allow?: ("generate" | "traces" | "query" | "models" | "usage" | "tokens")[] | null;
  models?: string[] | null;
  expires_at?: string;
};

export type KeysCreateReply = {
  allow: string[] | null;
  models?: string[] | null;
  scopes: string[];
  limits: Limits | null;
  id: string;
  name: string | null;
  project: string | null;
  created_at: string;
  expires_at: string | null;
  key: string;
};

export type ReservationsListParams = {
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

export type PromptUsed = {
  name: string;
  version: number | null;
  arm: string | null;
};

export type Reservation = {
  id: string;
  at: string;
  day: string;
  tenant: string;
  project: string | null;
  key_id: string | null;
  /** A pseudonym */
  user: string | null;
  trace_id: string;
  prompt?: PromptUsed | null;
  model: string;
  provider: string;
  /** The template of the request's path */
  route?: string | null;
  eval?: boolean;
  tokens: number;
  /** An exact decimal. Calls to a model without a price add nothing. */
  usd: string;
  deadline: string;
};

export type AuditListParams = {
  tenant?: string;
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

export type AuditEntryChange = {
  field: string;
  from?: unknown;
  to?: unknown;
};

export type AuditEntry = {
  /** The request's `x-whorl-trace-id` */
  id: string;
  at: string;
  action: string;
  tenant: string | null;
  /** The path's namespace, name, version and label */
  target: Record<string, string>;
  /** The header `x-whorl-actor` */
  actor: string | null;
  address: string | null;
  /** Null if it is not known how the request ended */
  status: number | null;
  changes: AuditEntryChange[];
};

export type Feedback = {
  trace_id?: string;
  rating: "up" | "down";
  comment: string | null;
  at?: string;
};

export type TraceTextPart = {
  type: "reasoning" | "text" | "tool_call" | "tool_result" | "retry" | "step_output";
  /** Of the tool, or of the workflow's step */
  name: string | null;
  text: string;
  cut: boolean;
};

/** If the tenant keeps it. Up to 64 KiB of each text, and of the parts of each type. */
export type TraceText = {
  request: string;
  /** The body of a vendor's whole reply, or else the answer's text */
  reply: string;
  parts?: TraceTextPart[];
  error?: string | null;
};

/** The sum over all attempts. The four kinds of token do not overlap. */
export type Usage = {
  input_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  output_tokens: number;
  total_tokens: number;
  /** An exact decimal, or null for a model without a price */
  usd: string | null;
  /** The provider never gave its final count */
  estimated: boolean;
};

export type Error = {
  /** A trace leaves out that of a 400 */
  message?: string;
  type: string;
  code: string;
  /** Whose cap or limit refused the call */
  scope?: "tenant" | "project" | "user" | "key" | "token" | "address";
  limit?: "requests_per_minute" | "tokens_per_minute" | "concurrent_requests" | "failed_auth_per_minute";
  unit?: "tokens" | "usd" | "requests" | "answers";
  /** Whether the same request may succeed soon */
  retryable?: boolean;
  period?: "day" | "month";
  resets_at?: string;
};

export type TraceSpan = {
  name: string;
  started_at: string;
  duration_ms: number;
  attributes: Record<string, string>;
};

export type TracesFindReply = {
  user?: string | null;
  by_token?: boolean;
  feedback?: Feedback;
  traceparent?: string | null;
  /** If the tenant keeps it. Up to 64 KiB of each text, and of the parts of each type. */
  text?: TraceText;
  id: string;
  route: string;
  key_id?: string | null;
  project?: string | null;
  started_at: string;
  duration_ms: number;
  method?: string;
  model?: string | null;
  prompt?: PromptUsed | null;
  run_id?: string;
  eval_run?: string;
  withheld?: number;
  /** The version of the frame around the evidence */
  prompt_model?: string;
  usage?: Usage;
  /** The cache that served */
  cache?: "exact" | "semantic" | null;
  warnings?: string[];
  status?: string;
  evidence?: Record<string, unknown>[];
  /** Each hit, with its `outcome` */
  considered?: Record<string, unknown>[];
  claims?: Record<string, unknown>[];
  error?: Error;
  spans?: TraceSpan[];
  tenant: string;
};

export type BillingEventsParams = {
  tenant?: string;
  /** The first day, in each tenant's calendar */
  from?: string;
  /** The last day, included */
  to?: string;
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

/** The sum over all attempts. The four kinds of token do not overlap. */
export type UsageEvent = {
  id: string;
  at: string;
  day: string;
  tenant: string;
  project: string | null;
  key_id: string | null;
  /** A pseudonym */
  user: string | null;
  trace_id: string;
  prompt?: PromptUsed | null;
  model: string;
  provider: string;
  /** The template of the request's path */
  route?: string | null;
  eval?: boolean;
  input_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  output_tokens: number;
  total_tokens: number;
  /** An exact decimal, or null for a model without a price */
  usd: string | null;
  /** The provider never gave its final count */
  estimated: boolean;
  outcome: string;
};

export type BillingReportParams = {
  tenant?: string;
  /** The first day, in each tenant's calendar */
  from?: string;
  /** The last day, included */
  to?: string;
  /** Any of day, month, model, provider, project, key, user, prompt, route and eval, with commas */
  by?: string;
  /** Sums all tenants together */
  combined?: boolean;
};

/** The sums of one group, with a field for each dimension of its report */
export type UsageLine = {
  tenant?: string;
  day?: string;
  month?: string;
  model?: string;
  provider?: string;
  project?: string | null;
  key?: string | null;
  user?: string | null;
  prompt?: string | null;
  route?: string | null;
  eval?: boolean;
  requests: number;
  calls: number;
  estimated_calls: number;
  unpriced_calls: number;
  input_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  output_tokens: number;
  total_tokens: number;
  /** An exact decimal. Unpriced calls add nothing. */
  usd: string;
  unsettled_tokens: number;
  unsettled_usd: string;
};

export type BillingReportReply = {
  data: UsageLine[];
};

export type MaintenanceRunReply = {
  expired: number;
  webhooks_delivered: number;
  /** Another call would find more to do */
  more: boolean;
};

/** A document must meet every condition. See memory.md. */
export type Filter = {
  tags?: string | string[];
  any_tags?: string | string[];
  type?: string | string[];
  user?: string | string[];
  metadata?: Record<string, unknown>;
  importance?: Record<string, unknown>;
  created_at?: Record<string, unknown>;
};

export type PromptReferenceExperimentItem = {
  name?: string;
  version?: number;
  label?: string;
  weight: number;
};

export type PromptReference = {
  name?: string;
  version?: number;
  label?: string;
  unit?: string;
  variables?: Record<string, unknown>;
  experiment?: PromptReferenceExperimentItem[];
};

export type TokensCreateParams = {
  user: string;
  namespaces?: string[];
  /** Among those of the key */
  scopes?: string[];
  allow?: ("generate" | "traces" | "query" | "models" | "usage")[];
  limits?: Limits | null;
  /** What every document that it finds must meet */
  filter?: Filter;
  /** The settings below that the browser may give. Any other has the value that is given here */
  may_set?: (
    | "instructions"
    | "prompt"
    | "model"
    | "max_tokens"
    | "policy"
    | "checker"
    | "cascade"
    | "budget"
    | "rerank"
    | "guardrails"
  )[];
  instructions?: string;
  prompt?: string | PromptReference;
  model?: string;
  max_tokens?: number;
  policy?: "annotate" | "strip" | "refuse";
  checker?: "lexical" | "nli" | "judge";
  cascade?: boolean;
  budget?: number;
  rerank?: boolean;
  guardrails?: Guardrail[] | null;
  /** Seconds */
  expires_in?: number;
};

export type TokensCreateReply = {
  user: string;
  namespaces: string[];
  token: string;
  expires_at: string;
};

export type BillingUsageParams = {
  /** The key's project, or the user in `x-whorl-user` */
  scope?: "tenant" | "project" | "user";
};

export type BillingUsageReply = {
  day: Spend;
  month: Spend;
};

export type NamespacesListParams = {
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

export type Namespace = {
  id: string;
  language: string;
  documents: number;
  /** Of all versions */
  bytes: number;
  /** Another tenant owns it */
  shared: boolean;
  pending: number;
};

export type NamespacesPutParams = {
  language?: string;
};

export type DocumentsDeleteManyParams = {
  ids?: string[];
  filter?: Filter;
  /** `SOURCE`, or `SOURCE//PATH` of a file or folder */
  source?: string;
  /** The ids of documents, and the paths of files, that stay */
  keep?: string[];
  dry_run?: boolean;
};

export type DocumentsDeleteManyReply = {
  deleted: number;
  /** The first 10,000, with `source`, `keep` or `dry_run` */
  ids?: string[];
};

export type NamespacesReindexReply = {
  indexed: number;
  embedded: number;
  remaining: number;
  usage?: Usage;
  warnings?: string[];
};

export type NamespacesCompactParams = {
  older_than_days?: number;
  max_bytes?: number;
  model?: string;
  /** The `next_cursor` of the call before */
  after?: string;
};

export type NamespacesCompactReply = {
  compacted: number;
  summaries: string[];
  next_cursor: string | null;
  usage?: Usage;
  warnings?: string[];
};

export type DocumentsListParams = {
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
  /** A page with text ends at 4 MiB */
  text?: boolean;
  filter?: Filter;
};

export type StoredDocument = {
  title?: string | null;
  url?: string | null;
  tags?: string[];
  metadata?: Record<string, unknown> | null;
  type?: "document" | "conversation" | "workflow" | "episodic" | "fact";
  importance?: number;
  /** If it is left out, it stays as it was. So do `scopes`, `sensitive` and `expires_at` */
  user?: string | null;
  scopes?: string[];
  sensitive?: boolean;
  created_at?: string | null;
  expires_at?: string | null;
  source_file?: string | null;
  id: string;
  version: number;
  stored_at: string;
  text?: string;
};

export type Document = {
  title?: string | null;
  url?: string | null;
  tags?: string[];
  metadata?: Record<string, unknown> | null;
  type?: "document" | "conversation" | "workflow" | "episodic" | "fact";
  importance?: number;
  /** If it is left out, it stays as it was. So do `scopes`, `sensitive` and `expires_at` */
  user?: string | null;
  scopes?: string[];
  sensitive?: boolean;
  created_at?: string | null;
  expires_at?: string | null;
  source_file?: string | null;
  id: string;
  text: string;
};

export type DocumentsStoreParams = {
  documents: Document[];
  /** That of the namespace. By default it is guessed. */
  language?: string;
  dry_run?: boolean;
};

export type DocumentResult = {
  id: unknown;
  status: "created" | "updated" | "unchanged" | "failed" | "skipped" | "read";
  version?: number;
  /** Where a row of a file begins */
  line?: number;
  error?: Error;
  /** Why a file is skipped */
  reason?: string;
  /** What a preview has read */
  document?: Record<string, unknown>;
};

export type DocumentsStoreReply = {
  usage?: Usage;
  warnings?: string[];
  results: DocumentResult[];
  pending?: number;
};

export type DocumentsGetParams = {
  /** By default the latest */
  version?: number;
};

export type DocumentsPatchParams = {
  title?: string | null;
  url?: string | null;
  tags?: string[];
  metadata?: Record<string, unknown> | null;
  type?: "document" | "conversation" | "workflow" | "episodic" | "fact";
  importance?: number;
  /** If it is left out, it stays as it was. So do `scopes`, `sensitive` and `expires_at` */
  user?: string | null;
  scopes?: string[];
  sensitive?: boolean;
  created_at?: string | null;
  expires_at?: string | null;
  source_file?: string | null;
};

export type DocumentsPatchReply = {
  id: unknown;
  status: "created" | "updated" | "unchanged" | "failed" | "skipped" | "read";
  version?: number;
  /** Where a row of a file begins */
  line?: number;
  error?: Error;
  /** Why a file is skipped */
  reason?: string;
  /** What a preview has read */
  document?: Record<string, unknown>;
  pending?: number;
};

export type DocumentsVersionsParams = {
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

export type DocumentsRestoreParams = {
  version: number;
  /** The id of a new document to hold it, so that the latest version stays too */
  as?: string;
};

export type FactsRememberParamsMessage = {
  role: "user" | "assistant";
  content: string;
};

export type FactsRememberParams = {
  /** Needed unless `x-whorl-user` names the end user */
  user?: string;
  facts?: string[];
  messages?: FactsRememberParamsMessage[];
  /** Draws the facts from `messages` */
  model?: string;
  tags?: string[];
  sensitive?: boolean;
};

export type FactResultSuperseded = {
  version?: number;
  text?: string;
};

export type FactResult = {
  text: string;
  status: "created" | "updated" | "unchanged" | "failed";
  /** Of the document that holds it */
  id?: string;
  version?: number;
  superseded?: FactResultSuperseded | null;
  error?: Error;
};

export type FactsRememberReply = {
  usage?: Usage;
  warnings?: string[];
  results: FactResult[];
};

export type DocumentsUploadParams = {
  title?: string;
  url?: string;
  tags?: string[];
  metadata?: Record<string, unknown>;
  type?: "document" | "conversation" | "workflow" | "episodic" | "fact";
  importance?: number;
  /** An empty one lifts it, as for `scopes` and `expires_at` */
  user?: string;
  scopes?: string[];
  sensitive?: boolean;
  created_at?: string;
  expires_at?: string;
  /** `source_file` is then `SOURCE//ID` */
  source?: string;
  source_file?: string;
  language?: string;
  dry_run?: boolean;
  /** Return the documents, and store nothing */
  preview?: boolean;
};

export type DocumentsUploadReply = {
  usage?: Usage;
  warnings?: string[];
  results: DocumentResult[];
  pending?: number;
  /** Documents of an earlier upload that the file no longer holds */
  deleted?: number;
};

export type DocumentsSearchParamsWeights = {
  relevance?: number;
  importance?: number;
  recency?: number;
};

export type DocumentsSearchParams = {
  query: string;
  limit?: number;
  /** Further ones */
  namespaces?: string[];
  filter?: Filter;
  strategy?: "keyword" | "vector" | "hybrid";
  fusion?: "scores" | "rrf";
  rrf_k?: number;
  weights?: DocumentsSearchParamsWeights;
  mmr_lambda?: number;
  rerank?: boolean;
  expand_parents?: boolean;
  one_per_document?: boolean;
};

export type HitParent = {
  id?: string;
  text?: string;
};

export type Hit = {
  title: string | null;
  /** It opens at the page or heading */
  url: string | null;
  tags?: string[];
  metadata?: Record<string, unknown> | null;
  type?: "document" | "conversation" | "workflow" | "episodic" | "fact";
  importance?: number;
  /** If it is left out, it stays as it was. So do `scopes`, `sensitive` and `expires_at` */
  user?: string | null;
  scopes?: string[];
  sensitive?: boolean;
  created_at?: string | null;
  expires_at?: string | null;
  source_file?: string | null;
  namespace: string;
  document_id: string;
  version: number;
  page: number | null;
  /** Outermost first */
  headings: string[];
  /** The row that names the columns, if it begins within a table */
  table_head?: string | null;
  /** The sentence that introduces the list, if it begins within one */
  lead_in?: string | null;
  start: number;
  end: number;
  text: string;
  score: number;
  parent?: HitParent;
  breakdown: Record<string, number>;
};

export type DocumentsSearchReply = {
  usage?: Usage;
  warnings?: string[];
  hits: Hit[];
};

export type AnswersCreateParamsHistoryItem = {
  role: "user" | "assistant";
  content: string;
};

export type AnswersCreateParamsWindow = {
  from?: string;
  to?: string;
  last_days?: number;
};

export type AnswersCreateParams = {
  /** Up to 8 parts */
  query: string | string[];
  guardrails?: Guardrail[] | null;
  history?: AnswersCreateParamsHistoryItem[];
  /** Keeps the turn under this id, in place of `history` */
  conversation?: string;
  /** The namespace of the end user's memories */
  memories?: string;
  instructions?: string;
  window?: AnswersCreateParamsWindow;
  /** Tokens of evidence */
  budget?: number;
  checker?: "lexical" | "nli" | "judge";
  cascade?: boolean;
  policy?: "annotate" | "strip" | "refuse";
  /** Chooses the tenant's text for no answer */
  language?: string;
  namespace?: string;
  namespaces?: string[];
  /** How many passages to look for */
  limit?: number;
  filter?: Filter;
  strategy?: "keyword" | "vector" | "hybrid";
  rerank?: boolean;
  model?: string;
  /** The end user */
  user?: string;
  max_tokens?: number;
  temperature?: number;
  stop?: string | string[];
};

export type ClaimSpan = {
  marker: string;
  start: number;
  end: number;
  text: string;
};

export type Claim = {
  /** What decided the verdict, with offsets in its document */
  spans: ClaimSpan[];
  checker: "lexical" | "nli" | "judge";
  checker_failed: boolean;
  text: string;
  start: number;
  end: number;
  verdict: "supported" | "contradicted" | "unsupported";
  /** The probability that it is supported */
  score: number;
  /** The markers of the passages that decided the verdict */
  evidence: string[];
};

export type Evidence = {
  namespace: string;
  document_id: string;
  version: number;
  title: string | null;
  /** It opens at the page or heading */
  url: string | null;
  page: number | null;
  /** Outermost first */
  headings: string[];
  /** The row that names the columns, if it begins within a table */
  table_head?: string | null;
  /** The sentence that introduces the list, if it begins within one */
  lead_in?: string | null;
  start: number;
  end: number;
  text: string;
  score: number;
  marker: string;
};

export type Answer = {
  status: "supported" | "partly_supported" | "unsupported" | "contradicted" | "not_found" | "small_talk";
  claims: Claim[];
  /** Claims that the policy has kept back */
  withheld: number;
  /** With the markers that the verdicts give */
  cited_answer: string;
  model: string;
  usage: Usage;
  /** The cache that served */
  cache: "exact" | "semantic" | null;
  warnings: string[];
  finish_reason: string;
  trace_id: string;
  answer: string;
  evidence: Evidence[];
};

export type EvidenceEvent = {
  evidence: Evidence[];
};

export type ChunkEvent = {
  text: string;
};

export type Verification = {
  status: "supported" | "partly_supported" | "unsupported" | "contradicted" | "not_found" | "small_talk";
  claims: Claim[];
  /** Claims that the policy has kept back */
  withheld: number;
  /** With the markers that the verdicts give */
  cited_answer: string;
};

export type AnswerSummary = {
  model: string;
  usage: Usage;
  /** The cache that served */
  cache: "exact" | "semantic" | null;
  warnings: string[];
  finish_reason: string;
  trace_id: string;
};

export type ConversationsListParams = {
  /** The end user, unless a token or `x-whorl-user` names one */
  user?: string;
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

export type Conversation = {
  id: string;
  user: string | null;
  last_query: string;
  updated_at: string;
  expires_at: string;
};

export type ConversationsGetParams = {
  /** The end user, unless a token or `x-whorl-user` names one */
  user?: string;
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

export type Turn = {
  trace_id: string;
  at: string;
  query: string;
  /** Null, and without the fields below, if it is erased or not for this reader */
  answer: string | null;
  cited_answer?: string;
  model?: string;
  status?: string;
  withheld?: number;
  finish_reason?: string;
  /** Its passages without their text */
  evidence?: Record<string, unknown>[];
};

export type ConversationsGetReply = {
  id?: string;
  user?: string | null;
  turns: Turn[];
  next_cursor: string | null;
};

export type ConversationsDeleteParams = {
  /** The end user, unless a token or `x-whorl-user` names one */
  user?: string;
};

export type FeedbackCreateParams = {
  trace_id: string;
  rating: "up" | "down";
  comment?: string;
  /** The trace must be this end user's */
  user?: string;
};

export type GapsListParams = {
  namespace?: string;
  /** Only questions since then */
  from?: string;
  /** A page has up to 100 */
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

export type DocumentReference = {
  namespace: string;
  document_id: string;
  version: number;
};

export type Gap = {
  id: string;
  status: "open" | "closed";
  count: number;
  not_found?: number;
  unsupported?: number;
  rated_down?: number;
  namespaces: string[];
  /** Its commonest wording, if the tenant keeps texts */
  question: string | null;
  /** The questions that it leans on */
  history?: Record<string, unknown>[];
  also_asked?: string[];
  comments?: string[];
  nearest_document: DocumentReference | null;
  closed_by: DocumentReference | null;
  first_asked_at?: string;
  last_asked_at?: string;
  /** The latest five */
  trace_ids?: string[];
};

export type McpSendParams = {
  jsonrpc: "2.0";
  id?: string | number;
  method?: string;
  params?: Record<string, unknown>;
};

export type AnswersVerifyParams = {
  claims?: string[];
  answer?: string;
  /** What a bare yes or no in the `answer` replies to */
  question?: string;
  /** The first has the marker S1 */
  evidence: string | string[];
  checker?: "lexical" | "nli" | "judge";
  cascade?: boolean;
};

export type AnswersVerifyReply = {
  status: "supported" | "partly_supported" | "unsupported" | "contradicted" | "not_found";
  claims: Claim[];
  usage: Usage;
  warnings: string[];
};

export type GuardrailsCheckParams = {
  text?: string;
  texts?: string[];
  stage?: "input" | "output";
  guardrails?: Guardrail[] | null;
  user?: string;
};

export type GuardVerdictFinding = {
  type: string;
  start: number;
  end: number;
  guardrail: string;
  action: "block" | "redact" | "mask" | "flag";
};

export type GuardVerdict = {
  action: "allow" | "redact" | "block";
  /** Empty if it is blocked */
  text: string;
  findings: GuardVerdictFinding[];
};

export type GuardrailsCheckReplyOption = {
  results: GuardVerdict[];
};

export type PromptsListParams = {
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

export type Requirement = {
  suite: string;
  model?: string | null;
};

export type LabelHistoryItem = {
  at: string;
  action: "move" | "override" | "rollback" | "require";
  version: number | null;
  /** A key's id, or null for the admin token */
  by: string | null;
  suite?: string | null;
  run?: string | null;
  reason?: string | null;
};

export type Label = {
  version: number | null;
  requires: Requirement | null;
  run?: string | null;
  drift: string[];
  history: LabelHistoryItem[];
};

export type Prompt = {
  name: string;
  latest: number;
  labels: Record<string, Label>;
  inherited: boolean;
};

export type PromptsVersionsParams = {
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

export type StoredPromptVersion = {
  id: string;
  name?: string | null;
  version: number;
  created_at: string;
  description?: string | null;
  template: string;
  role: "system" | "user";
  variables?: Record<string, unknown>;
  model?: string | null;
  temperature?: number | null;
  max_tokens?: number | null;
};

export type Variables = {
  type?: "string" | "integer" | "number" | "boolean";
  default?: unknown;
  description?: string;
};

export type PromptsAddVersionParams = {
  name?: string;
  version?: number;
  description?: string;
  template: string;
  role?: "system" | "user";
  variables?: Record<string, Variables>;
  model?: string;
  temperature?: number;
  max_tokens?: number;
};

export type PromptsPutVersionParams = {
  name?: string;
  version?: number;
  description?: string;
  template: string;
  role?: "system" | "user";
  variables?: Record<string, Variables>;
  model?: string;
  temperature?: number;
  max_tokens?: number;
};

export type PromptsSetLabelParams = {
  version?: number;
  requires?: Requirement | null;
  /** Why it moves without a passing run */
  override?: string;
};

export type PromptsRollBackParams = {
  /** A label that is at another version is then a 409 */
  from?: number;
};

export type PromptsRenderParams = {
  name?: string;
  version?: number;
  label?: string;
  unit?: string;
  variables?: Record<string, unknown>;
  experiment?: PromptReferenceExperimentItem[];
};

export type Rendered = {
  name: string;
  model?: string | null;
  temperature?: number | null;
  max_tokens?: number | null;
  version: number;
  arm: string | null;
  role: "system" | "user";
  text: string;
};

export type AgentsListParams = {
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

/** `agent`, `input`, `history`, `stream`, `user` and `guardrails` belong to a run */
export type StoredAgent = {
  description?: string;
  instructions?: string;
  prompt?: string | PromptReference;
  variables?: Record<string, unknown>;
  unit?: string;
  model?: string;
  tools?: (string | Record<string, unknown>)[];
  namespace?: string;
  /** Further ones to search */
  namespaces?: string[];
  grounded?: boolean;
  max_steps?: number;
  step_retries?: number;
  max_usd?: string | number;
  temperature?: number;
  max_tokens?: number;
  response_format?: Record<string, unknown>;
  /** This or a `policy` has its answer checked */
  checker?: "lexical" | "nli" | "judge";
  policy?: "annotate" | "strip" | "refuse";
  agent?: string;
  input?: string | unknown[];
  history?: Record<string, unknown>[];
  stream?: boolean;
  user?: string;
  guardrails?: Guardrail[] | null;
  id: string;
  name: string;
  /** It is the operator's */
  inherited: boolean;
};

export type AgentsRunParams = {
  description?: string;
  instructions?: string;
  prompt?: string | PromptReference;
  variables?: Record<string, unknown>;
  unit?: string;
  model?: string;
  tools?: (string | Record<string, unknown>)[];
  namespace?: string;
  /** Further ones to search */
  namespaces?: string[];
  grounded?: boolean;
  max_steps?: number;
  step_retries?: number;
  max_usd?: string | number;
  temperature?: number;
  max_tokens?: number;
  response_format?: Record<string, unknown>;
  /** This or a `policy` has its answer checked */
  checker?: "lexical" | "nli" | "judge";
  policy?: "annotate" | "strip" | "refuse";
  agent?: string;
  input?: string | unknown[];
  history?: Record<string, unknown>[];
  user?: string;
  guardrails?: Guardrail[] | null;
};

/** Of an agent with a `checker` or a `policy` */
export type RunVerification = {
  status: "supported" | "partly_supported" | "unsupported" | "contradicted" | "not_found" | "small_talk";
  claims: Claim[];
  /** Claims that the policy has kept back */
  withheld: number;
  /** With the markers that the verdicts give */
  cited_answer: string;
  evidence: Evidence[];
  /** The documents that its supported claims quote */
  sources: string[];
};

export type ToolCall = {
  id: string;
  name: string;
  arguments?: unknown;
  outcome?: "ok" | "failed" | "refused" | "unknown" | null;
  output?: string | null;
  /** In an event */
  step?: number;
  workflow_step?: string;
};

export type Run = {
  run_id: string;
  status: "completed" | "requires_action" | "unfinished" | "failed";
  answer?: string | null;
  /** Of an agent with a `checker` or a `policy` */
  verification?: RunVerification;
  /** Why it can never go on */
  failure?: string;
  model?: string;
  output: unknown;
  tool_calls?: ToolCall[];
  steps: Record<string, unknown>[];
  usage?: Usage;
  warnings?: string[];
  trace_id?: string;
};

export type RunPiece = {
  step: number;
  text: string;
  /** Of a tool's call */
  id?: string | null;
  name?: string | null;
  workflow_step?: string;
};

export type RetryEvent = {
  step: number;
  reason: string;
};

export type WorkflowEvent = {
  workflow_step: string;
  output?: unknown;
};

export type AgentsPutParams = {
  description?: string;
  instructions?: string;
  prompt?: string | PromptReference;
  variables?: Record<string, unknown>;
  unit?: string;
  model?: string;
  tools?: (string | Record<string, unknown>)[];
  namespace?: string;
  /** Further ones to search */
  namespaces?: string[];
  grounded?: boolean;
  max_steps?: number;
  step_retries?: number;
  max_usd?: string | number;
  temperature?: number;
  max_tokens?: number;
  response_format?: Record<string, unknown>;
  /** This or a `policy` has its answer checked */
  checker?: "lexical" | "nli" | "judge";
  policy?: "annotate" | "strip" | "refuse";
  agent?: string;
  input?: string | unknown[];
  history?: Record<string, unknown>[];
  user?: string;
  guardrails?: Guardrail[] | null;
};

export type WorkflowsListParams = {
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

export type StoredWorkflow = {
  description?: string | null;
  inputs?: Record<string, Variables>;
  output?: unknown;
  steps: Record<string, unknown>[];
  id: string;
  name: string;
  /** It is the operator's */
  inherited: boolean;
};

export type Workflow = {
  description?: string | null;
  inputs?: Record<string, Variables>;
  output?: unknown;
  steps: Record<string, unknown>[];
};

export type WorkflowsRunParams = {
  workflow: string | Workflow;
  inputs?: Record<string, unknown>;
  run_id?: string;
  user?: string;
  guardrails?: Guardrail[] | null;
};

export type WorkflowsPutParams = {
  description?: string | null;
  inputs?: Record<string, Variables>;
  output?: unknown;
  steps: Record<string, unknown>[];
};

export type ResumptionResult = {
  id: string;
  output: unknown;
  is_error?: boolean;
};

export type RunsResumeParams = {
  results?: ResumptionResult[];
};

export type EvalsListParams = {
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
  suite?: string;
};

export type EvalSummary = {
  pass_rate: number;
  rates: number[];
  min_rate: number;
  max_rate: number;
  distinct_results: number;
  passed: number;
  failed: number;
  ungraded: number;
  tokens: number;
  median_latency_ms?: number;
  p95_latency_ms?: number;
  /** Of the answers */
  usd: string | null;
  grading_usd: string | null;
  retrieval?: Record<string, number> | null;
};

export type EvalGate = {
  passed: boolean;
  failures: string[];
  changes: Record<string, unknown>[];
  change: Record<string, number> | null;
};

export type AttemptScore = {
  scorer: string;
  verdict: "passed" | "failed" | "ungraded";
  score?: number | null;
  reason?: string | null;
};

export type Attempt = {
  verdict: "passed" | "failed" | "ungraded";
  output: string | null;
  scores: AttemptScore[];
  metrics?: Record<string, number> | null;
  latency_ms: number;
  tokens: number;
  usd: string | null;
  grading_usd: string | null;
  trace_id: string;
};

export type EvalCase = {
  id: string;
  attempts: Attempt[];
};

export type Eval = {
  id: string;
  suite: string;
  revision?: string | null;
  created_at: string;
  model: string | null;
  prompt: string | null;
  repeat: number;
  /** False for a comparison */
  promotes: boolean;
  done: number;
  total: number;
  /** Why it could not go on when it was last advanced */
  stopped: string | null;
  warnings: string[];
  summary: EvalSummary | null;
  gate: EvalGate | null;
  cases?: EvalCase[];
};

export type SuiteCase = {
  id: string;
  input?: string;
  history?: Record<string, unknown>[];
  variables?: Record<string, unknown>;
  relevant?: unknown[] | Record<string, unknown>;
  expect?: Record<string, unknown>;
};

/** As docs/evals.md has it, with its cases inline */
export type Suite = {
  name: string;
  description?: string | null;
  judge_model?: string | null;
  min_pass_rate?: number | null;
  concurrency?: number | null;
  expect?: Record<string, unknown>;
  target: Record<string, unknown>;
  cases: SuiteCase[];
};

export type EvalsBeginParams = {
  /** A suite, or its text in YAML */
  suite: Suite | string;
  /** In place of the target's */
  model?: string;
  /** In place of the target's, such as `reply@4` */
  prompt?: string;
  repeat?: number;
  /** Your own name for this state of the suite */
  revision?: string | null;
  /** Whether it counts for labels that require the suite */
  promotes?: boolean;
  baseline?: Record<string, unknown> | null;
};

export type EvalOrder = {
  /** A suite, or its text in YAML */
  suite: Suite | string;
  /** In place of the target's */
  model?: string;
  /** In place of the target's, such as `reply@4` */
  prompt?: string;
  repeat?: number;
  /** Your own name for this state of the suite */
  revision?: string | null;
  /** Whether it counts for labels that require the suite */
  promotes?: boolean;
  baseline?: Record<string, unknown> | null;
};

export type EvalsSuitesParams = {
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
};

export type SuiteSummary = {
  id: string;
  runs: number;
  latest: Eval;
};

export type TracesListParams = {
  limit?: number;
  /** The `next_cursor` of the page before */
  after?: string;
  from?: string;
  /** Included */
  to?: string;
  user?: string;
  project?: string;
  key_id?: string;
  route?: string;
  model?: string;
  failed?: boolean;
  status?: "supported" | "partly_supported" | "unsupported" | "contradicted" | "not_found" | "small_talk";
  rating?: "up" | "down";
  min_duration_ms?: number;
  /** A trace's id, or text anywhere in it, in any case */
  q?: string;
};

export type Trace = {
  user?: string | null;
  by_token?: boolean;
  feedback?: Feedback;
  traceparent?: string | null;
  /** If the tenant keeps it. Up to 64 KiB of each text, and of the parts of each type. */
  text?: TraceText;
  id: string;
  route: string;
  key_id?: string | null;
  project?: string | null;
  started_at: string;
  duration_ms: number;
  method?: string;
  model?: string | null;
  prompt?: PromptUsed | null;
  run_id?: string;
  eval_run?: string;
  withheld?: number;
  /** The version of the frame around the evidence */
  prompt_model?: string;
  usage?: Usage;
  /** The cache that served */
  cache?: "exact" | "semantic" | null;
  warnings?: string[];
  status?: string;
  evidence?: Record<string, unknown>[];
  /** Each hit, with its `outcome` */
  considered?: Record<string, unknown>[];
  claims?: Record<string, unknown>[];
  error?: Error;
  spans?: TraceSpan[];
};

export type GatewayRerankParamsDocument = {
  text: string;
};

export type GatewayRerankParams = {
  /** By default the configuration's `rerank_model` */
  model?: string;
  query: string;
  documents: (string | GatewayRerankParamsDocument)[];
  top_n?: number;
  return_documents?: boolean;
};

export type GatewayRerankReplyResultDocument = {
  text?: string;
};

export type GatewayRerankReplyResult = {
  index: number;
  relevance_score: number;
  document?: GatewayRerankReplyResultDocument;
};

export type GatewayRerankReply = {
  results: GatewayRerankReplyResult[];
};

export type GatewayRerankV2ParamsDocument = {
  text: string;
};

export type GatewayRerankV2Params = {
  /** By default the configuration's `rerank_model` */
  model?: string;
  query: string;
  documents: (string | GatewayRerankV2ParamsDocument)[];
  top_n?: number;
  return_documents?: boolean;
};

export type GatewayRerankV2ReplyResultDocument = {
  text?: string;
};

export type GatewayRerankV2ReplyResult = {
  index: number;
  relevance_score: number;
  document?: GatewayRerankV2ReplyResultDocument;
};

export type GatewayRerankV2Reply = {
  results: GatewayRerankV2ReplyResult[];
};

export type Model = {
  id: string;
  owned_by: string;
  max_input_tokens: number | null;
  max_tokens: number;
};

export type ModelsListReply = {
  object: "list";
  data: Model[];
  has_more: false;
};
