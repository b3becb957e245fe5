// Calls to Whorl.

import { Refusal, send, unreachable } from "../shared/http.js";
import { session, signOut, whyLockedOut } from "./session.js";

/** @typedef {import("../shared/http.js").Json} Json */
/** The segments of a path under `/v1`. @typedef {(string | number)[]} Route */

/** Calls for one tenant. A job that holds one goes on for that tenant, whichever is chosen later. */
export class Api {
  /** @param {string} tenant empty for the operator, and for a tenant's own key */
  constructor(tenant) {
    this.tenant = tenant;
  }

  /** @type {(route: Route, query?: Json) => Promise<Json>} */
  get = async (route, query) => (await this.open("GET", route, undefined, query)).json();

  /** @type {(route: Route, body?: Json) => Promise<Json>} */
  post = async (route, body = {}) => (await this.open("POST", route, body)).json();

  /** @type {(route: Route, body: Json, query?: Json) => Promise<Json>} */
  put = async (route, body, query) => (await this.open("PUT", route, body, query)).json();

  /** @type {(route: Route, body: Json) => Promise<Json>} */
  patch = async (route, body) => (await this.open("PATCH", route, body)).json();

  /** @type {(route: Route) => Promise<Json>} */
  delete = async (route) => (await this.open("DELETE", route)).json();

  /** The items of every page. @type {(route: Route, query?: Json) => Promise<Json[]>} */
  async all(route, query = {}) {
    const items = [];
    let after = "";
    do {
      const page = await this.get(route, { limit: 1000, ...query, after });
      items.push(...page.data);
      after = page.next_cursor;
    } while (after);
    return items;
  }

  /** @type {(method: string, route: Route, body?: Json, query?: Json) => Promise<Response>} */
  async open(method, route, body, query) {
    const request = { method, headers: this.#headers(), body: JSON.stringify(body) };
    return send(url(route, query), request).catch(signOutIfLocked);
  }

  /**
   * Only `XMLHttpRequest` tells how much has been sent.
   * @type {(route: Route, file: Blob, query: Json, onProgress: (share: number) => void) => Promise<Json>}
   */
  upload(route, file, query, onProgress) {
    return new Promise((resolve, reject) => {
      const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
      request.open("PUT", url(route, query));
      for (const [name, value] of Object.entries(this.#headers())) request.setRequestHeader(name, value);
      request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
      request.onerror = () => reject(unreachable());
      request.onload = () =>
        request.status === 200
          ? resolve(request.response)
          : reject(new Refusal(request.status, request.response?.error ?? {}));
      request.send(file);
    }).catch(signOutIfLocked);
  }

  #headers() {
    const tenant = this.tenant ? { "x-whorl-tenant": this.tenant } : undefined;
    return { authorization: `Bearer ${session.key}`, "x-whorl-actor": "console", ...tenant };
  }
}

/** For the admin's own routes, and the operator's prompts. */
export const operator = new Api("");

/** Leaves out what is empty. @type {(route: Route, query?: Json) => string} */
function url(route, query = {}) {
  // A browser would drop such a segment, and so call another route.
  if (route.some((it) => ["", ".", ".."].includes(String(it)))) throw new Error("That name cannot be part of a URL.");
  const given = Object.entries(query).filter(([, value]) => value);
  return `../v1/${route.map(encodeURIComponent).join("/")}?${new URLSearchParams(given)}`;
}

/** @type {(error: unknown) => never} */
function signOutIfLocked(error) {
  const why = whyLockedOut(error);
  if (why) signOut(why);
  throw error;
}

/** For `catch`: nothing in place of a refusal with this status. @type {(status: number) => (error: unknown) => null} */
const unless = (status) => (error) => {
  if (error instanceof Refusal && error.status === status) return null;
  throw error;
};

export const unlessMissing = unless(404);
export const unlessForbidden = unless(403);
