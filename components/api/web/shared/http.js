// Whorl's errors and streams.

/** @typedef {Record<string, any>} Json */

export class Refusal extends Error {
  /**
   * @param {number} status 0 where no reply came
   * @param {Json} error
   * @param {string | null} [traceId]
   */
  constructor(status, error, traceId) {
    super(error.message ?? `Whorl answered ${status}.`);
    this.status = status;
    this.code = error.code;
    this.traceId = traceId;
  }
}

export const unreachable = () => new Refusal(0, { message: "Whorl cannot be reached." });

const traceOf = (/** @type {Response} */ response) => response.headers.get("x-whorl-trace-id");

/** Resolves only to a success. @type {(url: string | URL, request: RequestInit) => Promise<Response>} */
export async function send(url, request) {
  const response = await fetch(url, request).catch(() => Promise.reject(unreachable()));
  if (response.ok) return response;
  const refused = await response.json().catch(() => null);
  throw new Refusal(response.status, refused?.error ?? {}, traceOf(response));
}

/**
 * Each event of a stream, up to `done`. Throws if it fails or is cut off.
 * @param {Response} response
 * @returns {AsyncGenerator<[string, Json]>}
 */
export async function* events(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  const next = () => reader?.read().catch(() => null);
  let pending = "";
  for (let read = await next(); read && !read.done; read = await next()) {
    const blocks = (pending + read.value).split("\n\n");
    pending = blocks.pop() ?? "";
    for (const [, name, json] of blocks.map((block) => /^event: (\w+)\ndata: (.*)$/s.exec(block) ?? [])) {
      if (name === "error") throw new Refusal(response.status, JSON.parse(json).error, traceOf(response));
      if (name) yield [name, JSON.parse(json)];
      if (name === "done") return;
    }
  }
  throw new Refusal(response.status, { code: "CUT_OFF", message: "The connection broke." }, traceOf(response));
}
