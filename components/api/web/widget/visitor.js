// The visitor's token, which the site's own endpoint gives, and the calls that are made with it.

import { Refusal, send } from "../shared/http.js";

/** @typedef {import("../shared/http.js").Json} Json */

export class Visitor {
  /** @type {Promise<Json> | undefined} */
  #grant;
  #tokenUrl;

  /** @param {string} tokenUrl */
  constructor(tokenUrl) {
    this.#tokenUrl = tokenUrl;
  }

  /** What `POST /v1/tokens` has answered the site. It is asked for when it is first needed. */
  grant() {
    this.#grant ??= this.#fetchGrant().catch((error) => {
      this.#grant = undefined;
      throw error;
    });
    return this.#grant;
  }

  async #fetchGrant() {
    const response = await fetch(this.#tokenUrl, { method: "POST" });
    const grant = response.ok ? await response.json() : {};
    if (typeof grant.token === "string") return grant;
    throw new Error(`POST ${this.#tokenUrl} answered ${response.status}, and gave no "token".`);
  }

  /** A new token may be another user's, so the body is made for each. @type {(route: string, body: (grant: Json) => Json, signal?: AbortSignal) => Promise<Response>} */
  async post(route, body, signal) {
    const attempt = async () => {
      const grant = await this.grant();
      const headers = { authorization: `Bearer ${grant.token}`, "content-type": "application/json" };
      const url = new URL(`../v1/${route}`, import.meta.url);
      return send(url, { method: "POST", headers, body: JSON.stringify(body(grant)), signal });
    };
    try {
      return await attempt();
    } catch (error) {
      // The visitor's clock may be wrong, so only Whorl can tell that a token has expired.
      if (!(error instanceof Refusal && error.status === 401)) throw error;
      this.#grant = undefined;
      return attempt();
    }
  }
}
