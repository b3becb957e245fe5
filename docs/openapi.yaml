openapi: 3.1.0
info:
  title: Whorl
  version: 0.1.0
  license: { name: Apache-2.0, identifier: Apache-2.0 }
  description: >-
    Every reply has an `x-whorl-trace-id` header. Offsets count Unicode code points, end exclusive.
    A key may also be sent as `x-api-key`. The admin token can call a tenant's route by naming the
    tenant in `x-whorl-tenant`. `x-whorl-user` names the end user of a call. A browser token stands in for a key on
    the routes that it is allowed, and a tenant's POST takes an `Idempotency-Key`. An `operationId` is the name of the
    route in Whorl's clients, and `x-events` gives the data of each event of a stream.
servers:
  - url: http://127.0.0.1:3000
security:
  - tenantKey: []

paths:
  /livez:
    get:
      operationId: health.live
      summary: Whether the app runs
      security: []
      responses:
        "200": { $ref: "#/components/responses/Healthy" }
  /openapi.yaml:
    get:
      operationId: health.description
      summary: This description
      security: []
      responses:
        "200": { description: OpenAPI 3.1, content: { application/yaml: {} } }
  /healthz:
    get:
      operationId: health.ready
      summary: Whether the configuration, the stores and the built-in models' files are sound
      security: []
      responses:
        "200": { $ref: "#/components/responses/Healthy" }
        "503": { $ref: "#/components/responses/Error" }

  /v1/admin/defaults:
    get:
      operationId: tenants.defaults
      summary: What a tenant has where it sets nothing, and every listed model
      security: [{ adminToken: [] }]
      responses:
        "200":
          description: Under the names of a tenant's settings
          content:
            application/json:
              schema: { $ref: "#/components/schemas/TenantSettings" }
        default: { $ref: "#/components/responses/Error" }
  /v1/admin/caps:
    get:
      operationId: billing.caps
      summary: List tenants by id, each with its spending beside its caps
      security: [{ adminToken: [] }]
      parameters: [{ $ref: "#/components/parameters/limit" }, { $ref: "#/components/parameters/after" }]
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/TenantCaps" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
  /v1/admin/tenants:
    get:
      operationId: tenants.list
      summary: List tenants by id
      security: [{ adminToken: [] }]
      parameters: [{ $ref: "#/components/parameters/limit" }, { $ref: "#/components/parameters/after" }]
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Tenant" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
  /v1/admin/tenants/{tenant}:
    parameters: [{ $ref: "#/components/parameters/tenant" }]
    get:
      operationId: tenants.get
      summary: Read a tenant
      security: [{ adminToken: [] }]
      responses:
        "200": { $ref: "#/components/responses/Tenant" }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: tenants.put
      summary: Create a tenant, or replace its settings
      security: [{ adminToken: [] }]
      parameters:
        - { name: if_absent, in: query, description: One that exists is then a 409, schema: { type: boolean, default: false } }
      requestBody: { $ref: "#/components/requestBodies/TenantSettings" }
      responses:
        "200": { $ref: "#/components/responses/Tenant" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: tenants.patch
      summary: Merge into a tenant's settings; `null` removes a field, and `"default"` a limit
      security: [{ adminToken: [] }]
      requestBody: { $ref: "#/components/requestBodies/TenantSettings" }
      responses:
        "200": { $ref: "#/components/responses/Tenant" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: tenants.delete
      summary: Delete a tenant with its keys, documents and traces; its usage stays
      security: [{ adminToken: [] }]
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/admin/tenants/{tenant}/keys:
    parameters: [{ $ref: "#/components/parameters/tenant" }]
    get:
      operationId: keys.list
      summary: List a tenant's keys, without their secrets
      security: [{ adminToken: [] }]
      parameters: [{ $ref: "#/components/parameters/limit" }, { $ref: "#/components/parameters/after" }]
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Key" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: keys.create
      summary: Create a key
      security: [{ adminToken: [] }]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                name: { type: string, maxLength: 256 }
                project: { $ref: "#/components/schemas/Name" }
                limits: { $ref: "#/components/schemas/Limits", description: Only of rates and concurrency }
                scopes: { $ref: "#/components/schemas/Labels", description: "Of documents; `*` is all" }
                allow: { type: [array, "null"], minItems: 1, items: { enum: [generate, traces, query, models, usage, tokens] }, description: The only routes that it may call }
                models: { $ref: "#/components/schemas/Models" }
                expires_at: { type: string, format: date-time }
      responses:
        "200":
          description: The key, which is never shown again
          content:
            application/json:
              schema:
                allOf:
                  - { $ref: "#/components/schemas/Key" }
                  - { type: object, required: [key], properties: { key: { type: string } } }
        default: { $ref: "#/components/responses/Error" }
  /v1/admin/tenants/{tenant}/keys/{id}:
    parameters: [{ $ref: "#/components/parameters/tenant" }, { $ref: "#/components/parameters/id" }]
    delete:
      operationId: keys.revoke
      summary: Revoke a key
      security: [{ adminToken: [] }]
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/admin/tenants/{tenant}/reservations:
    parameters: [{ $ref: "#/components/parameters/tenant" }]
    get:
      operationId: reservations.list
      summary: List the reservations that are in flight, or whose process has died
      security: [{ adminToken: [] }]
      parameters:
        - { $ref: "#/components/parameters/limit" }
        - { $ref: "#/components/parameters/after" }
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Reservation" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
  /v1/admin/tenants/{tenant}/reservations/{id}:
    parameters: [{ $ref: "#/components/parameters/tenant" }, { $ref: "#/components/parameters/id" }]
    delete:
      operationId: reservations.release
      summary: Give a reservation back to its caps
      security: [{ adminToken: [] }]
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/admin/audit:
    get:
      operationId: audit.list
      summary: List what the admin token has changed, the newest first
      security: [{ adminToken: [] }]
      parameters:
        - { $ref: "#/components/parameters/onlyTenant" }
        - { $ref: "#/components/parameters/limit" }
        - { $ref: "#/components/parameters/after" }
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/AuditEntry" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
  /v1/admin/traces/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }]
    get:
      operationId: traces.find
      summary: Find a trace, of whichever tenant
      security: [{ adminToken: [] }]
      responses:
        "200":
          description: The trace, with its tenant
          content:
            application/json:
              schema:
                allOf:
                  - { $ref: "#/components/schemas/Trace" }
                  - { required: [tenant], properties: { tenant: { type: string } } }
        default: { $ref: "#/components/responses/Error" }
  /v1/admin/usage/events:
    get:
      operationId: billing.events
      summary: List usage rows, one for each provider call, in the order of writing
      security: [{ adminToken: [] }]
      parameters:
        - { $ref: "#/components/parameters/onlyTenant" }
        - { $ref: "#/components/parameters/from" }
        - { $ref: "#/components/parameters/to" }
        - { $ref: "#/components/parameters/limit" }
        - { $ref: "#/components/parameters/after" }
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/UsageEvent" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
  /v1/admin/usage:
    get:
      operationId: billing.report
      summary: Sum usage by tenant and further dimensions
      security: [{ adminToken: [] }]
      parameters:
        - { $ref: "#/components/parameters/onlyTenant" }
        - { $ref: "#/components/parameters/from" }
        - { $ref: "#/components/parameters/to" }
        - { name: by, in: query, description: "Any of day, month, model, provider, project, key, user, prompt, route and eval, with commas", schema: { type: string, default: day } }
        - { name: combined, in: query, description: Sums all tenants together, schema: { type: boolean, default: false } }
        - { name: format, in: query, schema: { enum: [json, csv], default: json } }
      responses:
        "200":
          description: One line for each group
          content:
            application/json:
              schema: { type: object, required: [data], properties: { data: { type: array, items: { $ref: "#/components/schemas/UsageLine" } } } }
            text/csv:
              schema: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /v1/admin/maintenance:
    post:
      operationId: maintenance.run
      summary: Delete a slice of what has expired, and try the webhooks that are due
      security: [{ adminToken: [] }]
      responses:
        "200":
          description: What was done
          content:
            application/json:
              schema:
                type: object
                required: [expired, webhooks_delivered, more]
                properties:
                  expired: { type: integer }
                  webhooks_delivered: { type: integer }
                  more: { type: boolean, description: Another call would find more to do }
        default: { $ref: "#/components/responses/Error" }
  /metrics:
    get:
      operationId: health.metrics
      summary: Counts of requests, tokens and cost, as Prometheus text
      security: [{ adminToken: [] }]
      responses:
        "200":
          description: operations.md lists the metrics
          content:
            text/plain:
              schema: { type: string }
        default: { $ref: "#/components/responses/Error" }

  /v1/tokens:
    post:
      operationId: tokens.create
      summary: Mint a short-lived token for one end user's browser
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [user]
              additionalProperties: false
              properties:
                user: { type: string, minLength: 1 }
                namespaces: { type: array, maxItems: 16, items: { $ref: "#/components/schemas/Name" } }
                scopes: { $ref: "#/components/schemas/Labels", description: Among those of the key }
                allow: { type: array, minItems: 1, items: { enum: [generate, traces, query, models, usage] }, default: [generate, traces] }
                limits: { $ref: "#/components/schemas/Limits" }
                filter: { $ref: "#/components/schemas/Filter", description: What every document that it finds must meet }
                may_set:
                  description: The settings below that the browser may give. Any other has the value that is given here
                  type: array
                  maxItems: 16
                  items: { enum: [instructions, prompt, model, max_tokens, policy, checker, cascade, budget, rerank, guardrails] }
                instructions: { type: string, minLength: 1 }
                prompt: { anyOf: [{ type: string }, { $ref: "#/components/schemas/PromptReference" }] }
                model: { type: string, minLength: 1 }
                max_tokens: { type: integer, minimum: 1 }
                policy: { enum: [annotate, strip, refuse] }
                checker: { enum: [lexical, nli, judge] }
                cascade: { type: boolean }
                budget: { type: integer, minimum: 1, maximum: 1000000 }
                rerank: { type: boolean }
                guardrails: { $ref: "#/components/schemas/Guardrails" }
                expires_in: { type: integer, minimum: 1, maximum: 86400, default: 900, description: Seconds }
      responses:
        "200":
          description: The token
          content:
            application/json:
              schema:
                type: object
                required: [token, expires_at, user, namespaces]
                properties:
                  user: { type: string }
                  namespaces: { type: array, items: { type: string } }
                  token: { type: string }
                  expires_at: { type: string, format: date-time }
        default: { $ref: "#/components/responses/Error" }
  /v1/users/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }]
    delete:
      operationId: users.erase
      summary: Erase all that is stored about an end user. Their usage keeps a pseudonym.
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/usage:
    get:
      operationId: billing.usage
      summary: What has been spent today and this month
      parameters:
        - { name: scope, in: query, description: "The key's project, or the user in `x-whorl-user`", schema: { enum: [tenant, project, user], default: tenant } }
      responses:
        "200":
          description: Both periods
          content:
            application/json:
              schema:
                type: object
                required: [day, month]
                properties:
                  day: { $ref: "#/components/schemas/Spend" }
                  month: { $ref: "#/components/schemas/Spend" }
        default: { $ref: "#/components/responses/Error" }

  /v1/memory:
    get:
      operationId: namespaces.list
      summary: List the tenant's namespaces, and those that are shared with it
      parameters:
        - { $ref: "#/components/parameters/limit" }
        - { $ref: "#/components/parameters/after" }
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Namespace" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
  /v1/memory/{namespace}:
    parameters: [{ $ref: "#/components/parameters/namespace" }]
    put:
      operationId: namespaces.put
      summary: Make a namespace if it is absent, or change its language
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                language: { type: string, pattern: "^[a-z]{2}$" }
      responses:
        "200":
          description: The namespace
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Namespace" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: namespaces.delete
      summary: Delete a namespace with all that it holds
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/memory/{namespace}/delete:
    parameters: [{ $ref: "#/components/parameters/namespace" }]
    post:
      operationId: documents.deleteMany
      summary: Delete documents by id, by filter or by source. One of those is needed, and a document must meet all.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                ids: { type: array, minItems: 1, maxItems: 1000, items: { type: string } }
                filter: { $ref: "#/components/schemas/Filter" }
                source: { type: string, minLength: 1, description: "`SOURCE`, or `SOURCE//PATH` of a file or folder" }
                keep: { type: array, minItems: 1, items: { type: string }, description: "The ids of documents, and the paths of files, that stay" }
                dry_run: { type: boolean, default: false }
      responses:
        "200":
          description: How many
          content:
            application/json:
              schema:
                type: object
                required: [deleted]
                properties:
                  deleted: { type: integer }
                  ids: { type: array, items: { type: string }, description: "The first 10,000, with `source`, `keep` or `dry_run`" }
        default: { $ref: "#/components/responses/Error" }
  /v1/memory/{namespace}/reindex:
    parameters: [{ $ref: "#/components/parameters/namespace" }]
    post:
      operationId: namespaces.reindex
      summary: Give a slice of the chunks the terms that they are due, or a vector of the current model
      responses:
        "200":
          description: Call again until none remain
          content:
            application/json:
              schema:
                type: object
                required: [indexed, embedded, remaining]
                properties:
                  indexed: { type: integer }
                  embedded: { type: integer }
                  remaining: { type: integer }
                  usage: { $ref: "#/components/schemas/Usage" }
                  warnings: { type: array, items: { type: string } }
        default: { $ref: "#/components/responses/Error" }
  /v1/memory/{namespace}/compact:
    parameters: [{ $ref: "#/components/parameters/namespace" }]
    post:
      operationId: namespaces.compact
      summary: Replace a few groups of old, small memories by summaries
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                older_than_days: { type: integer, minimum: 0, default: 30 }
                max_bytes: { type: integer, minimum: 1, maximum: 8000, default: 1000 }
                model: { type: string }
                after: { type: string, description: The `next_cursor` of the call before }
      responses:
        "200":
          description: Call again until the cursor is null
          content:
            application/json:
              schema:
                type: object
                required: [compacted, summaries, next_cursor]
                properties:
                  compacted: { type: integer }
                  summaries: { type: array, items: { type: string } }
                  next_cursor: { type: [string, "null"] }
                  usage: { $ref: "#/components/schemas/Usage" }
                  warnings: { type: array, items: { type: string } }
        default: { $ref: "#/components/responses/Error" }
  /v1/memory/{namespace}/documents:
    parameters: [{ $ref: "#/components/parameters/namespace" }]
    get:
      operationId: documents.list
      summary: List the latest versions by id
      parameters:
        - { $ref: "#/components/parameters/limit" }
        - { $ref: "#/components/parameters/after" }
        - { name: text, in: query, description: A page with text ends at 4 MiB, schema: { type: boolean, default: false } }
        - { name: filter, in: query, content: { application/json: { schema: { $ref: "#/components/schemas/Filter" } } } }
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/StoredDocument" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: documents.store
      summary: Store documents, making the namespace if need be
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [documents]
              additionalProperties: false
              properties:
                documents: { type: array, minItems: 1, maxItems: 1000, items: { $ref: "#/components/schemas/Document" } }
                language: { type: string, pattern: "^[a-z]{2}$", description: That of the namespace. By default it is guessed. }
                dry_run: { type: boolean, default: false }
      responses:
        "200":
          description: One result for each document. If none could be stored, the reply is an error with the same list as `error.results`.
          content:
            application/json:
              schema:
                type: object
                required: [results]
                properties:
                  usage: { $ref: "#/components/schemas/Usage" }
                  warnings: { type: array, items: { type: string } }
                  results: { type: array, items: { $ref: "#/components/schemas/DocumentResult" } }
                  pending: { $ref: "#/components/schemas/Pending" }
        default: { $ref: "#/components/responses/Error" }
  /v1/memory/{namespace}/documents/{id}:
    parameters: [{ $ref: "#/components/parameters/namespace" }, { $ref: "#/components/parameters/id" }]
    get:
      operationId: documents.get
      summary: Read one version of a document
      parameters:
        - { name: version, in: query, description: By default the latest, schema: { type: integer, minimum: 1 } }
      responses:
        "200":
          description: The document
          content:
            application/json:
              schema: { $ref: "#/components/schemas/StoredDocument" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: documents.patch
      summary: Change some fields of a document, by a JSON merge patch
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Attributes" }
      responses:
        "200":
          description: Its result
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/DocumentResult"
                  - properties: { pending: { $ref: "#/components/schemas/Pending" } }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: documents.delete
      summary: Delete every version of a document
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/memory/{namespace}/documents/{id}/versions:
    parameters: [{ $ref: "#/components/parameters/namespace" }, { $ref: "#/components/parameters/id" }]
    get:
      operationId: documents.versions
      summary: List the versions of a document, the latest first
      parameters: [{ $ref: "#/components/parameters/limit" }, { $ref: "#/components/parameters/after" }]
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/StoredDocument" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
  /v1/memory/{namespace}/documents/{id}/restore:
    parameters: [{ $ref: "#/components/parameters/namespace" }, { $ref: "#/components/parameters/id" }]
    post:
      operationId: documents.restore
      summary: Store an earlier version again
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [version]
              additionalProperties: false
              properties:
                version: { type: integer, minimum: 1 }
                as: { type: string, minLength: 1, description: "The id of a new document to hold it, so that the latest version stays too" }
      responses:
        "200":
          description: Its result
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DocumentResult" }
        default: { $ref: "#/components/responses/Error" }
  /v1/memory/{namespace}/remember:
    parameters: [{ $ref: "#/components/parameters/namespace" }]
    post:
      operationId: facts.remember
      summary: Store facts about an end user. See conversations.md.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              oneOf: [{ required: [facts] }, { required: [messages] }]
              additionalProperties: false
              properties:
                user: { type: string, minLength: 1, description: Needed unless `x-whorl-user` names the end user }
                facts: { type: array, minItems: 1, maxItems: 100, items: { type: string, minLength: 1, maxLength: 1000 } }
                messages:
                  type: array
                  minItems: 1
                  maxItems: 200
                  items: { type: object, required: [role, content], properties: { role: { enum: [user, assistant] }, content: { type: string } } }
                model: { type: string, description: Draws the facts from `messages` }
                tags: { type: array, items: { type: string } }
                sensitive: { type: boolean, default: false }
      responses:
        "200":
          description: One result for each fact. If the first fails, the reply is an error.
          content:
            application/json:
              schema:
                type: object
                required: [results]
                properties:
                  usage: { $ref: "#/components/schemas/Usage" }
                  warnings: { type: array, items: { type: string } }
                  results: { type: array, items: { $ref: "#/components/schemas/FactResult" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/memory/{namespace}/files/{id}:
    parameters: [{ $ref: "#/components/parameters/namespace" }, { $ref: "#/components/parameters/id" }]
    put:
      operationId: documents.upload
      summary: Store a file, whose format is named by the id's extension. See files.md.
      parameters:
        - { name: title, in: query, schema: { type: string } }
        - { name: url, in: query, schema: { type: string } }
        - { name: tags, in: query, schema: { type: array, items: { type: string } } }
        - { name: metadata, in: query, content: { application/json: { schema: { type: object } } } }
        - { name: type, in: query, schema: { enum: [document, conversation, workflow, episodic, fact] } }
        - { name: importance, in: query, schema: { type: number, minimum: 0, maximum: 1 } }
        - { name: user, in: query, description: "An empty one lifts it, as for `scopes` and `expires_at`", schema: { type: string } }
        - { name: scopes, in: query, schema: { type: array, items: { type: string } } }
        - { name: sensitive, in: query, schema: { type: boolean } }
        - { name: created_at, in: query, schema: { type: string, format: date-time } }
        - { name: expires_at, in: query, schema: { type: string } }
        - { name: source, in: query, description: "`source_file` is then `SOURCE//ID`", schema: { type: string, default: upload } }
        - { name: source_file, in: query, schema: { type: string } }
        - { name: language, in: query, schema: { type: string, pattern: "^[a-z]{2}$" } }
        - { name: dry_run, in: query, schema: { type: boolean, default: false } }
        - { name: preview, in: query, description: "Return the documents, and store nothing", schema: { type: boolean, default: false } }
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: { type: string, format: binary }
      responses:
        "200":
          description: One result for each document. If none could be stored, the reply is an error.
          content:
            application/json:
              schema:
                type: object
                required: [results]
                properties:
                  usage: { $ref: "#/components/schemas/Usage" }
                  warnings: { type: array, items: { type: string } }
                  results: { type: array, items: { $ref: "#/components/schemas/DocumentResult" } }
                  pending: { $ref: "#/components/schemas/Pending" }
                  deleted: { type: integer, description: Documents of an earlier upload that the file no longer holds }
        default: { $ref: "#/components/responses/Error" }
  /v1/memory/{namespace}/query:
    parameters: [{ $ref: "#/components/parameters/namespace" }]
    post:
      operationId: documents.search
      summary: Search a namespace
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [query]
              additionalProperties: false
              properties:
                query: { type: string, minLength: 1 }
                limit: { type: integer, minimum: 1, maximum: 200, default: 10 }
                namespaces: { type: array, maxItems: 15, items: { $ref: "#/components/schemas/Name" }, description: Further ones }
                filter: { $ref: "#/components/schemas/Filter" }
                strategy: { enum: [keyword, vector, hybrid] }
                fusion: { enum: [scores, rrf] }
                rrf_k: { type: integer, minimum: 0, default: 60 }
                weights:
                  type: object
                  additionalProperties: false
                  properties: { relevance: { type: number }, importance: { type: number }, recency: { type: number } }
                mmr_lambda: { type: number, minimum: 0, maximum: 1, default: 1 }
                rerank: { type: boolean, default: false }
                expand_parents: { type: boolean, default: false }
                one_per_document: { type: boolean, default: false }
      responses:
        "200":
          description: The best passages first
          content:
            application/json:
              schema:
                type: object
                required: [hits]
                properties:
                  usage: { $ref: "#/components/schemas/Usage" }
                  warnings: { type: array, items: { type: string } }
                  hits:
                    type: array
                    items: { $ref: "#/components/schemas/Hit" }
        default: { $ref: "#/components/responses/Error" }

  /v1/generate:
    post:
      operationId: answers.create
      summary: Answer a question from the tenant's documents
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [query]
              oneOf: [{ required: [namespace] }, { required: [namespaces] }]
              additionalProperties: false
              properties:
                query: { $ref: "#/components/schemas/Strings", description: Up to 8 parts }
                guardrails: { $ref: "#/components/schemas/Guardrails" }
                history:
                  type: array
                  maxItems: 200
                  items: { type: object, required: [role, content], properties: { role: { enum: [user, assistant] }, content: { type: string } } }
                conversation: { type: string, minLength: 1, maxLength: 128, description: "Keeps the turn under this id, in place of `history`" }
                memories: { $ref: "#/components/schemas/Name", description: The namespace of the end user's memories }
                instructions: { type: string }
                window:
                  type: object
                  additionalProperties: false
                  properties: { from: { type: string, format: date-time }, to: { type: string, format: date-time }, last_days: { type: number } }
                budget: { type: integer, minimum: 1, description: Tokens of evidence }
                checker: { enum: [lexical, nli, judge] }
                cascade: { type: boolean }
                policy: { enum: [annotate, strip, refuse] }
                language: { type: string, examples: [de, pt-BR], description: Chooses the tenant's text for no answer }
                namespace: { $ref: "#/components/schemas/Name" }
                namespaces: { type: array, minItems: 1, maxItems: 16, items: { $ref: "#/components/schemas/Name" } }
                limit: { type: integer, minimum: 1, maximum: 50, default: 5, description: How many passages to look for }
                filter: { $ref: "#/components/schemas/Filter" }
                strategy: { enum: [keyword, vector, hybrid] }
                rerank: { type: boolean, default: false }
                model: { type: string }
                user: { type: string, minLength: 1, description: The end user }
                stream: { type: boolean, default: false }
                max_tokens: { type: integer, minimum: 1 }
                temperature: { type: number, minimum: 0, maximum: 2 }
                stop:
                  oneOf:
                    - { type: string, minLength: 1 }
                    - { type: array, maxItems: 4, items: { type: string, minLength: 1 } }
      responses:
        "200":
          description: The answer
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Answer" }
            text/event-stream:
              schema:
                type: string
                description: "`evidence`, any number of `chunk`, then `verification` and `done`, or `error`. See answers.md."
              x-events:
                evidence: { type: object, required: [evidence], properties: { evidence: { type: array, items: { $ref: "#/components/schemas/Evidence" } } } }
                chunk: { type: object, required: [text], properties: { text: { type: string } } }
                verification: { $ref: "#/components/schemas/Verification" }
                done: { $ref: "#/components/schemas/AnswerSummary" }
        default: { $ref: "#/components/responses/Error" }
  /v1/conversations:
    get:
      operationId: conversations.list
      summary: List the conversations of an end user, or else of the tenant alone, the latest first
      parameters: [{ $ref: "#/components/parameters/user" }, { $ref: "#/components/parameters/limit" }, { $ref: "#/components/parameters/after" }]
      responses:
        "200":
          description: One page, of up to 100
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Conversation" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
  /v1/conversations/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }, { $ref: "#/components/parameters/user" }]
    get:
      operationId: conversations.get
      summary: Read the turns of a conversation, the oldest first
      parameters: [{ $ref: "#/components/parameters/limit" }, { $ref: "#/components/parameters/after" }]
      responses:
        "200":
          description: One page, of up to 100
          content:
            application/json:
              schema:
                type: object
                required: [turns, next_cursor]
                properties:
                  id: { type: string }
                  user: { type: [string, "null"] }
                  turns: { type: array, items: { $ref: "#/components/schemas/Turn" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: conversations.delete
      summary: Erase a conversation
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/feedback:
    post:
      operationId: feedback.create
      summary: Rate the reply to a request
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [trace_id, rating]
              additionalProperties: false
              properties:
                trace_id: { type: string, minLength: 1 }
                rating: { enum: [up, down] }
                comment: { type: string, maxLength: 4096 }
                user: { type: string, minLength: 1, description: The trace must be this end user's }
      responses:
        "200":
          description: The feedback, as it is stored
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Feedback" }
        default: { $ref: "#/components/responses/Error" }
  /v1/gaps:
    get:
      operationId: gaps.list
      summary: List what the documents lack, the largest gap first
      parameters:
        - { name: namespace, in: query, schema: { $ref: "#/components/schemas/Name" } }
        - { name: from, in: query, description: Only questions since then, schema: { type: string, format: date-time } }
        - { name: limit, in: query, description: A page has up to 100, schema: { type: integer, minimum: 1, maximum: 1000, default: 20 } }
        - { $ref: "#/components/parameters/after" }
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  warnings: { type: array, items: { type: string } }
                  data: { type: array, items: { $ref: "#/components/schemas/Gap" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
  /v1/gaps/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }]
    get:
      operationId: gaps.get
      summary: Read the gap that has this id, or this trace
      responses:
        "200":
          description: The gap
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Gap" }
        default: { $ref: "#/components/responses/Error" }
  /mcp:
    post:
      operationId: mcp.send
      summary: An MCP server with the tools `search` and `ask`. See mcp.md.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: One JSON-RPC message
              required: [jsonrpc]
              properties:
                jsonrpc: { const: "2.0" }
                id: { type: [string, integer] }
                method: { type: string, examples: [tools/list] }
                params: { type: object }
      responses:
        "202": { description: A notification is accepted }
        default:
          description: A JSON-RPC response, or Whorl's own error where the request is not admitted
          content:
            application/json:
              schema: { type: object }
  /v1/verify:
    post:
      operationId: answers.verify
      summary: Check claims, or all that an answer makes, against any evidence
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [evidence]
              oneOf: [{ required: [claims] }, { required: [answer] }]
              additionalProperties: false
              properties:
                claims: { type: array, minItems: 1, maxItems: 200, items: { type: string } }
                answer: { type: string }
                question: { type: string, description: What a bare yes or no in the `answer` replies to }
                evidence: { $ref: "#/components/schemas/Strings", description: The first has the marker S1 }
                checker: { enum: [lexical, nli, judge] }
                cascade: { type: boolean }
      responses:
        "200":
          description: The verdicts
          content:
            application/json:
              schema:
                type: object
                required: [status, claims, usage, warnings]
                properties:
                  status: { enum: [supported, partly_supported, unsupported, contradicted, not_found] }
                  claims: { type: array, items: { $ref: "#/components/schemas/Claim" } }
                  usage: { $ref: "#/components/schemas/Usage" }
                  warnings: { type: array, items: { type: string } }
        default: { $ref: "#/components/responses/Error" }
  /v1/guard:
    post:
      operationId: guardrails.check
      summary: Run the guardrails on texts
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              description: Either `text` or `texts`
              properties:
                text: { type: string }
                texts: { type: array, minItems: 1, maxItems: 2048, items: { type: string } }
                stage: { enum: [input, output], default: input }
                guardrails: { $ref: "#/components/schemas/Guardrails" }
                user: { type: string }
      responses:
        "200":
          description: One verdict for `text`, or `results` for `texts`
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/GuardVerdict"
                  - type: object
                    required: [results]
                    properties:
                      results: { type: array, items: { $ref: "#/components/schemas/GuardVerdict" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/moderations:
    post:
      operationId: gateway.moderations
      summary: OpenAI's moderations, from a listed model or else from the guardrails
      requestBody: { $ref: "#/components/requestBodies/Vendor" }
      responses:
        "200": { $ref: "#/components/responses/Relayed" }
        default: { $ref: "#/components/responses/Error" }

  /v1/prompts:
    get:
      operationId: prompts.list
      summary: List prompts. Without a tenant, the admin token works on the operator's
      parameters: [{ $ref: "#/components/parameters/limit" }, { $ref: "#/components/parameters/after" }]
      responses:
        "200": { $ref: "#/components/responses/Prompts" }
        default: { $ref: "#/components/responses/Error" }
  /v1/prompts/{name}:
    parameters: [{ $ref: "#/components/parameters/name" }]
    get:
      operationId: prompts.get
      summary: Read a prompt with its labels
      responses:
        "200": { $ref: "#/components/responses/Prompt" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: prompts.delete
      summary: Delete a prompt with its versions and labels
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/prompts/{name}/versions:
    parameters: [{ $ref: "#/components/parameters/name" }]
    get:
      operationId: prompts.versions
      summary: List versions
      parameters: [{ $ref: "#/components/parameters/limit" }, { $ref: "#/components/parameters/after" }]
      responses:
        "200": { $ref: "#/components/responses/PromptVersions" }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: prompts.addVersion
      summary: Add a version, unless the latest says the same
      requestBody: { $ref: "#/components/requestBodies/PromptVersion" }
      responses:
        "200": { $ref: "#/components/responses/PromptVersion" }
        default: { $ref: "#/components/responses/Error" }
  /v1/prompts/{name}/versions/{version}:
    parameters: [{ $ref: "#/components/parameters/name" }, { $ref: "#/components/parameters/version" }]
    get:
      operationId: prompts.getVersion
      summary: Read a version
      responses:
        "200": { $ref: "#/components/responses/PromptVersion" }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: prompts.putVersion
      summary: Write a version that does not exist
      requestBody: { $ref: "#/components/requestBodies/PromptVersion" }
      responses:
        "200": { $ref: "#/components/responses/PromptVersion" }
        default: { $ref: "#/components/responses/Error" }
  /v1/prompts/{name}/labels/{label}:
    parameters: [{ $ref: "#/components/parameters/name" }, { $ref: "#/components/parameters/label" }]
    put:
      operationId: prompts.setLabel
      summary: Move a label, or set what it requires
      requestBody: { $ref: "#/components/requestBodies/LabelChange" }
      responses:
        "200": { $ref: "#/components/responses/Label" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: prompts.deleteLabel
      summary: Delete a label with its history
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/prompts/{name}/labels/{label}/rollback:
    parameters: [{ $ref: "#/components/parameters/name" }, { $ref: "#/components/parameters/label" }]
    post:
      operationId: prompts.rollBack
      summary: Return a label to its version before
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                from: { type: integer, minimum: 1, description: A label that is at another version is then a 409 }
      responses:
        "200": { $ref: "#/components/responses/Label" }
        default: { $ref: "#/components/responses/Error" }
  /v1/prompts/{name}/render:
    parameters: [{ $ref: "#/components/parameters/name" }]
    post:
      operationId: prompts.render
      summary: Fill in a prompt
      requestBody: { $ref: "#/components/requestBodies/PromptReference" }
      responses:
        "200": { $ref: "#/components/responses/Rendered" }
        default: { $ref: "#/components/responses/Error" }
  /v1/agents:
    get:
      operationId: agents.list
      summary: List agents
      parameters: [{ $ref: "#/components/parameters/limit" }, { $ref: "#/components/parameters/after" }]
      responses:
        "200": { $ref: "#/components/responses/Agents" }
        default: { $ref: "#/components/responses/Error" }
  /v1/agents/run:
    post:
      operationId: agents.run
      summary: Run an agent
      requestBody: { $ref: "#/components/requestBodies/Agent" }
      responses:
        "200": { $ref: "#/components/responses/Run" }
        default: { $ref: "#/components/responses/Error" }
  /v1/agents/{name}:
    parameters: [{ $ref: "#/components/parameters/name" }]
    get:
      operationId: agents.get
      summary: Read an agent
      responses:
        "200": { $ref: "#/components/responses/Agent" }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: agents.put
      summary: Store an agent, as JSON or YAML
      requestBody: { $ref: "#/components/requestBodies/Agent" }
      responses:
        "200": { $ref: "#/components/responses/Agent" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: agents.delete
      summary: Delete an agent
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/workflows:
    get:
      operationId: workflows.list
      summary: List workflows
      parameters: [{ $ref: "#/components/parameters/limit" }, { $ref: "#/components/parameters/after" }]
      responses:
        "200": { $ref: "#/components/responses/Workflows" }
        default: { $ref: "#/components/responses/Error" }
  /v1/workflows/run:
    post:
      operationId: workflows.run
      summary: Run a workflow
      requestBody: { $ref: "#/components/requestBodies/WorkflowRun" }
      responses:
        "200": { $ref: "#/components/responses/Run" }
        default: { $ref: "#/components/responses/Error" }
  /v1/workflows/{name}:
    parameters: [{ $ref: "#/components/parameters/name" }]
    get:
      operationId: workflows.get
      summary: Read a workflow
      responses:
        "200": { $ref: "#/components/responses/Workflow" }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: workflows.put
      summary: Store a workflow, as JSON or YAML
      requestBody: { $ref: "#/components/requestBodies/Workflow" }
      responses:
        "200": { $ref: "#/components/responses/Workflow" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: workflows.delete
      summary: Delete a workflow
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/runs/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }]
    get:
      operationId: runs.get
      summary: Read a stored run
      responses:
        "200": { $ref: "#/components/responses/Run" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: runs.delete
      summary: Delete a stored run
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/runs/{id}/resume:
    parameters: [{ $ref: "#/components/parameters/id" }]
    post:
      operationId: runs.resume
      summary: Go on with a run
      requestBody: { $ref: "#/components/requestBodies/Resumption" }
      responses:
        "200": { $ref: "#/components/responses/Run" }
        default: { $ref: "#/components/responses/Error" }

  /v1/evals:
    get:
      operationId: evals.list
      summary: List eval runs, the newest first
      parameters: [{ $ref: "#/components/parameters/limit" }, { $ref: "#/components/parameters/after" }, { name: suite, in: query, schema: { type: string } }]
      responses:
        "200": { $ref: "#/components/responses/Evals" }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: evals.begin
      summary: Begin a run of a suite
      requestBody: { $ref: "#/components/requestBodies/EvalOrder" }
      responses:
        "200": { $ref: "#/components/responses/Eval" }
        default: { $ref: "#/components/responses/Error" }
  /v1/evals/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }]
    get:
      operationId: evals.get
      summary: Read a run with its cases
      responses:
        "200": { $ref: "#/components/responses/Eval" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: evals.delete
      summary: Delete a run with its cases
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/evals/{id}/order:
    parameters: [{ $ref: "#/components/parameters/id" }]
    get:
      operationId: evals.order
      summary: Read the request that begins another run like this one, with its suite
      responses:
        "200":
          description: The request
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EvalOrder" }
        default: { $ref: "#/components/responses/Error" }
  /v1/evals/{id}/advance:
    parameters: [{ $ref: "#/components/parameters/id" }]
    post:
      operationId: evals.advance
      summary: Run cases for a few seconds. Call it until the run has a `gate`
      responses:
        "200": { $ref: "#/components/responses/Eval" }
        default: { $ref: "#/components/responses/Error" }
  /v1/suites:
    get:
      operationId: evals.suites
      summary: List the suites that have been run, by name
      parameters: [{ $ref: "#/components/parameters/limit" }, { $ref: "#/components/parameters/after" }]
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/SuiteSummary" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }

  /v1/traces:
    get:
      operationId: traces.list
      summary: Search the tenant's traces, newest first
      parameters:
        - { $ref: "#/components/parameters/limit" }
        - { $ref: "#/components/parameters/after" }
        - { name: from, in: query, schema: { type: string, format: date-time } }
        - { name: to, in: query, description: Included, schema: { type: string, format: date-time } }
        - { name: user, in: query, schema: { type: string } }
        - { name: project, in: query, schema: { type: string } }
        - { name: key_id, in: query, schema: { type: string } }
        - { name: route, in: query, schema: { type: string } }
        - { name: model, in: query, schema: { type: string } }
        - { name: failed, in: query, schema: { type: boolean } }
        - { name: status, in: query, schema: { enum: [supported, partly_supported, unsupported, contradicted, not_found, small_talk] } }
        - { name: rating, in: query, schema: { enum: [up, down] } }
        - { name: min_duration_ms, in: query, schema: { type: integer, minimum: 0 } }
        - { name: q, in: query, description: "A trace's id, or text anywhere in it, in any case", schema: { type: string } }
      responses:
        "200":
          description: One page, without spans or text. It may be short, or empty, and still have a cursor.
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Trace" } }
                  next_cursor: { type: [string, "null"] }
        default: { $ref: "#/components/responses/Error" }
  /v1/traces/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }]
    get:
      operationId: traces.get
      summary: Read the trace of one of the tenant's model calls
      responses:
        "200":
          description: The trace
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Trace" }
        default: { $ref: "#/components/responses/Error" }

  /v1/chat/completions:
    post:
      operationId: gateway.chat
      summary: OpenAI's chat completions
      requestBody: { $ref: "#/components/requestBodies/Vendor" }
      responses:
        "200": { $ref: "#/components/responses/Relayed" }
        default: { $ref: "#/components/responses/Error" }
  /v1/responses:
    post:
      operationId: gateway.responses
      summary: OpenAI's Responses. Whorl keeps their state, on any provider
      requestBody: { $ref: "#/components/requestBodies/Vendor" }
      responses:
        "200": { $ref: "#/components/responses/Relayed" }
        default: { $ref: "#/components/responses/Error" }
  /v1/responses/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }]
    get:
      operationId: gateway.getResponse
      summary: Get a stored response
      responses:
        "200": { $ref: "#/components/responses/Relayed" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: gateway.deleteResponse
      summary: Delete a stored response
      responses:
        "200": { $ref: "#/components/responses/Deleted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/rerank:
    post:
      operationId: gateway.rerank
      summary: Rank texts for a query, in Cohere's form
      requestBody: { $ref: "#/components/requestBodies/Rerank" }
      responses:
        "200": { $ref: "#/components/responses/Reranked" }
        default: { $ref: "#/components/responses/Error" }
  /v2/rerank:
    post:
      operationId: gateway.rerankV2
      summary: The same, where Cohere's SDK sends it
      requestBody: { $ref: "#/components/requestBodies/Rerank" }
      responses:
        "200": { $ref: "#/components/responses/Reranked" }
        default: { $ref: "#/components/responses/Error" }
  /v1/embeddings:
    post:
      operationId: gateway.embeddings
      summary: OpenAI's embeddings
      requestBody: { $ref: "#/components/requestBodies/Vendor" }
      responses:
        "200": { $ref: "#/components/responses/Relayed" }
        default: { $ref: "#/components/responses/Error" }
  /v1/messages:
    post:
      operationId: gateway.messages
      summary: Anthropic's Messages
      requestBody: { $ref: "#/components/requestBodies/Vendor" }
      responses:
        "200": { $ref: "#/components/responses/Relayed" }
        default: { $ref: "#/components/responses/Error" }
  /v1/messages/count_tokens:
    post:
      operationId: gateway.countTokens
      summary: Anthropic's token count, which is an estimate on other providers
      requestBody: { $ref: "#/components/requestBodies/Vendor" }
      responses:
        "200": { $ref: "#/components/responses/Relayed" }
        default: { $ref: "#/components/responses/Error" }
  /v1/models:
    get:
      operationId: models.list
      summary: The models and aliases that may be named, in a form that both vendors' SDKs read
      responses:
        "200":
          description: All of them
          content:
            application/json:
              schema:
                type: object
                required: [object, data, has_more]
                properties:
                  object: { const: list }
                  data: { type: array, items: { $ref: "#/components/schemas/Model" } }
                  has_more: { const: false }
        default: { $ref: "#/components/responses/Error" }
  /v1/models/{id}:
    parameters: [{ $ref: "#/components/parameters/id" }]
    get:
      operationId: models.get
      summary: One model
      responses:
        "200":
          description: The model
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Model" }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    tenantKey: { type: http, scheme: bearer }
    adminToken: { type: http, scheme: bearer }

  parameters:
    name: { name: name, in: path, required: true, schema: { $ref: "#/components/schemas/Name" } }
    label: { name: label, in: path, required: true, schema: { $ref: "#/components/schemas/Name" } }
    version: { name: version, in: path, required: true, schema: { type: integer, minimum: 1 } }
    onlyTenant: { name: tenant, in: query, schema: { $ref: "#/components/schemas/Name" } }
    from: { name: from, in: query, description: "The first day, in each tenant's calendar", schema: { type: string, format: date } }
    to: { name: to, in: query, description: "The last day, included", schema: { type: string, format: date } }
    tenant: { name: tenant, in: path, required: true, schema: { $ref: "#/components/schemas/Name" } }
    namespace: { name: namespace, in: path, required: true, schema: { $ref: "#/components/schemas/Name" } }
    id: { name: id, in: path, required: true, description: Percent-encoded, schema: { type: string } }
    user: { name: user, in: query, description: "The end user, unless a token or `x-whorl-user` names one", schema: { type: string, minLength: 1 } }
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
    after: { name: after, in: query, description: The `next_cursor` of the page before, schema: { type: string } }

  requestBodies:
    EvalOrder:
      required: true
      content:
        application/json:
          schema: { $ref: "#/components/schemas/EvalOrder" }
    PromptVersion:
      required: true
      content:
        application/json:
          schema: { $ref: "#/components/schemas/PromptVersion" }
    LabelChange:
      required: true
      content:
        application/json:
          schema: { $ref: "#/components/schemas/LabelChange" }
    PromptReference:
      required: true
      content:
        application/json:
          schema: { $ref: "#/components/schemas/PromptReference" }
    Agent:
      required: true
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Agent" }
    Workflow:
      required: true
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Workflow" }
    WorkflowRun:
      required: true
      content:
        application/json:
          schema: { $ref: "#/components/schemas/WorkflowRun" }
    Resumption:
      required: true
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Resumption" }
    Rerank:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [query, documents]
            properties:
              model: { type: string, description: "By default the configuration's `rerank_model`" }
              query: { type: string, minLength: 1 }
              documents:
                type: array
                minItems: 1
                maxItems: 1000
                items: { type: [string, object], required: [text], properties: { text: { type: string } } }
              top_n: { type: integer, minimum: 1 }
              return_documents: { type: boolean, default: false }
    Vendor:
      description: As the vendor documents it. gateway.md says what each provider can honour.
      required: true
      content:
        application/json:
          schema:
            type: object
            additionalProperties: true
            properties:
              model: { type: string, description: A listed model or an alias. By default the configuration's. }
              stream: { type: boolean }
              namespace: { $ref: "#/components/schemas/Name", description: "Answers from these documents, as answers.md says" }
    TenantSettings:
      content:
        application/json:
          schema: { $ref: "#/components/schemas/TenantSettings", unevaluatedProperties: false }

  responses:
    Eval:
      description: A run
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Eval" }
    Evals:
      description: One page
      content:
        application/json:
          schema:
            type: object
            required: [data, next_cursor]
            properties:
              data: { type: array, items: { $ref: "#/components/schemas/Eval" } }
              next_cursor: { type: [string, "null"] }
    Prompt:
      description: A prompt
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Prompt" }
    PromptVersion:
      description: A version
      content:
        application/json:
          schema: { $ref: "#/components/schemas/StoredPromptVersion" }
    Label:
      description: The label
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Label" }
    Rendered:
      description: The text
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Rendered" }
    Agent:
      description: An agent
      content:
        application/json:
          schema: { $ref: "#/components/schemas/StoredAgent" }
    Workflow:
      description: A workflow
      content:
        application/json:
          schema: { $ref: "#/components/schemas/StoredWorkflow" }
    Prompts:
      description: One page
      content:
        application/json:
          schema:
            type: object
            required: [data, next_cursor]
            properties:
              data: { type: array, items: { $ref: "#/components/schemas/Prompt" } }
              next_cursor: { type: [string, "null"] }
    PromptVersions:
      description: One page
      content:
        application/json:
          schema:
            type: object
            required: [data, next_cursor]
            properties:
              data: { type: array, items: { $ref: "#/components/schemas/StoredPromptVersion" } }
              next_cursor: { type: [string, "null"] }
    Agents:
      description: One page
      content:
        application/json:
          schema:
            type: object
            required: [data, next_cursor]
            properties:
              data: { type: array, items: { $ref: "#/components/schemas/StoredAgent" } }
              next_cursor: { type: [string, "null"] }
    Workflows:
      description: One page
      content:
        application/json:
          schema:
            type: object
            required: [data, next_cursor]
            properties:
              data: { type: array, items: { $ref: "#/components/schemas/StoredWorkflow" } }
              next_cursor: { type: [string, "null"] }
    Run:
      description: The run, or its events as docs/agents.md lists them
      headers:
        x-whorl-run-id: { description: Finds the run if its stream is cut off, schema: { type: string } }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Run" }
        text/event-stream:
          schema: { type: string }
          x-events:
            text: { $ref: "#/components/schemas/RunPiece" }
            reasoning: { $ref: "#/components/schemas/RunPiece" }
            tool_arguments: { $ref: "#/components/schemas/RunPiece" }
            tool_call: { $ref: "#/components/schemas/ToolCall" }
            tool_result: { $ref: "#/components/schemas/ToolCall" }
            retry: { type: object, required: [step, reason], properties: { step: { type: integer }, reason: { type: string } } }
            step_started: { $ref: "#/components/schemas/WorkflowEvent" }
            step_finished: { $ref: "#/components/schemas/WorkflowEvent" }
            done: { $ref: "#/components/schemas/Run" }
    Reranked:
      description: The best first
      content:
        application/json:
          schema:
            type: object
            required: [results]
            properties:
              results:
                type: array
                items:
                  type: object
                  required: [index, relevance_score]
                  properties:
                    index: { type: integer }
                    relevance_score: { type: number, minimum: 0, maximum: 1 }
                    document: { type: object, properties: { text: { type: string } } }
    Relayed:
      description: As the vendor documents it. The last event of a stream also has `whorl`, with `model` and `cost_usd`.
      headers:
        x-whorl-model: { description: The listed model that served, schema: { type: string } }
        x-whorl-cost-usd: { description: On a whole reply from a model with a price, schema: { type: string } }
        x-whorl-cache: { description: On a cache hit, schema: { enum: [exact, semantic] } }
        x-whorl-warning: { description: What Whorl changed about the request, schema: { type: string } }
      content:
        application/json:
          schema: { type: object }
        text/event-stream:
          schema: { type: string }
    Error:
      description: A failure. See api.md for the codes.
      content:
        application/json:
          schema: { type: object, required: [error], properties: { error: { $ref: "#/components/schemas/Error" } } }
    Healthy:
      description: All is well
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Health" }
    Deleted:
      description: It is gone
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Deleted" }
    Tenant:
      description: The tenant
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Tenant" }

  schemas:
    Name: { type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$" }
    Error:
      type: object
      required: [type, code]
      properties:
        message: { type: string, description: A trace leaves out that of a 400 }
        type: { type: string }
        code: { type: string }
        scope: { enum: [tenant, project, user, key, token, address], description: Whose cap or limit refused the call }
        limit: { enum: [requests_per_minute, tokens_per_minute, concurrent_requests, failed_auth_per_minute] }
        unit: { enum: [tokens, usd, requests, answers] }
        retryable: { type: boolean, description: Whether the same request may succeed soon }
        period: { enum: [day, month] }
        resets_at: { type: string, format: date-time }
    Health:
      type: object
      required: [status]
      properties: { status: { const: ok }, warnings: { type: array, items: { type: string } } }
    Deleted: { type: object, required: [id, deleted], properties: { id: { type: string }, deleted: { const: true } } }
    Guardrails:
      type: [array, "null"]
      maxItems: 16
      description: In order. docs/guardrails.md says which fields each kind takes
      items: { $ref: "#/components/schemas/Guardrail" }
    Guardrail:
      type: object
      required: [kind]
      additionalProperties: false
      properties:
        kind: { enum: [blocklist, regex, pii, moderation, injection] }
        name: { type: string, pattern: "^[A-Za-z0-9_-]{1,32}$" }
        action: { enum: [block, redact, mask, flag] }
        stages: { type: array, minItems: 1, items: { enum: [input, output] } }
        terms: { type: array, minItems: 1, maxItems: 10000, items: { type: string } }
        match: { enum: [word, substring] }
        pattern: { type: string }
        types:
          type: array
          items: { enum: [email, phone, credit_card, iban, us_ssn, ip_address, api_key, person, location] }
        allow: { type: array, maxItems: 10000, items: { type: string, minLength: 1 } }
        ner_model: { type: string }
        language: { type: string }
        model: { type: string }
        chat_model: { type: string }
        classifier_model: { type: string }
        threshold: { type: number, minimum: 0, maximum: 1 }
    GuardVerdict:
      type: object
      required: [action, text, findings]
      properties:
        action: { enum: [allow, redact, block] }
        text: { type: string, description: Empty if it is blocked }
        findings:
          type: array
          items:
            type: object
            required: [type, start, end, guardrail, action]
            properties:
              type: { type: string }
              start: { type: integer }
              end: { type: integer }
              guardrail: { type: string }
              action: { enum: [block, redact, mask, flag] }
    Limits:
      type: [object, "null"]
      description: For a tenant, a field that is left out or is `"default"` is as the configuration has it, and `null` lifts it. Elsewhere neither limits
      additionalProperties: false
      properties:
        daily_tokens: { type: [integer, string, "null"], minimum: 0 }
        monthly_tokens: { type: [integer, string, "null"], minimum: 0 }
        daily_usd: { type: [string, number, "null"] }
        monthly_usd: { type: [string, number, "null"] }
        daily_requests: { type: [integer, string, "null"], minimum: 0 }
        monthly_requests: { type: [integer, string, "null"], minimum: 0 }
        daily_answers: { type: [integer, string, "null"], minimum: 0 }
        monthly_answers: { type: [integer, string, "null"], minimum: 0 }
        tokens_per_minute: { type: [integer, string, "null"], minimum: 1, description: "For a tenant, a key or a token" }
        requests_per_minute: { type: [integer, string, "null"], minimum: 1, description: "For a tenant, a key or a token" }
        concurrent_requests: { type: [integer, string, "null"], minimum: 1, description: "For a tenant, a key or a token" }
    Models: { type: [array, "null"], maxItems: 1000, items: { type: string }, description: The only listed models that it may name }
    AuditEntry:
      type: object
      required: [id, at, action, tenant, target, actor, address, status, changes]
      properties:
        id: { type: string, description: "The request's `x-whorl-trace-id`" }
        at: { type: string, format: date-time }
        action: { type: string, examples: ["PATCH /v1/admin/tenants/{tenant}"] }
        tenant: { type: [string, "null"] }
        target: { type: object, additionalProperties: { type: string }, description: "The path's namespace, name, version and label" }
        actor: { type: [string, "null"], description: "The header `x-whorl-actor`" }
        address: { type: [string, "null"] }
        status: { type: [integer, "null"], description: Null if it is not known how the request ended }
        changes:
          type: array
          items: { type: object, required: [field], properties: { field: { type: string }, from: {}, to: {} } }
    TenantSettings:
      type: object
      properties:
        models: { $ref: "#/components/schemas/Models" }
        metadata: { type: [object, "null"], description: "The operator's own notes, up to 16 KiB" }
        conversation_retention_days: { type: [integer, "null"], minimum: 1, maximum: 3650 }
        response_retention_days: { type: [integer, "null"], minimum: 0, maximum: 3650, description: 0 keeps no response }
        limits: { $ref: "#/components/schemas/Limits", description: "Each field replaces that of the configuration's `[limits]`" }
        project_limits: { type: object, additionalProperties: { $ref: "#/components/schemas/Limits" } }
        user_limits: { $ref: "#/components/schemas/Limits", description: For each end user alike }
        guardrails: { $ref: "#/components/schemas/Guardrails" }
        time_zone: { type: [string, "null"], description: An IANA name or an offset. By default UTC. }
        answers:
          type: [object, "null"]
          description: What its answers use where a request names nothing
          additionalProperties: false
          properties:
            model: { type: [string, "null"] }
            instructions: { type: [string, "null"] }
            budget: { type: [integer, "null"], minimum: 1 }
            max_tokens: { type: [integer, "null"], minimum: 1 }
            checker: { enum: [lexical, nli, judge, null] }
            cascade: { type: [boolean, "null"] }
            policy: { enum: [annotate, strip, refuse, null] }
            not_found: { type: object, additionalProperties: { type: [string, "null"] }, description: Its text for no answer under each language tag or `default` }
        cache:
          type: object
          additionalProperties: false
          properties:
            exact: { type: boolean, default: false }
            semantic: { type: boolean, default: false, description: Needs an `embedding_model` in the configuration }
        traces:
          type: object
          additionalProperties: false
          properties:
            text: { type: boolean, default: false, description: Keep requests and replies beside their traces }
            retention_days: { type: [integer, "null"], minimum: 1, maximum: 3650 }
        storage:
          type: [object, "null"]
          additionalProperties: false
          properties: { max_bytes: { type: [integer, string, "null"] }, max_documents: { type: [integer, string, "null"] } }
        shared_namespaces: { type: object, additionalProperties: { $ref: "#/components/schemas/Name" }, description: The tenant that owns each }
        allowed_origins: { type: array, maxItems: 100, items: { type: string, examples: ["https://app.example.com", "*"] } }
        disabled: { type: boolean, default: false }
    Tenant:
      allOf:
        - { $ref: "#/components/schemas/TenantSettings" }
        - type: object
          required: [id, created_at]
          properties:
            id: { type: string }
            created_at: { type: string, format: date-time }
    Key:
      type: object
      required: [id, name, project, limits, scopes, allow, created_at, expires_at]
      properties:
        allow: { type: [array, "null"], items: { type: string } }
        models: { $ref: "#/components/schemas/Models" }
        scopes: { $ref: "#/components/schemas/Labels" }
        limits: { $ref: "#/components/schemas/Limits" }
        id: { type: string }
        name: { type: [string, "null"] }
        project: { type: [string, "null"] }
        created_at: { type: string, format: date-time }
        expires_at: { type: [string, "null"], format: date-time }
    Model:
      type: object
      required: [id, owned_by, max_input_tokens, max_tokens]
      properties:
        id: { type: string }
        owned_by: { type: string }
        max_input_tokens: { type: [integer, "null"] }
        max_tokens: { type: integer }
    Amount:
      type: object
      required: [tokens, usd]
      properties:
        tokens: { type: integer }
        usd: { type: string, description: An exact decimal. Calls to a model without a price add nothing. }
    Spend:
      allOf:
        - { $ref: "#/components/schemas/Amount" }
        - type: object
          required: [token_limit, usd_limit, unsettled, resets_at]
          properties:
            token_limit: { type: [integer, "null"] }
            usd_limit: { type: [string, "null"] }
            requests: { type: [integer, "null"], description: Counted only under a quota }
            request_limit: { type: [integer, "null"] }
            answers: { type: [integer, "null"], description: Counted only under a quota }
            answer_limit: { type: [integer, "null"] }
            unsettled: { $ref: "#/components/schemas/Amount" }
            resets_at: { type: string, format: date-time }
    TenantCaps:
      type: object
      required: [id, disabled, day, month, refusals]
      properties:
        id: { type: string }
        disabled: { type: boolean }
        day: { $ref: "#/components/schemas/Spend" }
        month: { $ref: "#/components/schemas/Spend" }
        refusals:
          type: array
          description: The latest under each cap that has refused a call in its current period
          items:
            type: object
            required: [scope, period, unit, at, trace_id]
            properties:
              scope: { enum: [tenant, project, user] }
              period: { enum: [day, month] }
              unit: { enum: [tokens, usd, requests, answers] }
              at: { type: string, format: date-time }
              trace_id: { type: string }
    UsageLine:
      type: object
      description: The sums of one group, with a field for each dimension of its report
      required: [requests, calls, estimated_calls, unpriced_calls, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, total_tokens, usd, unsettled_tokens, unsettled_usd]
      properties:
        tenant: { type: string }
        day: { type: string }
        month: { type: string }
        model: { type: string }
        provider: { type: string }
        project: { type: [string, "null"] }
        key: { type: [string, "null"] }
        user: { type: [string, "null"] }
        prompt: { type: [string, "null"] }
        route: { type: [string, "null"] }
        eval: { type: boolean }
        requests: { type: integer }
        calls: { type: integer }
        estimated_calls: { type: integer }
        unpriced_calls: { type: integer }
        input_tokens: { type: integer }
        cache_read_tokens: { type: integer }
        cache_write_tokens: { type: integer }
        output_tokens: { type: integer }
        total_tokens: { type: integer }
        usd: { type: string, description: An exact decimal. Unpriced calls add nothing. }
        unsettled_tokens: { type: integer }
        unsettled_usd: { type: string }
    Origin:
      type: object
      required: [id, at, day, tenant, project, key_id, user, trace_id, model, provider]
      properties:
        id: { type: string }
        at: { type: string, format: date-time }
        day: { type: string, format: date }
        tenant: { type: string }
        project: { type: [string, "null"] }
        key_id: { type: [string, "null"] }
        user: { type: [string, "null"], description: A pseudonym }
        trace_id: { type: string }
        prompt: { $ref: "#/components/schemas/PromptUsed" }
        model: { type: string }
        provider: { type: string }
        route: { type: [string, "null"], description: The template of the request's path }
        eval: { type: boolean }
    UsageEvent:
      allOf:
        - { $ref: "#/components/schemas/Origin" }
        - { $ref: "#/components/schemas/Usage" }
        - { type: object, required: [outcome], properties: { outcome: { type: string, examples: [ok, abandoned, timeout, lost] } } }
    Reservation:
      allOf:
        - { $ref: "#/components/schemas/Origin" }
        - { $ref: "#/components/schemas/Amount" }
        - { type: object, required: [deadline], properties: { deadline: { type: string, format: date-time } } }
    Usage:
      type: object
      description: The sum over all attempts. The four kinds of token do not overlap.
      required: [input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, total_tokens, usd, estimated]
      properties:
        input_tokens: { type: integer }
        cache_read_tokens: { type: integer }
        cache_write_tokens: { type: integer }
        output_tokens: { type: integer }
        total_tokens: { type: integer }
        usd: { type: [string, "null"], description: "An exact decimal, or null for a model without a price" }
        estimated: { type: boolean, description: The provider never gave its final count }
    Labels: { type: array, maxItems: 64, items: { type: string, minLength: 1 } }
    Strings: { type: [string, array], items: { type: string } }
    Namespace:
      type: object
      required: [id, language, documents, bytes, shared, pending]
      properties:
        id: { type: string }
        language: { type: string }
        documents: { type: integer }
        bytes: { type: integer, description: Of all versions }
        shared: { type: boolean, description: Another tenant owns it }
        pending: { $ref: "#/components/schemas/Pending" }
    Pending: { type: integer, description: How many chunks of the namespace wait for a vector from the built-in model }
    Attributes:
      type: object
      properties:
        title: { type: [string, "null"] }
        url: { type: [string, "null"] }
        tags: { $ref: "#/components/schemas/Labels" }
        metadata: { type: [object, "null"] }
        type: { enum: [document, conversation, workflow, episodic, fact], default: document }
        importance: { type: number, minimum: 0, maximum: 1, default: 0.5 }
        user: { type: [string, "null"], description: "If it is left out, it stays as it was. So do `scopes`, `sensitive` and `expires_at`" }
        scopes: { $ref: "#/components/schemas/Labels" }
        sensitive: { type: boolean }
        created_at: { type: [string, "null"], format: date-time }
        expires_at: { type: [string, "null"], format: date-time }
        source_file: { type: [string, "null"] }
    Document:
      $ref: "#/components/schemas/Attributes"
      required: [id, text]
      unevaluatedProperties: false
      properties:
        id: { type: string, minLength: 1 }
        text: { type: string, minLength: 1 }
    DocumentResult:
      type: object
      required: [id, status]
      properties:
        id: {}
        status: { enum: [created, updated, unchanged, failed, skipped, read] }
        version: { type: integer }
        line: { type: integer, description: Where a row of a file begins }
        error: { $ref: "#/components/schemas/Error" }
        reason: { type: string, description: Why a file is skipped }
        document: { type: object, description: What a preview has read }
    StoredDocument:
      $ref: "#/components/schemas/Attributes"
      required: [id, version, stored_at]
      properties:
        id: { type: string }
        version: { type: integer }
        stored_at: { type: string, format: date-time }
        text: { type: string }
    Range:
      type: object
      additionalProperties: false
      minProperties: 1
      patternProperties: { "^[gl]te?$": { type: [number, string] } }
    Filter:
      type: object
      description: A document must meet every condition. See memory.md.
      additionalProperties: false
      properties:
        tags: { $ref: "#/components/schemas/Strings" }
        any_tags: { $ref: "#/components/schemas/Strings" }
        type: { $ref: "#/components/schemas/Strings" }
        user: { $ref: "#/components/schemas/Strings" }
        metadata: { type: object }
        importance: { $ref: "#/components/schemas/Range" }
        created_at: { $ref: "#/components/schemas/Range" }
    Passage:
      type: object
      required: [namespace, document_id, version, title, url, page, headings, start, end, text, score]
      properties:
        namespace: { type: string }
        document_id: { type: string }
        version: { type: integer }
        title: { type: [string, "null"] }
        url: { type: [string, "null"], description: It opens at the page or heading }
        page: { type: [integer, "null"], minimum: 1 }
        headings: { type: array, items: { type: string }, description: Outermost first }
        table_head: { type: [string, "null"], description: "The row that names the columns, if it begins within a table" }
        lead_in: { type: [string, "null"], description: "The sentence that introduces the list, if it begins within one" }
        start: { type: integer }
        end: { type: integer }
        text: { type: string }
        score: { type: number }
    Hit:
      allOf:
        - { $ref: "#/components/schemas/Attributes" }
        - { $ref: "#/components/schemas/Passage" }
        - type: object
          required: [breakdown]
          properties:
            parent: { type: object, properties: { id: { type: string }, text: { type: string } } }
            breakdown: { type: object, additionalProperties: { type: number } }
    Evidence:
      allOf:
        - { $ref: "#/components/schemas/Passage" }
        - { type: object, required: [marker], properties: { marker: { type: string, examples: [S1] } } }
    Claim:
      type: object
      required: [text, start, end, verdict, score, evidence, spans, checker, checker_failed]
      properties:
        spans:
          type: array
          description: What decided the verdict, with offsets in its document
          items: { type: object, required: [marker, start, end, text], properties: { marker: { type: string }, start: { type: integer }, end: { type: integer }, text: { type: string } } }
        checker: { enum: [lexical, nli, judge] }
        checker_failed: { type: boolean }
        text: { type: string }
        start: { type: integer }
        end: { type: integer }
        verdict: { enum: [supported, contradicted, unsupported] }
        score: { type: number, minimum: 0, maximum: 1, description: The probability that it is supported }
        evidence: { type: array, items: { type: string }, description: The markers of the passages that decided the verdict }
    Verification:
      type: object
      required: [status, claims, withheld, cited_answer]
      properties:
        status: { enum: [supported, partly_supported, unsupported, contradicted, not_found, small_talk] }
        claims: { type: array, items: { $ref: "#/components/schemas/Claim" } }
        withheld: { type: integer, description: Claims that the policy has kept back }
        cited_answer: { type: string, description: With the markers that the verdicts give }
    AnswerSummary:
      type: object
      required: [model, usage, cache, warnings, finish_reason, trace_id]
      properties:
        model: { type: string }
        usage: { $ref: "#/components/schemas/Usage" }
        cache: { enum: [exact, semantic, null], description: The cache that served }
        warnings: { type: array, items: { type: string } }
        finish_reason: { type: string, examples: [stop, length, content_filter] }
        trace_id: { type: string }
    Answer:
      allOf:
        - { $ref: "#/components/schemas/Verification" }
        - { $ref: "#/components/schemas/AnswerSummary" }
        - type: object
          required: [answer, evidence]
          properties:
            answer: { type: string }
            evidence: { type: array, items: { $ref: "#/components/schemas/Evidence" } }
    Conversation:
      type: object
      required: [id, user, last_query, updated_at, expires_at]
      properties:
        id: { type: string }
        user: { type: [string, "null"] }
        last_query: { type: string }
        updated_at: { type: string, format: date-time }
        expires_at: { type: string, format: date-time }
    Turn:
      type: object
      required: [trace_id, at, query, answer]
      properties:
        trace_id: { type: string }
        at: { type: string, format: date-time }
        query: { type: string }
        answer: { type: [string, "null"], description: "Null, and without the fields below, if it is erased or not for this reader" }
        cited_answer: { type: string }
        model: { type: string }
        status: { type: string }
        withheld: { type: integer }
        finish_reason: { type: string }
        evidence: { type: array, items: { type: object }, description: Its passages without their text }
    FactResult:
      type: object
      required: [text, status]
      properties:
        text: { type: string }
        status: { enum: [created, updated, unchanged, failed] }
        id: { type: string, description: Of the document that holds it }
        version: { type: integer }
        superseded: { type: [object, "null"], properties: { version: { type: integer }, text: { type: string } } }
        error: { $ref: "#/components/schemas/Error" }
    Feedback:
      type: object
      required: [rating, comment]
      properties:
        trace_id: { type: string }
        rating: { enum: [up, down] }
        comment: { type: [string, "null"] }
        at: { type: string, format: date-time }
    DocumentReference:
      type: [object, "null"]
      required: [namespace, document_id, version]
      properties: { namespace: { type: string }, document_id: { type: string }, version: { type: integer } }
    Gap:
      type: object
      required: [id, status, count, namespaces, question, nearest_document, closed_by]
      properties:
        id: { type: string }
        status: { enum: [open, closed] }
        count: { type: integer }
        not_found: { type: integer }
        unsupported: { type: integer }
        rated_down: { type: integer }
        namespaces: { type: array, items: { type: string } }
        question: { type: [string, "null"], description: "Its commonest wording, if the tenant keeps texts" }
        history: { type: array, items: { type: object }, description: The questions that it leans on }
        also_asked: { type: array, items: { type: string } }
        comments: { type: array, items: { type: string } }
        nearest_document: { $ref: "#/components/schemas/DocumentReference" }
        closed_by: { $ref: "#/components/schemas/DocumentReference" }
        first_asked_at: { type: string, format: date-time }
        last_asked_at: { type: string, format: date-time }
        trace_ids: { type: array, items: { type: string }, description: The latest five }
    Trace:
      type: object
      required: [id, route, started_at, duration_ms]
      properties:
        user: { type: [string, "null"] }
        by_token: { type: boolean }
        feedback: { $ref: "#/components/schemas/Feedback" }
        traceparent: { type: [string, "null"] }
        text:
          type: object
          description: If the tenant keeps it. Up to 64 KiB of each text, and of the parts of each type.
          required: [request, reply]
          properties:
            request: { type: string }
            reply: { type: string, description: "The body of a vendor's whole reply, or else the answer's text" }
            parts:
              type: array
              items:
                type: object
                required: [type, name, text, cut]
                properties:
                  type: { enum: [reasoning, text, tool_call, tool_result, retry, step_output] }
                  name: { type: [string, "null"], description: "Of the tool, or of the workflow's step" }
                  text: { type: string }
                  cut: { type: boolean }
            error: { type: [string, "null"] }
        id: { type: string }
        route: { type: string }
        key_id: { type: [string, "null"] }
        project: { type: [string, "null"] }
        started_at: { type: string, format: date-time }
        duration_ms: { type: integer }
        method: { type: string }
        model: { type: [string, "null"] }
        prompt: { $ref: "#/components/schemas/PromptUsed" }
        run_id: { type: string }
        eval_run: { type: string }
        withheld: { type: integer }
        prompt_model: { type: string, description: The version of the frame around the evidence }
        usage: { $ref: "#/components/schemas/Usage" }
        cache: { enum: [exact, semantic, null], description: The cache that served }
        warnings: { type: array, items: { type: string } }
        status: { type: string }
        evidence: { type: array, items: { type: object } }
        considered: { type: array, items: { type: object }, description: "Each hit, with its `outcome`" }
        claims: { type: array, items: { type: object } }
        error: { $ref: "#/components/schemas/Error" }
        spans:
          type: array
          items:
            type: object
            required: [name, started_at, duration_ms, attributes]
            properties:
              name: { type: string }
              started_at: { type: string, format: date-time }
              duration_ms: { type: integer }
              attributes: { type: object, additionalProperties: { type: string } }
    Variables:
      type: object
      additionalProperties:
        type: object
        properties:
          type: { enum: [string, integer, number, boolean] }
          default: {}
          description: { type: string }
    PromptVersion:
      type: object
      required: [template]
      properties:
        name: { $ref: "#/components/schemas/Name" }
        version: { type: integer, minimum: 1 }
        description: { type: string }
        template: { type: string, minLength: 1 }
        role: { enum: [system, user] }
        variables: { $ref: "#/components/schemas/Variables" }
        model: { type: string }
        temperature: { type: number, minimum: 0, maximum: 2 }
        max_tokens: { type: integer, minimum: 1 }
    StoredPromptVersion:
      type: object
      required: [id, version, created_at, template, role]
      properties:
        id: { type: string }
        name: { type: [string, "null"] }
        version: { type: integer }
        created_at: { type: string, format: date-time }
        description: { type: [string, "null"] }
        template: { type: string }
        role: { enum: [system, user] }
        variables: { type: object }
        model: { type: [string, "null"] }
        temperature: { type: [number, "null"] }
        max_tokens: { type: [integer, "null"] }
    PromptUsed:
      type: [object, "null"]
      required: [name, version, arm]
      properties: { name: { type: string }, version: { type: [integer, "null"] }, arm: { type: [string, "null"] } }
    Listing:
      type: object
      required: [id, name, inherited]
      properties: { id: { type: string }, name: { type: string }, inherited: { type: boolean, description: It is the operator's } }
    StoredAgent: { allOf: [{ $ref: "#/components/schemas/Agent" }, { $ref: "#/components/schemas/Listing" }] }
    StoredWorkflow: { allOf: [{ $ref: "#/components/schemas/Workflow" }, { $ref: "#/components/schemas/Listing" }] }
    Prompt:
      type: object
      required: [name, latest, labels, inherited]
      properties:
        name: { type: string }
        latest: { type: integer }
        labels: { type: object, additionalProperties: { $ref: "#/components/schemas/Label" } }
        inherited: { type: boolean }
    Requirement:
      type: [object, "null"]
      required: [suite]
      properties:
        suite: { $ref: "#/components/schemas/Name" }
        model: { type: [string, "null"] }
    Label:
      type: object
      required: [version, requires, drift, history]
      properties:
        version: { type: [integer, "null"] }
        requires: { $ref: "#/components/schemas/Requirement" }
        run: { type: [string, "null"] }
        drift: { type: array, items: { type: string } }
        history:
          type: array
          items:
            type: object
            required: [at, action, version, by]
            properties:
              at: { type: string, format: date-time }
              action: { enum: [move, override, rollback, require] }
              version: { type: [integer, "null"] }
              by: { type: [string, "null"], description: "A key's id, or null for the admin token" }
              suite: { type: [string, "null"] }
              run: { type: [string, "null"] }
              reason: { type: [string, "null"] }
    LabelChange:
      type: object
      additionalProperties: false
      properties:
        version: { type: integer, minimum: 1 }
        requires: { $ref: "#/components/schemas/Requirement" }
        override: { type: string, description: Why it moves without a passing run }
    PromptReference:
      type: object
      properties:
        name: { $ref: "#/components/schemas/Name" }
        version: { type: integer }
        label: { type: string }
        unit: { type: string }
        variables: { type: object }
        experiment:
          type: array
          maxItems: 16
          items:
            type: object
            required: [weight]
            properties:
              name: { type: string }
              version: { type: integer }
              label: { type: string }
              weight: { type: integer, minimum: 0 }
    Rendered:
      type: object
      required: [name, version, arm, role, text]
      properties:
        name: { type: string }
        model: { type: [string, "null"] }
        temperature: { type: [number, "null"] }
        max_tokens: { type: [integer, "null"] }
        version: { type: integer }
        arm: { type: [string, "null"] }
        role: { enum: [system, user] }
        text: { type: string }
    Agent:
      type: object
      description: "`agent`, `input`, `history`, `stream`, `user` and `guardrails` belong to a run"
      properties:
        description: { type: string }
        instructions: { type: string }
        prompt: { anyOf: [{ type: string }, { $ref: "#/components/schemas/PromptReference" }] }
        variables: { type: object }
        unit: { type: string }
        model: { type: string }
        tools: { type: array, maxItems: 128, items: { type: [string, object] } }
        namespace: { $ref: "#/components/schemas/Name" }
        namespaces: { type: array, maxItems: 16, items: { $ref: "#/components/schemas/Name" }, description: Further ones to search }
        grounded: { type: boolean }
        max_steps: { type: integer, minimum: 1, maximum: 100 }
        step_retries: { type: integer, minimum: 0, maximum: 10 }
        max_usd: { type: [string, number] }
        temperature: { type: number, minimum: 0, maximum: 2 }
        max_tokens: { type: integer, minimum: 1 }
        response_format: { type: object }
        checker: { enum: [lexical, nli, judge], description: This or a `policy` has its answer checked }
        policy: { enum: [annotate, strip, refuse] }
        agent: { $ref: "#/components/schemas/Name" }
        input: { type: [string, array] }
        history: { type: array, items: { type: object } }
        stream: { type: boolean }
        user: { type: string }
        guardrails: { $ref: "#/components/schemas/Guardrails" }
    Workflow:
      type: object
      required: [steps]
      properties:
        description: { type: [string, "null"] }
        inputs: { $ref: "#/components/schemas/Variables" }
        output: {}
        steps:
          type: array
          minItems: 1
          maxItems: 64
          items:
            type: object
            required: [id, kind]
            additionalProperties: true
            properties:
              id: { $ref: "#/components/schemas/Name" }
              kind: { enum: [ai, agent, memory, generate] }
              needs: { type: array, items: { type: string } }
    WorkflowRun:
      type: object
      required: [workflow]
      properties:
        workflow: { anyOf: [{ type: string }, { $ref: "#/components/schemas/Workflow" }] }
        inputs: { type: object }
        run_id: { $ref: "#/components/schemas/Name" }
        user: { type: string }
        guardrails: { $ref: "#/components/schemas/Guardrails" }
        stream: { type: boolean }
    Resumption:
      type: object
      properties:
        stream: { type: boolean }
        results:
          type: array
          items:
            type: object
            required: [id, output]
            properties: { id: { type: string }, output: {}, is_error: { type: boolean } }
    Run:
      type: object
      required: [run_id, status, output, steps]
      properties:
        run_id: { type: string }
        status: { enum: [completed, requires_action, unfinished, failed] }
        answer: { type: [string, "null"] }
        verification:
          description: Of an agent with a `checker` or a `policy`
          allOf:
            - { $ref: "#/components/schemas/Verification" }
            - type: object
              required: [evidence, sources]
              properties:
                evidence: { type: array, items: { $ref: "#/components/schemas/Evidence" } }
                sources: { type: array, items: { type: string }, description: The documents that its supported claims quote }
        failure: { type: string, description: Why it can never go on }
        model: { type: string }
        output: {}
        tool_calls: { type: array, items: { $ref: "#/components/schemas/ToolCall" } }
        steps: { type: array, items: { type: object } }
        usage: { $ref: "#/components/schemas/Usage" }
        warnings: { type: array, items: { type: string } }
        trace_id: { type: string }
    ToolCall:
      type: object
      required: [id, name]
      properties:
        id: { type: string }
        name: { type: string }
        arguments: {}
        outcome: { enum: [ok, failed, refused, unknown, null] }
        output: { type: [string, "null"] }
        step: { type: integer, description: In an event }
        workflow_step: { type: string }
    RunPiece:
      type: object
      required: [step, text]
      properties:
        step: { type: integer }
        text: { type: string }
        id: { type: [string, "null"], description: Of a tool's call }
        name: { type: [string, "null"] }
        workflow_step: { type: string }
    WorkflowEvent: { type: object, required: [workflow_step], properties: { workflow_step: { type: string }, output: {} } }
    Suite:
      type: object
      description: As docs/evals.md has it, with its cases inline
      required: [name, target, cases]
      properties:
        name: { $ref: "#/components/schemas/Name" }
        description: { type: [string, "null"] }
        judge_model: { type: [string, "null"] }
        min_pass_rate: { type: [number, "null"], minimum: 0, maximum: 1 }
        concurrency: { type: [integer, "null"], minimum: 1, maximum: 16 }
        expect: { type: object }
        target:
          type: object
          required: [kind]
          additionalProperties: true
          properties:
            kind: { enum: [chat, prompt, generate, agent, workflow, retrieval] }
        cases:
          type: array
          minItems: 1
          maxItems: 5000
          items:
            type: object
            required: [id]
            properties:
              id: { type: string }
              input: { type: string }
              history: { type: array, items: { type: object } }
              variables: { type: object }
              relevant: { type: [array, object] }
              expect: { type: object }
    EvalOrder:
      type: object
      required: [suite]
      additionalProperties: false
      properties:
        suite: { description: "A suite, or its text in YAML", anyOf: [{ $ref: "#/components/schemas/Suite" }, { type: string }] }
        model: { type: string, description: In place of the target's }
        prompt: { type: string, description: "In place of the target's, such as `reply@4`" }
        repeat: { type: integer, minimum: 1, maximum: 100 }
        revision: { type: [string, "null"], maxLength: 256, description: Your own name for this state of the suite }
        promotes: { type: boolean, default: true, description: Whether it counts for labels that require the suite }
        baseline: { type: [object, "null"], required: [format, suite, min_pass_rate, cases] }
    SuiteSummary:
      type: object
      required: [id, runs, latest]
      properties: { id: { type: string }, runs: { type: integer }, latest: { $ref: "#/components/schemas/Eval" } }
    Attempt:
      type: object
      required: [verdict, output, scores, latency_ms, tokens, usd, grading_usd, trace_id]
      properties:
        verdict: { enum: [passed, failed, ungraded] }
        output: { type: [string, "null"] }
        scores:
          type: array
          items:
            type: object
            required: [scorer, verdict]
            properties:
              scorer: { type: string }
              verdict: { enum: [passed, failed, ungraded] }
              score: { type: [number, "null"] }
              reason: { type: [string, "null"] }
        metrics: { type: [object, "null"], additionalProperties: { type: number } }
        latency_ms: { type: integer }
        tokens: { type: integer }
        usd: { type: [string, "null"] }
        grading_usd: { type: [string, "null"] }
        trace_id: { type: string }
    Eval:
      type: object
      required: [id, suite, created_at, model, prompt, repeat, promotes, done, total, stopped, warnings, summary, gate]
      properties:
        id: { type: string }
        suite: { type: string }
        revision: { type: [string, "null"] }
        created_at: { type: string, format: date-time }
        model: { type: [string, "null"] }
        prompt: { type: [string, "null"] }
        repeat: { type: integer }
        promotes: { type: boolean, description: False for a comparison }
        done: { type: integer }
        total: { type: integer }
        stopped: { type: [string, "null"], description: Why it could not go on when it was last advanced }
        warnings: { type: array, items: { type: string } }
        summary:
          type: [object, "null"]
          required: [pass_rate, rates, min_rate, max_rate, distinct_results, passed, failed, ungraded, tokens, usd, grading_usd]
          properties:
            pass_rate: { type: number }
            rates: { type: array, items: { type: number } }
            min_rate: { type: number }
            max_rate: { type: number }
            distinct_results: { type: integer }
            passed: { type: integer }
            failed: { type: integer }
            ungraded: { type: integer }
            tokens: { type: integer }
            median_latency_ms: { type: integer }
            p95_latency_ms: { type: integer }
            usd: { type: [string, "null"], description: Of the answers }
            grading_usd: { type: [string, "null"] }
            retrieval: { type: [object, "null"], additionalProperties: { type: number } }
        gate:
          type: [object, "null"]
          required: [passed, failures, changes, change]
          properties:
            passed: { type: boolean }
            failures: { type: array, items: { type: string } }
            changes: { type: array, items: { type: object } }
            change: { type: [object, "null"], additionalProperties: { type: number } }
        cases:
          type: array
          items:
            type: object
            required: [id, attempts]
            properties: { id: { type: string }, attempts: { type: array, items: { $ref: "#/components/schemas/Attempt" } } }
