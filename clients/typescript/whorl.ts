// The client: every route in its group, and short forms of the commonest.

import { Routes } from "./routes.js";
import { segment, Transport } from "./transport.js";
import type * as types from "./types.js";

export { WhorlError } from "./error.js";
export type * from "./types.js";

/** What all calls of a client have. */
export type Context = {
  /** The tenant that the admin token acts for. */
  tenant?: string;
  /** The end user. */
  user?: string;
  /** Who makes a change, for the audit log. */
  actor?: string;
  idempotencyKey?: string;
  signal?: AbortSignal;
};

/** What a browser token is given. */
export type Claims = types.TokensCreateParams;

export class Whorl extends Routes {
  readonly #url: string;
  readonly #key: string;
  readonly #context: Context;
  readonly #transport: Transport;

  /** `key` is a tenant's key, a browser token or the admin token. */
  constructor(url: string, key: string, context: Context = {}) {
    const named = Object.entries({
      authorization: `Bearer ${key.trim()}`,
      "x-whorl-tenant": context.tenant,
      "x-whorl-user": context.user,
      "x-whorl-actor": context.actor,
      "idempotency-key": context.idempotencyKey,
    });
    const headers = named.filter((header): header is [string, string] => header[1] !== undefined);
    const transport = new Transport(url, Object.fromEntries(headers), context.signal);
    super(transport);
    this.#url = url;
    this.#key = key;
    this.#context = context;
    this.#transport = transport;
  }

  /** A client whose calls have this too. */
  acting(context: Context): Whorl {
    return new Whorl(this.#url, this.#key, { ...this.#context, ...context });
  }

  async store(namespace: string, documents: types.Document[]): Promise<types.DocumentResult[]> {
    return (await this.documents.store(namespace, { documents })).results;
  }

  /** The extension of `name` tells the format. `null` lifts a restriction. */
  upload(namespace: string, name: string, file: Blob, fields: object = {}): Promise<types.DocumentsUploadReply> {
    const given = Object.entries(fields).map(([field, value]) => [field, value === null ? "" : value]);
    return this.documents.upload(namespace, name, file, Object.fromEntries(given));
  }

  async search(
    namespace: string,
    query: string,
    options: Partial<types.DocumentsSearchParams> = {},
  ): Promise<types.Hit[]> {
    return (await this.documents.search(namespace, { query, ...options })).hits;
  }

  generate(question: types.AnswersCreateParams): Promise<types.Answer> {
    return this.answers.create(question);
  }

  stream(question: types.AnswersCreateParams): ReturnType<Routes["answers"]["createStream"]> {
    return this.answers.createStream(question);
  }

  verify(answer: string, evidence: string[]): Promise<types.AnswersVerifyReply> {
    return this.answers.verify({ answer, evidence });
  }

  guard(text: string, guardrails?: types.Guardrail[]): Promise<types.GuardVerdict> {
    return this.guardrails.check({ text, guardrails }) as Promise<types.GuardVerdict>;
  }

  runAgent(agent: types.AgentsRunParams): Promise<types.Run> {
    return this.agents.run(agent);
  }

  runWorkflow(
    workflow: string | types.Workflow,
    inputs: Record<string, unknown> = {},
    runId?: string,
  ): Promise<types.Run> {
    return this.workflows.run({ workflow, inputs, run_id: runId });
  }

  resume(runId: string, results: types.ResumptionResult[] = []): Promise<types.Run> {
    return this.runs.resume(runId, { results });
  }

  async mintToken(claims: Claims): Promise<string> {
    return (await this.tokens.create(claims)).token;
  }

  usage(): Promise<types.BillingUsageReply> {
    return this.billing.usage();
  }

  /** Any route under `/v1`, by its segments. For a GET, `body` is the query. */
  call<Reply>(route: string[], body?: object, method = body ? "POST" : "GET"): Promise<Reply> {
    return this.#transport.json({ method, path: `/v1/${route.map(segment).join("/")}`, params: body });
  }
}
