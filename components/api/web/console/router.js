// Where the console is: `#view/name?tenant=…`. The address holds the tenant and the filters, so
// that it can be shared, and Back returns to what was seen.

import { h } from "../shared/dom.js";
import { session } from "./session.js";

/** @typedef {Record<string, string>} Query */
/** What a view is given. @typedef {{api: import("./api.js").Api, query: Query}} Page */
/** @typedef {(page: Page, ...route: string[]) => Promise<import("../shared/dom.js").Child[]>} View */

export function here() {
  const [path, search] = location.hash.slice(1).split("?");
  return { route: path.split("/"), query: Object.fromEntries(new URLSearchParams(search)) };
}

/** @type {(route: (string | number)[], query?: Query) => string} */
function address(route, query = {}) {
  const { tenant = session.tenant ?? "", ...rest } = query;
  const search = new URLSearchParams(Object.entries(rest).filter(([, value]) => value));
  if (session.isAdmin) search.set("tenant", tenant);
  return `#${route.map(encodeURIComponent).join("/")}?${search}`.replace(/\?$/, "");
}

/** @type {(text: string, route: (string | number)[], query?: Query) => HTMLAnchorElement} */
export const link = (text, route, query) => h("a", { href: address(route, query) }, text);

/** A place to go to. A form or a button goes to the one that its action returns, unless it has been left. */
export class Destination {
  /** @param {string} address */
  constructor(address) {
    this.address = address;
  }

  go() {
    history.pushState(null, "", this.address);
    reload();
  }
}

/** @type {(route: (string | number)[], query?: Query) => Destination} */
export const to = (route, query) => new Destination(address(route, query));

/** Notes a view's filters in the address, without showing it anew. @param {Query} query */
export function noteQuery(query) {
  const now = here();
  history.replaceState(null, "", address(now.route.map(decodeURIComponent), { ...now.query, ...query }));
}

export function reload() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}
