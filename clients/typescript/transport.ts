// Requests and replies, on `fetch` alone.

import { WhorlError } from "./error.js";
import type { Page } from "./types.js";

const CUT_OFF = { code: "CUT_OFF", message: "the reply ended before it was whole" };

export type Call = {
  method: string;
  path: string;
  params?: object;
  /** Those of `params` that go in the query. Without a body of JSON, all do. */
  query?: string[];
  file?: Blob;
};

/** A value as one part of a path. */
export function segment(value: string | number): string {
  // A URL would drop these, and so name another route.
  if (["", ".", ".."].includes(String(value))) throw new RangeError(`"${value}" cannot be a part of a URL's path`);
  return encodeURIComponent(value);
}

const given = (call: Call, more: object): Call => ({ ...call, params: { ...call.params, ...more } });

function encoded({ method, params = {}, query = [], file }: Call): [URLSearchParams, Blob | string | undefined] {
  const hasJson = ["POST", "PUT", "PATCH"].includes(method) && !file;
  const [search, body] = [new URLSearchParams(), {} as Record<string, unknown>];
  for (const [name, value] of Object.entries(params)) {
    if (hasJson && !query.includes(name)) body[name] = value;
    else if (value != null) search.set(name, typeof value === "string" ? value : JSON.stringify(value));
  }
  return [search, hasJson ? JSON.stringify(body) : file];
}

/** Whorl reads a header as UTF-8, and `fetch` writes one character as one byte. */
const asBytes = (text: string) => String.fromCharCode(...new TextEncoder().encode(text));

export class Transport {
  readonly #url: string;
  readonly #headers: Record<string, string>;
  readonly #signal: AbortSignal | undefined;

  constructor(url: string, headers: Record<string, string>, signal?: AbortSignal) {
    this.#url = url.replace(/\/+$/, "");
    this.#headers = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, asBytes(value)]));
    this.#signal = signal;
  }

  async text(call: Call): Promise<string> {
    if (Object(call.params).stream) {
      throw new TypeError("this method gives a whole reply: use its `Stream` form, or a vendor's SDK for chat");
    }
    const response = await this.#open(call);
    return response.text().catch((cause) => this.#cutOff(response, cause));
  }

  async json<Reply>(call: Call): Promise<Reply> {
    // An MCP notification gets no body.
    return JSON.parse((await this.text(call)) || "{}");
  }

  csv(call: Call): Promise<string> {
    return this.text(given(call, { format: "csv" }));
  }

  async *items<Item>(call: Call): AsyncGenerator<Item> {
    let page = await this.json<Page<Item>>(call);
    yield* page.data;
    while (page.next_cursor !== null) {
      page = await this.json<Page<Item>>(given(call, { after: page.next_cursor }));
      yield* page.data;
    }
  }

  async *events<Event>(call: Call): AsyncGenerator<Event> {
    const response = await this.#open(given(call, { stream: true }));
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    const next = () => reader?.read().catch((cause) => this.#cutOff(response, cause));
    let pending = "";
    try {
      for (let read = await next(); read && !read.done; read = await next()) {
        const blocks = (pending + read.value).split("\n\n");
        pending = blocks.pop() ?? "";
        for (const [, event, json] of blocks.map((block) => /^event: (\w+)\ndata: (.*)$/s.exec(block) ?? [])) {
          if (event === "error") throw new WhorlError(200, JSON.parse(json).error, response.headers);
          if (event) yield { event, ...JSON.parse(json) };
          if (event === "done") return;
        }
      }
    } finally {
      await reader?.cancel().catch(() => {});
    }
    this.#cutOff(response);
  }

  async #open(call: Call): Promise<Response> {
    const [search, body] = encoded(call);
    const url = `${this.#url}${call.path}?${search}`.replace(/\?$/, "");
    const headers = { ...this.#headers, "content-type": call.file ? "application/octet-stream" : "application/json" };
    const response = await fetch(url, { method: call.method, headers, body, signal: this.#signal }).catch((cause) => {
      this.#signal?.throwIfAborted();
      throw new WhorlError(0, { code: "UNREACHABLE", message: "Whorl did not answer" }, undefined, cause);
    });
    if (response.ok) return response;
    const refused = await response.json().catch(() => null);
    throw new WhorlError(response.status, refused?.error ?? {}, response.headers);
  }

  #cutOff(response: Response, cause?: unknown): never {
    this.#signal?.throwIfAborted();
    throw new WhorlError(response.status, CUT_OFF, response.headers, cause);
  }
}

/** The routes on one subject. */
export class Group {
  protected readonly transport: Transport;

  constructor(transport: Transport) {
    this.transport = transport;
  }
}
