/** A client for Whorl's own routes, on `fetch` alone. For chat and embeddings, point a vendor's SDK at Whorl. */

export type Verdict = "supported" | "contradicted" | "unsupported";
export type Guardrail = { kind: "blocklist" | "regex" | "pii" | "moderation" | "injection"; [field: string]: unknown };
export type Span = { start: number; end: number };
export type Usage = { total_tokens: number; usd: string | null };
export type Document = {
  id: string;
  text: string;
  title?: string;
  url?: string;
  tags?: string[];
  [field: string]: unknown;
};
export type Stored = {
  id: string;
  status: "created" | "updated" | "unchanged" | "failed" | "skipped";
  error?: { message: string };
};
export type Uploaded = { results: Stored[]; pending?: number; warnings: string[] };
export type Place = { title: string | null; url: string | null; page: number | null; headings: string[] };
export type Hit = Span & Place & { document_id: string; version: number; text: string; score: number };
export type Evidence = Hit & { marker: string };
export type Claim = Span & { text: string; verdict: Verdict; score: number; evidence: string[] };
export type Verification = { status: Verdict | "partly_supported" | "not_found" | "small_talk"; claims: Claim[] };
export type Summary = { usage: Usage; trace_id: string };
export type Question = {
  query: string;
  namespace: string;
  model?: string;
  policy?: "annotate" | "strip" | "refuse";
  [field: string]: unknown;
};
export type Answer = Verification & Summary & { answer: string; evidence: Evidence[] };
export type AnswerEvent =
  | { event: "evidence"; evidence: Evidence[] }
  | { event: "chunk"; text: string }
  | ({ event: "verification" } & Verification)
  | ({ event: "done" } & Summary);
export type Guarded = { action: "allow" | "redact" | "block"; text: string; findings: (Span & { type: string })[] };
export type Run = Summary & {
  run_id: string;
  status: "completed" | "requires_action";
  output: unknown;
  answer?: string | null;
  tool_calls?: { id: string; name: string; arguments: unknown }[];
};
/** What a browser token is given. The browser may set none of its settings but those in `may_set`. */
export type Claims = {
  user: string;
  namespaces: string[];
  instructions?: string;
  model?: string;
  policy?: string;
  max_tokens?: number;
  filter?: object;
  may_set?: string[];
  [field: string]: unknown;
};
export type Spend = { tokens: number; usd: string; resets_at: string };

export class WhorlError extends Error {
  /** 200 for a stream that has failed midway. */
  readonly status: number;
  readonly code: string;

  constructor(
    status: number,
    { code = "UNKNOWN", message = `Whorl answered ${status}` }: { code?: string; message?: string } = {},
  ) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export class Whorl {
  readonly #url: string;
  readonly #key: string;

  /** `key` is a tenant's key, or a browser token. */
  constructor(url: string, key: string) {
    this.#url = url.replace(/\/+$/, "");
    this.#key = key;
  }

  async store(namespace: string, documents: Document[]): Promise<Stored[]> {
    return (await this.call<{ results: Stored[] }>(["memory", namespace, "documents"], { documents })).results;
  }

  /** Stores a file, whose format is named by its extension. */
  async upload(namespace: string, name: string, file: Blob, fields: object = {}): Promise<Uploaded> {
    const query = new URLSearchParams();
    for (const [field, value] of Object.entries(fields)) {
      if (value === undefined) continue;
      query.set(field, typeof value === "string" || value === null ? (value ?? "") : JSON.stringify(value));
    }
    const response = await this.#send("PUT", ["memory", namespace, "files", name], file, `?${query}`);
    return response.json() as Promise<Uploaded>;
  }

  async search(namespace: string, query: string, options: object = {}): Promise<Hit[]> {
    return (await this.call<{ hits: Hit[] }>(["memory", namespace, "query"], { query, ...options })).hits;
  }

  generate(question: Question): Promise<Answer> {
    return this.call(["generate"], question);
  }

  /** Throws if the stream fails or is cut off. Leaving the loop stops the answer. */
  async *stream(question: Question): AsyncGenerator<AnswerEvent> {
    const response = await this.#send("POST", ["generate"], { ...question, stream: true });
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let pending = "";
    try {
      for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
        const blocks = (pending + read.value).split("\n\n");
        pending = blocks.pop() ?? "";
        for (const [, event, json] of blocks.map((block) => /^event: (\w+)\ndata: (.*)$/s.exec(block) ?? [])) {
          if (event === "error") throw new WhorlError(200, JSON.parse(json).error);
          if (event) yield { event, ...JSON.parse(json) };
          if (event === "done") return;
        }
      }
    } finally {
      await reader?.cancel().catch(() => {});
    }
    throw new WhorlError(200, { code: "CUT_OFF", message: "the stream ended before its last event" });
  }

  verify(answer: string, evidence: string[]): Promise<Verification> {
    return this.call(["verify"], { answer, evidence });
  }

  guard(text: string, guardrails?: Guardrail[]): Promise<Guarded> {
    return this.call(["guard"], { text, guardrails });
  }

  runAgent(agent: { input: string | object[]; [field: string]: unknown }): Promise<Run> {
    return this.call(["agents", "run"], agent);
  }

  runWorkflow(workflow: string | object, inputs: object = {}, runId?: string): Promise<Run> {
    return this.call(["workflows", "run"], { workflow, inputs, run_id: runId });
  }

  resume(runId: string, results: { id: string; output: unknown; is_error?: boolean }[] = []): Promise<Run> {
    return this.call(["runs", runId, "resume"], { results });
  }

  async mintToken(claims: Claims): Promise<string> {
    return (await this.call<{ token: string }>(["tokens"], claims)).token;
  }

  usage(): Promise<{ day: Spend; month: Spend }> {
    return this.call(["usage"]);
  }

  /** Any route under `/v1`, by its segments. */
  async call<Reply>(route: string[], body?: object, method = body ? "POST" : "GET"): Promise<Reply> {
    return (await this.#send(method, route, body)).json() as Promise<Reply>;
  }

  async #send(method: string, route: string[], body?: object, query = ""): Promise<Response> {
    const [kind, content] = body instanceof Blob ? ["octet-stream", body] : ["json", JSON.stringify(body)];
    const headers = { authorization: `Bearer ${this.#key}`, "content-type": `application/${kind}` };
    const url = `${this.#url}/v1/${route.map(encodeURIComponent).join("/")}${query}`;
    const response = await fetch(url, { method, headers, body: content });
    if (response.ok) return response;
    throw new WhorlError(response.status, (await response.json().catch(() => ({}))).error);
  }
}
