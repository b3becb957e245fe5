"""What Whorl takes and gives. Generated from docs/openapi.yaml by `python -m clients.generator`."""

from typing import Any, Generic, Literal, NotRequired, TypedDict, TypeVar

Item = TypeVar("Item")


class Page(TypedDict, Generic[Item]):
    data: list[Item]
    next_cursor: str | None
    warnings: NotRequired[list[str]]


class Health(TypedDict):
    status: Literal["ok"]
    warnings: NotRequired[list[str]]


class Limits(TypedDict):
    """For a tenant, a field that is left out or is `"default"` is as the configuration has it, and `null` lifts it. Elsewhere neither limits"""

    daily_tokens: NotRequired[int | str | None]
    monthly_tokens: NotRequired[int | str | None]
    daily_usd: NotRequired[str | float | None]
    monthly_usd: NotRequired[str | float | None]
    daily_requests: NotRequired[int | str | None]
    monthly_requests: NotRequired[int | str | None]
    daily_answers: NotRequired[int | str | None]
    monthly_answers: NotRequired[int | str | None]
    # For a tenant, a key or a token
    tokens_per_minute: NotRequired[int | str | None]
    # For a tenant, a key or a token
    requests_per_minute: NotRequired[int | str | None]
    # For a tenant, a key or a token
    concurrent_requests: NotRequired[int | str | None]


class Guardrail(TypedDict):
    kind: Literal["blocklist", "regex", "pii", "moderation", "injection"]
    name: NotRequired[str]
    action: NotRequired[Literal["block", "redact", "mask", "flag"]]
    stages: NotRequired[list[Literal["input", "output"]]]
    terms: NotRequired[list[str]]
    match: NotRequired[Literal["word", "substring"]]
    pattern: NotRequired[str]
    types: NotRequired[
        list[Literal["email", "phone", "credit_card", "iban", "us_ssn", "ip_address", "api_key", "person", "location"]]
    ]
    allow: NotRequired[list[str]]
    ner_model: NotRequired[str]
    language: NotRequired[str]
    model: NotRequired[str]
    chat_model: NotRequired[str]
    classifier_model: NotRequired[str]
    threshold: NotRequired[float]


class TenantSettingsAnswers(TypedDict):
    """What its answers use where a request names nothing"""

    model: NotRequired[str | None]
    instructions: NotRequired[str | None]
    budget: NotRequired[int | None]
    max_tokens: NotRequired[int | None]
    checker: NotRequired[Literal["lexical", "nli", "judge"] | None]
    cascade: NotRequired[bool | None]
    policy: NotRequired[Literal["annotate", "strip", "refuse"] | None]
    # Its text for no answer under each language tag or `default`
    not_found: NotRequired[dict[str, str | None]]


class TenantSettingsCache(TypedDict):
    exact: NotRequired[bool]
    # Needs an `embedding_model` in the configuration
    semantic: NotRequired[bool]


class TenantSettingsTraces(TypedDict):
    # Keep requests and replies beside their traces
    text: NotRequired[bool]
    retention_days: NotRequired[int | None]


class TenantSettingsStorage(TypedDict):
    max_bytes: NotRequired[int | str | None]
    max_documents: NotRequired[int | str | None]


class TenantSettings(TypedDict):
    models: NotRequired[list[str] | None]
    # The operator's own notes, up to 16 KiB
    metadata: NotRequired[dict[str, Any] | None]
    conversation_retention_days: NotRequired[int | None]
    # 0 keeps no response
    response_retention_days: NotRequired[int | None]
    # Each field replaces that of the configuration's `[limits]`
    limits: NotRequired[Limits | None]
    project_limits: NotRequired[dict[str, Limits | None]]
    # For each end user alike
    user_limits: NotRequired[Limits | None]
    guardrails: NotRequired[list[Guardrail] | None]
    # An IANA name or an offset. By default UTC.
    time_zone: NotRequired[str | None]
    # What its answers use where a request names nothing
    answers: NotRequired[TenantSettingsAnswers | None]
    cache: NotRequired[TenantSettingsCache]
    traces: NotRequired[TenantSettingsTraces]
    storage: NotRequired[TenantSettingsStorage | None]
    # The tenant that owns each
    shared_namespaces: NotRequired[dict[str, str]]
    allowed_origins: NotRequired[list[str]]
    disabled: NotRequired[bool]


class BillingCapsParams(TypedDict):
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class Amount(TypedDict):
    tokens: int
    # An exact decimal. Calls to a model without a price add nothing.
    usd: str


class Spend(TypedDict):
    tokens: int
    # An exact decimal. Calls to a model without a price add nothing.
    usd: str
    token_limit: int | None
    usd_limit: str | None
    # Counted only under a quota
    requests: NotRequired[int | None]
    request_limit: NotRequired[int | None]
    # Counted only under a quota
    answers: NotRequired[int | None]
    answer_limit: NotRequired[int | None]
    unsettled: Amount
    resets_at: str


class TenantCapsRefusal(TypedDict):
    scope: Literal["tenant", "project", "user"]
    period: Literal["day", "month"]
    unit: Literal["tokens", "usd", "requests", "answers"]
    at: str
    trace_id: str


class TenantCaps(TypedDict):
    id: str
    disabled: bool
    day: Spend
    month: Spend
    # The latest under each cap that has refused a call in its current period
    refusals: list[TenantCapsRefusal]


class TenantsListParams(TypedDict):
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class Tenant(TypedDict):
    models: NotRequired[list[str] | None]
    # The operator's own notes, up to 16 KiB
    metadata: NotRequired[dict[str, Any] | None]
    conversation_retention_days: NotRequired[int | None]
    # 0 keeps no response
    response_retention_days: NotRequired[int | None]
    # Each field replaces that of the configuration's `[limits]`
    limits: NotRequired[Limits | None]
    project_limits: NotRequired[dict[str, Limits | None]]
    # For each end user alike
    user_limits: NotRequired[Limits | None]
    guardrails: NotRequired[list[Guardrail] | None]
    # An IANA name or an offset. By default UTC.
    time_zone: NotRequired[str | None]
    # What its answers use where a request names nothing
    answers: NotRequired[TenantSettingsAnswers | None]
    cache: NotRequired[TenantSettingsCache]
    traces: NotRequired[TenantSettingsTraces]
    storage: NotRequired[TenantSettingsStorage | None]
    # The tenant that owns each
    shared_namespaces: NotRequired[dict[str, str]]
    allowed_origins: NotRequired[list[str]]
    disabled: NotRequired[bool]
    id: str
    created_at: str


class TenantsPutParams(TypedDict):
    models: NotRequired[list[str] | None]
    # The operator's own notes, up to 16 KiB
    metadata: NotRequired[dict[str, Any] | None]
    conversation_retention_days: NotRequired[int | None]
    # 0 keeps no response
    response_retention_days: NotRequired[int | None]
    # Each field replaces that of the configuration's `[limits]`
    limits: NotRequired[Limits | None]
    project_limits: NotRequired[dict[str, Limits | None]]
    # For each end user alike
    user_limits: NotRequired[Limits | None]
    guardrails: NotRequired[list[Guardrail] | None]
    # An IANA name or an offset. By default UTC.
    time_zone: NotRequired[str | None]
    # What its answers use where a request names nothing
    answers: NotRequired[TenantSettingsAnswers | None]
    cache: NotRequired[TenantSettingsCache]
    traces: NotRequired[TenantSettingsTraces]
    storage: NotRequired[TenantSettingsStorage | None]
    # The tenant that owns each
    shared_namespaces: NotRequired[dict[str, str]]
    allowed_origins: NotRequired[list[str]]
    disabled: NotRequired[bool]
    # One that exists is then a 409
    if_absent: NotRequired[bool]


class TenantsPatchParams(TypedDict):
    models: NotRequired[list[str] | None]
    # The operator's own notes, up to 16 KiB
    metadata: NotRequired[dict[str, Any] | None]
    conversation_retention_days: NotRequired[int | None]
    # 0 keeps no response
    response_retention_days: NotRequired[int | None]
    # Each field replaces that of the configuration's `[limits]`
    limits: NotRequired[Limits | None]
    project_limits: NotRequired[dict[str, Limits | None]]
    # For each end user alike
    user_limits: NotRequired[Limits | None]
    guardrails: NotRequired[list[Guardrail] | None]
    # An IANA name or an offset. By default UTC.
    time_zone: NotRequired[str | None]
    # What its answers use where a request names nothing
    answers: NotRequired[TenantSettingsAnswers | None]
    cache: NotRequired[TenantSettingsCache]
    traces: NotRequired[TenantSettingsTraces]
    storage: NotRequired[TenantSettingsStorage | None]
    # The tenant that owns each
    shared_namespaces: NotRequired[dict[str, str]]
    allowed_origins: NotRequired[list[str]]
    disabled: NotRequired[bool]


class Deleted(TypedDict):
    id: str
    deleted: Literal[True]


class KeysListParams(TypedDict):
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class Key(TypedDict):
    allow: list[str] | None
    models: NotRequired[list[str] | None]
    scopes: list[str]
    limits: Limits | None
    id: str
    name: str | None
    project: str | None
    created_at: str
    expires_at: str | None


class KeysCreateParams(TypedDict):
    name: NotRequired[str]
    project: NotRequired[str]
    # Only of rates and concurrency
    limits: NotRequired[Limits | None]
    # Of documents; `*` is all
    scopes: NotRequired[list[str]]
    # The only routes that it may call
    allow: NotRequired[list[Literal["generate", "traces", "query", "models", "usage", "tokens"]] | None]
    models: NotRequired[list[str] | None]
    expires_at: NotRequired[str]


class KeysCreateReply(TypedDict):
    allow: list[str] | None
    models: NotRequired[list[str] | None]
    scopes: list[str]
    limits: Limits | None
    id: str
    name: str | None
    project: str | None
    created_at: str
    expires_at: str | None
    key: str


class ReservationsListParams(TypedDict):
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class PromptUsed(TypedDict):
    name: str
    version: int | None
    arm: str | None


class Reservation(TypedDict):
    id: str
    at: str
    day: str
    tenant: str
    project: str | None
    key_id: str | None
    # A pseudonym
    user: str | None
    trace_id: str
    prompt: NotRequired[PromptUsed | None]
    model: str
    provider: str
    # The template of the request's path
    route: NotRequired[str | None]
    eval: NotRequired[bool]
    tokens: int
    # An exact decimal. Calls to a model without a price add nothing.
    usd: str
    deadline: str


class AuditListParams(TypedDict):
    tenant: NotRequired[str]
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


AuditEntryChange = TypedDict("AuditEntryChange", {"field": str, "from": NotRequired[Any], "to": NotRequired[Any]})


class AuditEntry(TypedDict):
    # The request's `x-whorl-trace-id`
    id: str
    at: str
    action: str
    tenant: str | None
    # The path's namespace, name, version and label
    target: dict[str, str]
    # The header `x-whorl-actor`
    actor: str | None
    address: str | None
    # Null if it is not known how the request ended
    status: int | None
    changes: list[AuditEntryChange]


class Feedback(TypedDict):
    trace_id: NotRequired[str]
    rating: Literal["up", "down"]
    comment: str | None
    at: NotRequired[str]


class TraceTextPart(TypedDict):
    type: Literal["reasoning", "text", "tool_call", "tool_result", "retry", "step_output"]
    # Of the tool, or of the workflow's step
    name: str | None
    text: str
    cut: bool


class TraceText(TypedDict):
    """If the tenant keeps it. Up to 64 KiB of each text, and of the parts of each type."""

    request: str
    # The body of a vendor's whole reply, or else the answer's text
    reply: str
    parts: NotRequired[list[TraceTextPart]]
    error: NotRequired[str | None]


class Usage(TypedDict):
    """The sum over all attempts. The four kinds of token do not overlap."""

    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    total_tokens: int
    # An exact decimal, or null for a model without a price
    usd: str | None
    # The provider never gave its final count
    estimated: bool


class Error(TypedDict):
    # A trace leaves out that of a 400
    message: NotRequired[str]
    type: str
    code: str
    # Whose cap or limit refused the call
    scope: NotRequired[Literal["tenant", "project", "user", "key", "token", "address"]]
    limit: NotRequired[
        Literal["requests_per_minute", "tokens_per_minute", "concurrent_requests", "failed_auth_per_minute"]
    ]
    unit: NotRequired[Literal["tokens", "usd", "requests", "answers"]]
    # Whether the same request may succeed soon
    retryable: NotRequired[bool]
    period: NotRequired[Literal["day", "month"]]
    resets_at: NotRequired[str]


class TraceSpan(TypedDict):
    name: str
    started_at: str
    duration_ms: int
    attributes: dict[str, str]


class TracesFindReply(TypedDict):
    user: NotRequired[str | None]
    by_token: NotRequired[bool]
    feedback: NotRequired[Feedback]
    traceparent: NotRequired[str | None]
    # If the tenant keeps it. Up to 64 KiB of each text, and of the parts of each type.
    text: NotRequired[TraceText]
    id: str
    route: str
    key_id: NotRequired[str | None]
    project: NotRequired[str | None]
    started_at: str
    duration_ms: int
    method: NotRequired[str]
    model: NotRequired[str | None]
    prompt: NotRequired[PromptUsed | None]
    run_id: NotRequired[str]
    eval_run: NotRequired[str]
    withheld: NotRequired[int]
    # The version of the frame around the evidence
    prompt_model: NotRequired[str]
    usage: NotRequired[Usage]
    # The cache that served
    cache: NotRequired[Literal["exact", "semantic"] | None]
    warnings: NotRequired[list[str]]
    status: NotRequired[str]
    evidence: NotRequired[list[dict[str, Any]]]
    # Each hit, with its `outcome`
    considered: NotRequired[list[dict[str, Any]]]
    claims: NotRequired[list[dict[str, Any]]]
    error: NotRequired[Error]
    spans: NotRequired[list[TraceSpan]]
    tenant: str


class BillingEventsParams(TypedDict):
    tenant: NotRequired[str]
    # The first day, in each tenant's calendar
    from_: NotRequired[str]
    # The last day, included
    to: NotRequired[str]
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class UsageEvent(TypedDict):
    """The sum over all attempts. The four kinds of token do not overlap."""

    id: str
    at: str
    day: str
    tenant: str
    project: str | None
    key_id: str | None
    # A pseudonym
    user: str | None
    trace_id: str
    prompt: NotRequired[PromptUsed | None]
    model: str
    provider: str
    # The template of the request's path
    route: NotRequired[str | None]
    eval: NotRequired[bool]
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    total_tokens: int
    # An exact decimal, or null for a model without a price
    usd: str | None
    # The provider never gave its final count
    estimated: bool
    outcome: str


class BillingReportParams(TypedDict):
    tenant: NotRequired[str]
    # The first day, in each tenant's calendar
    from_: NotRequired[str]
    # The last day, included
    to: NotRequired[str]
    # Any of day, month, model, provider, project, key, user, prompt, route and eval, with commas
    by: NotRequired[str]
    # Sums all tenants together
    combined: NotRequired[bool]


class UsageLine(TypedDict):
    """The sums of one group, with a field for each dimension of its report"""

    tenant: NotRequired[str]
    day: NotRequired[str]
    month: NotRequired[str]
    model: NotRequired[str]
    provider: NotRequired[str]
    project: NotRequired[str | None]
    key: NotRequired[str | None]
    user: NotRequired[str | None]
    prompt: NotRequired[str | None]
    route: NotRequired[str | None]
    eval: NotRequired[bool]
    requests: int
    calls: int
    estimated_calls: int
    unpriced_calls: int
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    total_tokens: int
    # An exact decimal. Unpriced calls add nothing.
    usd: str
    unsettled_tokens: int
    unsettled_usd: str


class BillingReportReply(TypedDict):
    data: list[UsageLine]


class MaintenanceRunReply(TypedDict):
    expired: int
    webhooks_delivered: int
    # Another call would find more to do
    more: bool


class Filter(TypedDict):
    """A document must meet every condition. See memory.md."""

    tags: NotRequired[str | list[str]]
    any_tags: NotRequired[str | list[str]]
    type: NotRequired[str | list[str]]
    user: NotRequired[str | list[str]]
    metadata: NotRequired[dict[str, Any]]
    importance: NotRequired[dict[str, Any]]
    created_at: NotRequired[dict[str, Any]]


class PromptReferenceExperimentItem(TypedDict):
    name: NotRequired[str]
    version: NotRequired[int]
    label: NotRequired[str]
    weight: int


class PromptReference(TypedDict):
    name: NotRequired[str]
    version: NotRequired[int]
    label: NotRequired[str]
    unit: NotRequired[str]
    variables: NotRequired[dict[str, Any]]
    experiment: NotRequired[list[PromptReferenceExperimentItem]]


class TokensCreateParams(TypedDict):
    user: str
    namespaces: NotRequired[list[str]]
    # Among those of the key
    scopes: NotRequired[list[str]]
    allow: NotRequired[list[Literal["generate", "traces", "query", "models", "usage"]]]
    limits: NotRequired[Limits | None]
    # What every document that it finds must meet
    filter: NotRequired[Filter]
    # The settings below that the browser may give. Any other has the value that is given here
    may_set: NotRequired[
        list[
            Literal[
                "instructions",
                "prompt",
                "model",
                "max_tokens",
                "policy",
                "checker",
                "cascade",
                "budget",
                "rerank",
                "guardrails",
            ]
        ]
    ]
    instructions: NotRequired[str]
    prompt: NotRequired[str | PromptReference]
    model: NotRequired[str]
    max_tokens: NotRequired[int]
    policy: NotRequired[Literal["annotate", "strip", "refuse"]]
    checker: NotRequired[Literal["lexical", "nli", "judge"]]
    cascade: NotRequired[bool]
    budget: NotRequired[int]
    rerank: NotRequired[bool]
    guardrails: NotRequired[list[Guardrail] | None]
    # Seconds
    expires_in: NotRequired[int]


class TokensCreateReply(TypedDict):
    user: str
    namespaces: list[str]
    token: str
    expires_at: str


class BillingUsageParams(TypedDict):
    # The key's project, or the user in `x-whorl-user`
    scope: NotRequired[Literal["tenant", "project", "user"]]


class BillingUsageReply(TypedDict):
    day: Spend
    month: Spend


class NamespacesListParams(TypedDict):
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class Namespace(TypedDict):
    id: str
    language: str
    documents: int
    # Of all versions
    bytes: int
    # Another tenant owns it
    shared: bool
    pending: int


class NamespacesPutParams(TypedDict):
    language: NotRequired[str]


class DocumentsDeleteManyParams(TypedDict):
    ids: NotRequired[list[str]]
    filter: NotRequired[Filter]
    # `SOURCE`, or `SOURCE//PATH` of a file or folder
    source: NotRequired[str]
    # The ids of documents, and the paths of files, that stay
    keep: NotRequired[list[str]]
    dry_run: NotRequired[bool]


class DocumentsDeleteManyReply(TypedDict):
    deleted: int
    # The first 10,000, with `source`, `keep` or `dry_run`
    ids: NotRequired[list[str]]


class NamespacesReindexReply(TypedDict):
    indexed: int
    embedded: int
    remaining: int
    usage: NotRequired[Usage]
    warnings: NotRequired[list[str]]


class NamespacesCompactParams(TypedDict):
    older_than_days: NotRequired[int]
    max_bytes: NotRequired[int]
    model: NotRequired[str]
    # The `next_cursor` of the call before
    after: NotRequired[str]


class NamespacesCompactReply(TypedDict):
    compacted: int
    summaries: list[str]
    next_cursor: str | None
    usage: NotRequired[Usage]
    warnings: NotRequired[list[str]]


class DocumentsListParams(TypedDict):
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]
    # A page with text ends at 4 MiB
    text: NotRequired[bool]
    filter: NotRequired[Filter]


class StoredDocument(TypedDict):
    title: NotRequired[str | None]
    url: NotRequired[str | None]
    tags: NotRequired[list[str]]
    metadata: NotRequired[dict[str, Any] | None]
    type: NotRequired[Literal["document", "conversation", "workflow", "episodic", "fact"]]
    importance: NotRequired[float]
    # If it is left out, it stays as it was. So do `scopes`, `sensitive` and `expires_at`
    user: NotRequired[str | None]
    scopes: NotRequired[list[str]]
    sensitive: NotRequired[bool]
    created_at: NotRequired[str | None]
    expires_at: NotRequired[str | None]
    source_file: NotRequired[str | None]
    id: str
    version: int
    stored_at: str
    text: NotRequired[str]


class Document(TypedDict):
    title: NotRequired[str | None]
    url: NotRequired[str | None]
    tags: NotRequired[list[str]]
    metadata: NotRequired[dict[str, Any] | None]
    type: NotRequired[Literal["document", "conversation", "workflow", "episodic", "fact"]]
    importance: NotRequired[float]
    # If it is left out, it stays as it was. So do `scopes`, `sensitive` and `expires_at`
    user: NotRequired[str | None]
    scopes: NotRequired[list[str]]
    sensitive: NotRequired[bool]
    created_at: NotRequired[str | None]
    expires_at: NotRequired[str | None]
    source_file: NotRequired[str | None]
    id: str
    text: str


class DocumentsStoreParams(TypedDict):
    documents: list[Document]
    # That of the namespace. By default it is guessed.
    language: NotRequired[str]
    dry_run: NotRequired[bool]


class DocumentResult(TypedDict):
    id: Any
    status: Literal["created", "updated", "unchanged", "failed", "skipped", "read"]
    version: NotRequired[int]
    # Where a row of a file begins
    line: NotRequired[int]
    error: NotRequired[Error]
    # Why a file is skipped
    reason: NotRequired[str]
    # What a preview has read
    document: NotRequired[dict[str, Any]]


class DocumentsStoreReply(TypedDict):
    usage: NotRequired[Usage]
    warnings: NotRequired[list[str]]
    results: list[DocumentResult]
    pending: NotRequired[int]


class DocumentsGetParams(TypedDict):
    # By default the latest
    version: NotRequired[int]


class DocumentsPatchParams(TypedDict):
    title: NotRequired[str | None]
    url: NotRequired[str | None]
    tags: NotRequired[list[str]]
    metadata: NotRequired[dict[str, Any] | None]
    type: NotRequired[Literal["document", "conversation", "workflow", "episodic", "fact"]]
    importance: NotRequired[float]
    # If it is left out, it stays as it was. So do `scopes`, `sensitive` and `expires_at`
    user: NotRequired[str | None]
    scopes: NotRequired[list[str]]
    sensitive: NotRequired[bool]
    created_at: NotRequired[str | None]
    expires_at: NotRequired[str | None]
    source_file: NotRequired[str | None]


class DocumentsPatchReply(TypedDict):
    id: Any
    status: Literal["created", "updated", "unchanged", "failed", "skipped", "read"]
    version: NotRequired[int]
    # Where a row of a file begins
    line: NotRequired[int]
    error: NotRequired[Error]
    # Why a file is skipped
    reason: NotRequired[str]
    # What a preview has read
    document: NotRequired[dict[str, Any]]
    pending: NotRequired[int]


class DocumentsVersionsParams(TypedDict):
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class DocumentsRestoreParams(TypedDict):
    version: int
    # The id of a new document to hold it, so that the latest version stays too
    as_: NotRequired[str]


class FactsRememberParamsMessage(TypedDict):
    role: Literal["user", "assistant"]
    content: str


class FactsRememberParams(TypedDict):
    # Needed unless `x-whorl-user` names the end user
    user: NotRequired[str]
    facts: NotRequired[list[str]]
    messages: NotRequired[list[FactsRememberParamsMessage]]
    # Draws the facts from `messages`
    model: NotRequired[str]
    tags: NotRequired[list[str]]
    sensitive: NotRequired[bool]


class FactResultSuperseded(TypedDict):
    version: NotRequired[int]
    text: NotRequired[str]


class FactResult(TypedDict):
    text: str
    status: Literal["created", "updated", "unchanged", "failed"]
    # Of the document that holds it
    id: NotRequired[str]
    version: NotRequired[int]
    superseded: NotRequired[FactResultSuperseded | None]
    error: NotRequired[Error]


class FactsRememberReply(TypedDict):
    usage: NotRequired[Usage]
    warnings: NotRequired[list[str]]
    results: list[FactResult]


class DocumentsUploadParams(TypedDict):
    title: NotRequired[str]
    url: NotRequired[str]
    tags: NotRequired[list[str]]
    metadata: NotRequired[dict[str, Any]]
    type: NotRequired[Literal["document", "conversation", "workflow", "episodic", "fact"]]
    importance: NotRequired[float]
    # An empty one lifts it, as for `scopes` and `expires_at`
    user: NotRequired[str]
    scopes: NotRequired[list[str]]
    sensitive: NotRequired[bool]
    created_at: NotRequired[str]
    expires_at: NotRequired[str]
    # `source_file` is then `SOURCE//ID`
    source: NotRequired[str]
    source_file: NotRequired[str]
    language: NotRequired[str]
    dry_run: NotRequired[bool]
    # Return the documents, and store nothing
    preview: NotRequired[bool]


class DocumentsUploadReply(TypedDict):
    usage: NotRequired[Usage]
    warnings: NotRequired[list[str]]
    results: list[DocumentResult]
    pending: NotRequired[int]
    # Documents of an earlier upload that the file no longer holds
    deleted: NotRequired[int]


class DocumentsSearchParamsWeights(TypedDict):
    relevance: NotRequired[float]
    importance: NotRequired[float]
    recency: NotRequired[float]


class DocumentsSearchParams(TypedDict):
    query: str
    limit: NotRequired[int]
    # Further ones
    namespaces: NotRequired[list[str]]
    filter: NotRequired[Filter]
    strategy: NotRequired[Literal["keyword", "vector", "hybrid"]]
    fusion: NotRequired[Literal["scores", "rrf"]]
    rrf_k: NotRequired[int]
    weights: NotRequired[DocumentsSearchParamsWeights]
    mmr_lambda: NotRequired[float]
    rerank: NotRequired[bool]
    expand_parents: NotRequired[bool]
    one_per_document: NotRequired[bool]


class HitParent(TypedDict):
    id: NotRequired[str]
    text: NotRequired[str]


class Hit(TypedDict):
    title: str | None
    # It opens at the page or heading
    url: str | None
    tags: NotRequired[list[str]]
    metadata: NotRequired[dict[str, Any] | None]
    type: NotRequired[Literal["document", "conversation", "workflow", "episodic", "fact"]]
    importance: NotRequired[float]
    # If it is left out, it stays as it was. So do `scopes`, `sensitive` and `expires_at`
    user: NotRequired[str | None]
    scopes: NotRequired[list[str]]
    sensitive: NotRequired[bool]
    created_at: NotRequired[str | None]
    expires_at: NotRequired[str | None]
    source_file: NotRequired[str | None]
    namespace: str
    document_id: str
    version: int
    page: int | None
    # Outermost first
    headings: list[str]
    # The row that names the columns, if it begins within a table
    table_head: NotRequired[str | None]
    # The sentence that introduces the list, if it begins within one
    lead_in: NotRequired[str | None]
    start: int
    end: int
    text: str
    score: float
    parent: NotRequired[HitParent]
    breakdown: dict[str, float]


class DocumentsSearchReply(TypedDict):
    usage: NotRequired[Usage]
    warnings: NotRequired[list[str]]
    hits: list[Hit]


class AnswersCreateParamsHistoryItem(TypedDict):
    role: Literal["user", "assistant"]
    content: str


AnswersCreateParamsWindow = TypedDict(
    "AnswersCreateParamsWindow", {"from": NotRequired[str], "to": NotRequired[str], "last_days": NotRequired[float]}
)


class AnswersCreateParams(TypedDict):
    # Up to 8 parts
    query: str | list[str]
    guardrails: NotRequired[list[Guardrail] | None]
    history: NotRequired[list[AnswersCreateParamsHistoryItem]]
    # Keeps the turn under this id, in place of `history`
    conversation: NotRequired[str]
    # The namespace of the end user's memories
    memories: NotRequired[str]
    instructions: NotRequired[str]
    window: NotRequired[AnswersCreateParamsWindow]
    # Tokens of evidence
    budget: NotRequired[int]
    checker: NotRequired[Literal["lexical", "nli", "judge"]]
    cascade: NotRequired[bool]
    policy: NotRequired[Literal["annotate", "strip", "refuse"]]
    # Chooses the tenant's text for no answer
    language: NotRequired[str]
    namespace: NotRequired[str]
    namespaces: NotRequired[list[str]]
    # How many passages to look for
    limit: NotRequired[int]
    filter: NotRequired[Filter]
    strategy: NotRequired[Literal["keyword", "vector", "hybrid"]]
    rerank: NotRequired[bool]
    model: NotRequired[str]
    # The end user
    user: NotRequired[str]
    max_tokens: NotRequired[int]
    temperature: NotRequired[float]
    stop: NotRequired[str | list[str]]


class ClaimSpan(TypedDict):
    marker: str
    start: int
    end: int
    text: str


class Claim(TypedDict):
    # What decided the verdict, with offsets in its document
    spans: list[ClaimSpan]
    checker: Literal["lexical", "nli", "judge"]
    checker_failed: bool
    text: str
    start: int
    end: int
    verdict: Literal["supported", "contradicted", "unsupported"]
    # The probability that it is supported
    score: float
    # The markers of the passages that decided the verdict
    evidence: list[str]


class Evidence(TypedDict):
    namespace: str
    document_id: str
    version: int
    title: str | None
    # It opens at the page or heading
    url: str | None
    page: int | None
    # Outermost first
    headings: list[str]
    # The row that names the columns, if it begins within a table
    table_head: NotRequired[str | None]
    # The sentence that introduces the list, if it begins within one
    lead_in: NotRequired[str | None]
    start: int
    end: int
    text: str
    score: float
    marker: str


class Answer(TypedDict):
    status: Literal["supported", "partly_supported", "unsupported", "contradicted", "not_found", "small_talk"]
    claims: list[Claim]
    # Claims that the policy has kept back
    withheld: int
    # With the markers that the verdicts give
    cited_answer: str
    model: str
    usage: Usage
    # The cache that served
    cache: Literal["exact", "semantic"] | None
    warnings: list[str]
    finish_reason: str
    trace_id: str
    answer: str
    evidence: list[Evidence]


class EvidenceEvent(TypedDict):
    evidence: list[Evidence]


class ChunkEvent(TypedDict):
    text: str


class Verification(TypedDict):
    status: Literal["supported", "partly_supported", "unsupported", "contradicted", "not_found", "small_talk"]
    claims: list[Claim]
    # Claims that the policy has kept back
    withheld: int
    # With the markers that the verdicts give
    cited_answer: str


class AnswerSummary(TypedDict):
    model: str
    usage: Usage
    # The cache that served
    cache: Literal["exact", "semantic"] | None
    warnings: list[str]
    finish_reason: str
    trace_id: str


class ConversationsListParams(TypedDict):
    # The end user, unless a token or `x-whorl-user` names one
    user: NotRequired[str]
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class Conversation(TypedDict):
    id: str
    user: str | None
    last_query: str
    updated_at: str
    expires_at: str


class ConversationsGetParams(TypedDict):
    # The end user, unless a token or `x-whorl-user` names one
    user: NotRequired[str]
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class Turn(TypedDict):
    trace_id: str
    at: str
    query: str
    # Null, and without the fields below, if it is erased or not for this reader
    answer: str | None
    cited_answer: NotRequired[str]
    model: NotRequired[str]
    status: NotRequired[str]
    withheld: NotRequired[int]
    finish_reason: NotRequired[str]
    # Its passages without their text
    evidence: NotRequired[list[dict[str, Any]]]


class ConversationsGetReply(TypedDict):
    id: NotRequired[str]
    user: NotRequired[str | None]
    turns: list[Turn]
    next_cursor: str | None


class ConversationsDeleteParams(TypedDict):
    # The end user, unless a token or `x-whorl-user` names one
    user: NotRequired[str]


class FeedbackCreateParams(TypedDict):
    trace_id: str
    rating: Literal["up", "down"]
    comment: NotRequired[str]
    # The trace must be this end user's
    user: NotRequired[str]


class GapsListParams(TypedDict):
    namespace: NotRequired[str]
    # Only questions since then
    from_: NotRequired[str]
    # A page has up to 100
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class DocumentReference(TypedDict):
    namespace: str
    document_id: str
    version: int


class Gap(TypedDict):
    id: str
    status: Literal["open", "closed"]
    count: int
    not_found: NotRequired[int]
    unsupported: NotRequired[int]
    rated_down: NotRequired[int]
    namespaces: list[str]
    # Its commonest wording, if the tenant keeps texts
    question: str | None
    # The questions that it leans on
    history: NotRequired[list[dict[str, Any]]]
    also_asked: NotRequired[list[str]]
    comments: NotRequired[list[str]]
    nearest_document: DocumentReference | None
    closed_by: DocumentReference | None
    first_asked_at: NotRequired[str]
    last_asked_at: NotRequired[str]
    # The latest five
    trace_ids: NotRequired[list[str]]


class McpSendParams(TypedDict):
    jsonrpc: Literal["2.0"]
    id: NotRequired[str | int]
    method: NotRequired[str]
    params: NotRequired[dict[str, Any]]


class AnswersVerifyParams(TypedDict):
    claims: NotRequired[list[str]]
    answer: NotRequired[str]
    # What a bare yes or no in the `answer` replies to
    question: NotRequired[str]
    # The first has the marker S1
    evidence: str | list[str]
    checker: NotRequired[Literal["lexical", "nli", "judge"]]
    cascade: NotRequired[bool]


class AnswersVerifyReply(TypedDict):
    status: Literal["supported", "partly_supported", "unsupported", "contradicted", "not_found"]
    claims: list[Claim]
    usage: Usage
    warnings: list[str]


class GuardrailsCheckParams(TypedDict):
    text: NotRequired[str]
    texts: NotRequired[list[str]]
    stage: NotRequired[Literal["input", "output"]]
    guardrails: NotRequired[list[Guardrail] | None]
    user: NotRequired[str]


class GuardVerdictFinding(TypedDict):
    type: str
    start: int
    end: int
    guardrail: str
    action: Literal["block", "redact", "mask", "flag"]


class GuardVerdict(TypedDict):
    action: Literal["allow", "redact", "block"]
    # Empty if it is blocked
    text: str
    findings: list[GuardVerdictFinding]


class GuardrailsCheckReplyOption(TypedDict):
    results: list[GuardVerdict]


class PromptsListParams(TypedDict):
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class Requirement(TypedDict):
    suite: str
    model: NotRequired[str | None]


class LabelHistoryItem(TypedDict):
    at: str
    action: Literal["move", "override", "rollback", "require"]
    version: int | None
    # A key's id, or null for the admin token
    by: str | None
    suite: NotRequired[str | None]
    run: NotRequired[str | None]
    reason: NotRequired[str | None]


class Label(TypedDict):
    version: int | None
    requires: Requirement | None
    run: NotRequired[str | None]
    drift: list[str]
    history: list[LabelHistoryItem]


class Prompt(TypedDict):
    name: str
    latest: int
    labels: dict[str, Label]
    inherited: bool


class PromptsVersionsParams(TypedDict):
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class StoredPromptVersion(TypedDict):
    id: str
    name: NotRequired[str | None]
    version: int
    created_at: str
    description: NotRequired[str | None]
    template: str
    role: Literal["system", "user"]
    variables: NotRequired[dict[str, Any]]
    model: NotRequired[str | None]
    temperature: NotRequired[float | None]
    max_tokens: NotRequired[int | None]


class Variables(TypedDict):
    type: NotRequired[Literal["string", "integer", "number", "boolean"]]
    default: NotRequired[Any]
    description: NotRequired[str]


class PromptsAddVersionParams(TypedDict):
    name: NotRequired[str]
    version: NotRequired[int]
    description: NotRequired[str]
    template: str
    role: NotRequired[Literal["system", "user"]]
    variables: NotRequired[dict[str, Variables]]
    model: NotRequired[str]
    temperature: NotRequired[float]
    max_tokens: NotRequired[int]


class PromptsPutVersionParams(TypedDict):
    name: NotRequired[str]
    version: NotRequired[int]
    description: NotRequired[str]
    template: str
    role: NotRequired[Literal["system", "user"]]
    variables: NotRequired[dict[str, Variables]]
    model: NotRequired[str]
    temperature: NotRequired[float]
    max_tokens: NotRequired[int]


class PromptsSetLabelParams(TypedDict):
    version: NotRequired[int]
    requires: NotRequired[Requirement | None]
    # Why it moves without a passing run
    override: NotRequired[str]


class PromptsRollBackParams(TypedDict):
    # A label that is at another version is then a 409
    from_: NotRequired[int]


class PromptsRenderParams(TypedDict):
    name: NotRequired[str]
    version: NotRequired[int]
    label: NotRequired[str]
    unit: NotRequired[str]
    variables: NotRequired[dict[str, Any]]
    experiment: NotRequired[list[PromptReferenceExperimentItem]]


class Rendered(TypedDict):
    name: str
    model: NotRequired[str | None]
    temperature: NotRequired[float | None]
    max_tokens: NotRequired[int | None]
    version: int
    arm: str | None
    role: Literal["system", "user"]
    text: str


class AgentsListParams(TypedDict):
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class StoredAgent(TypedDict):
    """`agent`, `input`, `history`, `stream`, `user` and `guardrails` belong to a run"""

    description: NotRequired[str]
    instructions: NotRequired[str]
    prompt: NotRequired[str | PromptReference]
    variables: NotRequired[dict[str, Any]]
    unit: NotRequired[str]
    model: NotRequired[str]
    tools: NotRequired[list[str | dict[str, Any]]]
    namespace: NotRequired[str]
    # Further ones to search
    namespaces: NotRequired[list[str]]
    grounded: NotRequired[bool]
    max_steps: NotRequired[int]
    step_retries: NotRequired[int]
    max_usd: NotRequired[str | float]
    temperature: NotRequired[float]
    max_tokens: NotRequired[int]
    response_format: NotRequired[dict[str, Any]]
    # This or a `policy` has its answer checked
    checker: NotRequired[Literal["lexical", "nli", "judge"]]
    policy: NotRequired[Literal["annotate", "strip", "refuse"]]
    agent: NotRequired[str]
    input: NotRequired[str | list[Any]]
    history: NotRequired[list[dict[str, Any]]]
    stream: NotRequired[bool]
    user: NotRequired[str]
    guardrails: NotRequired[list[Guardrail] | None]
    id: str
    name: str
    # It is the operator's
    inherited: bool


class AgentsRunParams(TypedDict):
    description: NotRequired[str]
    instructions: NotRequired[str]
    prompt: NotRequired[str | PromptReference]
    variables: NotRequired[dict[str, Any]]
    unit: NotRequired[str]
    model: NotRequired[str]
    tools: NotRequired[list[str | dict[str, Any]]]
    namespace: NotRequired[str]
    # Further ones to search
    namespaces: NotRequired[list[str]]
    grounded: NotRequired[bool]
    max_steps: NotRequired[int]
    step_retries: NotRequired[int]
    max_usd: NotRequired[str | float]
    temperature: NotRequired[float]
    max_tokens: NotRequired[int]
    response_format: NotRequired[dict[str, Any]]
    # This or a `policy` has its answer checked
    checker: NotRequired[Literal["lexical", "nli", "judge"]]
    policy: NotRequired[Literal["annotate", "strip", "refuse"]]
    agent: NotRequired[str]
    input: NotRequired[str | list[Any]]
    history: NotRequired[list[dict[str, Any]]]
    user: NotRequired[str]
    guardrails: NotRequired[list[Guardrail] | None]


class RunVerification(TypedDict):
    """Of an agent with a `checker` or a `policy`"""

    status: Literal["supported", "partly_supported", "unsupported", "contradicted", "not_found", "small_talk"]
    claims: list[Claim]
    # Claims that the policy has kept back
    withheld: int
    # With the markers that the verdicts give
    cited_answer: str
    evidence: list[Evidence]
    # The documents that its supported claims quote
    sources: list[str]


class ToolCall(TypedDict):
    id: str
    name: str
    arguments: NotRequired[Any]
    outcome: NotRequired[Literal["ok", "failed", "refused", "unknown"] | None]
    output: NotRequired[str | None]
    # In an event
    step: NotRequired[int]
    workflow_step: NotRequired[str]


class Run(TypedDict):
    run_id: str
    status: Literal["completed", "requires_action", "unfinished", "failed"]
    answer: NotRequired[str | None]
    # Of an agent with a `checker` or a `policy`
    verification: NotRequired[RunVerification]
    # Why it can never go on
    failure: NotRequired[str]
    model: NotRequired[str]
    output: Any
    tool_calls: NotRequired[list[ToolCall]]
    steps: list[dict[str, Any]]
    usage: NotRequired[Usage]
    warnings: NotRequired[list[str]]
    trace_id: NotRequired[str]


class RunPiece(TypedDict):
    step: int
    text: str
    # Of a tool's call
    id: NotRequired[str | None]
    name: NotRequired[str | None]
    workflow_step: NotRequired[str]


class RetryEvent(TypedDict):
    step: int
    reason: str


class WorkflowEvent(TypedDict):
    workflow_step: str
    output: NotRequired[Any]


class AgentsPutParams(TypedDict):
    description: NotRequired[str]
    instructions: NotRequired[str]
    prompt: NotRequired[str | PromptReference]
    variables: NotRequired[dict[str, Any]]
    unit: NotRequired[str]
    model: NotRequired[str]
    tools: NotRequired[list[str | dict[str, Any]]]
    namespace: NotRequired[str]
    # Further ones to search
    namespaces: NotRequired[list[str]]
    grounded: NotRequired[bool]
    max_steps: NotRequired[int]
    step_retries: NotRequired[int]
    max_usd: NotRequired[str | float]
    temperature: NotRequired[float]
    max_tokens: NotRequired[int]
    response_format: NotRequired[dict[str, Any]]
    # This or a `policy` has its answer checked
    checker: NotRequired[Literal["lexical", "nli", "judge"]]
    policy: NotRequired[Literal["annotate", "strip", "refuse"]]
    agent: NotRequired[str]
    input: NotRequired[str | list[Any]]
    history: NotRequired[list[dict[str, Any]]]
    user: NotRequired[str]
    guardrails: NotRequired[list[Guardrail] | None]


class WorkflowsListParams(TypedDict):
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class StoredWorkflow(TypedDict):
    description: NotRequired[str | None]
    inputs: NotRequired[dict[str, Variables]]
    output: NotRequired[Any]
    steps: list[dict[str, Any]]
    id: str
    name: str
    # It is the operator's
    inherited: bool


class Workflow(TypedDict):
    description: NotRequired[str | None]
    inputs: NotRequired[dict[str, Variables]]
    output: NotRequired[Any]
    steps: list[dict[str, Any]]


class WorkflowsRunParams(TypedDict):
    workflow: str | Workflow
    inputs: NotRequired[dict[str, Any]]
    run_id: NotRequired[str]
    user: NotRequired[str]
    guardrails: NotRequired[list[Guardrail] | None]


class WorkflowsPutParams(TypedDict):
    description: NotRequired[str | None]
    inputs: NotRequired[dict[str, Variables]]
    output: NotRequired[Any]
    steps: list[dict[str, Any]]


class ResumptionResult(TypedDict):
    id: str
    output: Any
    is_error: NotRequired[bool]


class RunsResumeParams(TypedDict):
    results: NotRequired[list[ResumptionResult]]


class EvalsListParams(TypedDict):
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]
    suite: NotRequired[str]


class EvalSummary(TypedDict):
    pass_rate: float
    rates: list[float]
    min_rate: float
    max_rate: float
    distinct_results: int
    passed: int
    failed: int
    ungraded: int
    tokens: int
    median_latency_ms: NotRequired[int]
    p95_latency_ms: NotRequired[int]
    # Of the answers
    usd: str | None
    grading_usd: str | None
    retrieval: NotRequired[dict[str, float] | None]


class EvalGate(TypedDict):
    passed: bool
    failures: list[str]
    changes: list[dict[str, Any]]
    change: dict[str, float] | None


class AttemptScore(TypedDict):
    scorer: str
    verdict: Literal["passed", "failed", "ungraded"]
    score: NotRequired[float | None]
    reason: NotRequired[str | None]


class Attempt(TypedDict):
    verdict: Literal["passed", "failed", "ungraded"]
    output: str | None
    scores: list[AttemptScore]
    metrics: NotRequired[dict[str, float] | None]
    latency_ms: int
    tokens: int
    usd: str | None
    grading_usd: str | None
    trace_id: str


class EvalCase(TypedDict):
    id: str
    attempts: list[Attempt]


class Eval(TypedDict):
    id: str
    suite: str
    revision: NotRequired[str | None]
    created_at: str
    model: str | None
    prompt: str | None
    repeat: int
    # False for a comparison
    promotes: bool
    done: int
    total: int
    # Why it could not go on when it was last advanced
    stopped: str | None
    warnings: list[str]
    summary: EvalSummary | None
    gate: EvalGate | None
    cases: NotRequired[list[EvalCase]]


class SuiteCase(TypedDict):
    id: str
    input: NotRequired[str]
    history: NotRequired[list[dict[str, Any]]]
    variables: NotRequired[dict[str, Any]]
    relevant: NotRequired[list[Any] | dict[str, Any]]
    expect: NotRequired[dict[str, Any]]


class Suite(TypedDict):
    """As docs/evals.md has it, with its cases inline"""

    name: str
    description: NotRequired[str | None]
    judge_model: NotRequired[str | None]
    min_pass_rate: NotRequired[float | None]
    concurrency: NotRequired[int | None]
    expect: NotRequired[dict[str, Any]]
    target: dict[str, Any]
    cases: list[SuiteCase]


class EvalsBeginParams(TypedDict):
    # A suite, or its text in YAML
    suite: Suite | str
    # In place of the target's
    model: NotRequired[str]
    # In place of the target's, such as `reply@4`
    prompt: NotRequired[str]
    repeat: NotRequired[int]
    # Your own name for this state of the suite
    revision: NotRequired[str | None]
    # Whether it counts for labels that require the suite
    promotes: NotRequired[bool]
    baseline: NotRequired[dict[str, Any] | None]


class EvalOrder(TypedDict):
    # A suite, or its text in YAML
    suite: Suite | str
    # In place of the target's
    model: NotRequired[str]
    # In place of the target's, such as `reply@4`
    prompt: NotRequired[str]
    repeat: NotRequired[int]
    # Your own name for this state of the suite
    revision: NotRequired[str | None]
    # Whether it counts for labels that require the suite
    promotes: NotRequired[bool]
    baseline: NotRequired[dict[str, Any] | None]


class EvalsSuitesParams(TypedDict):
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]


class SuiteSummary(TypedDict):
    id: str
    runs: int
    latest: Eval


class TracesListParams(TypedDict):
    limit: NotRequired[int]
    # The `next_cursor` of the page before
    after: NotRequired[str]
    from_: NotRequired[str]
    # Included
    to: NotRequired[str]
    user: NotRequired[str]
    project: NotRequired[str]
    key_id: NotRequired[str]
    route: NotRequired[str]
    model: NotRequired[str]
    failed: NotRequired[bool]
    status: NotRequired[
        Literal["supported", "partly_supported", "unsupported", "contradicted", "not_found", "small_talk"]
    ]
    rating: NotRequired[Literal["up", "down"]]
    min_duration_ms: NotRequired[int]
    # A trace's id, or text anywhere in it, in any case
    q: NotRequired[str]


class Trace(TypedDict):
    user: NotRequired[str | None]
    by_token: NotRequired[bool]
    feedback: NotRequired[Feedback]
    traceparent: NotRequired[str | None]
    # If the tenant keeps it. Up to 64 KiB of each text, and of the parts of each type.
    text: NotRequired[TraceText]
    id: str
    route: str
    key_id: NotRequired[str | None]
    project: NotRequired[str | None]
    started_at: str
    duration_ms: int
    method: NotRequired[str]
    model: NotRequired[str | None]
    prompt: NotRequired[PromptUsed | None]
    run_id: NotRequired[str]
    eval_run: NotRequired[str]
    withheld: NotRequired[int]
    # The version of the frame around the evidence
    prompt_model: NotRequired[str]
    usage: NotRequired[Usage]
    # The cache that served
    cache: NotRequired[Literal["exact", "semantic"] | None]
    warnings: NotRequired[list[str]]
    status: NotRequired[str]
    evidence: NotRequired[list[dict[str, Any]]]
    # Each hit, with its `outcome`
    considered: NotRequired[list[dict[str, Any]]]
    claims: NotRequired[list[dict[str, Any]]]
    error: NotRequired[Error]
    spans: NotRequired[list[TraceSpan]]


class GatewayRerankParamsDocument(TypedDict):
    text: str


class GatewayRerankParams(TypedDict):
    # By default the configuration's `rerank_model`
    model: NotRequired[str]
    query: str
    documents: list[str | GatewayRerankParamsDocument]
    top_n: NotRequired[int]
    return_documents: NotRequired[bool]


class GatewayRerankReplyResultDocument(TypedDict):
    text: NotRequired[str]


class GatewayRerankReplyResult(TypedDict):
    index: int
    relevance_score: float
    document: NotRequired[GatewayRerankReplyResultDocument]


class GatewayRerankReply(TypedDict):
    results: list[GatewayRerankReplyResult]


class GatewayRerankV2ParamsDocument(TypedDict):
    text: str


class GatewayRerankV2Params(TypedDict):
    # By default the configuration's `rerank_model`
    model: NotRequired[str]
    query: str
    documents: list[str | GatewayRerankV2ParamsDocument]
    top_n: NotRequired[int]
    return_documents: NotRequired[bool]


class GatewayRerankV2ReplyResultDocument(TypedDict):
    text: NotRequired[str]


class GatewayRerankV2ReplyResult(TypedDict):
    index: int
    relevance_score: float
    document: NotRequired[GatewayRerankV2ReplyResultDocument]


class GatewayRerankV2Reply(TypedDict):
    results: list[GatewayRerankV2ReplyResult]


class Model(TypedDict):
    id: str
    owned_by: str
    max_input_tokens: int | None
    max_tokens: int


class ModelsListReply(TypedDict):
    object: Literal["list"]
    data: list[Model]
    has_more: Literal[False]
