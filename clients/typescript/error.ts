// What a call that has failed throws.

import type * as types from "./types.js";

type Details = Partial<types.Error> & Record<string, unknown>;

export class WhorlError extends Error {
  override readonly name = "WhorlError";
  /** 200 for a stream that has failed midway, and 0 where no reply came. */
  readonly status: number;
  readonly code: string;
  /** The whole error, with such fields as `scope`, `unit` and `run_id`. */
  readonly details: Details;
  readonly traceId: string | undefined;
  /** In seconds. */
  readonly retryAfter: number | undefined;
  /** Whether Whorl has said that the same request may succeed soon. */
  readonly retryable: boolean;
  /** When the cap that has refused it starts again. */
  readonly resetsAt: Date | undefined;

  constructor(status: number, details: Details = {}, headers?: Headers, cause?: unknown) {
    super(details.message ?? `Whorl answered ${status}`, { cause });
    const wait = Number(headers?.get("retry-after") ?? Number.NaN);
    this.status = status;
    this.code = details.code ?? "UNKNOWN";
    this.details = details;
    this.traceId = headers?.get("x-whorl-trace-id") ?? undefined;
    this.retryAfter = Number.isNaN(wait) ? undefined : wait;
    this.retryable = details.retryable ?? this.retryAfter !== undefined;
    this.resetsAt = details.resets_at === undefined ? undefined : new Date(details.resets_at);
  }
}
