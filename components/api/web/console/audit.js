// What the admin token has changed.

import { h } from "../shared/dom.js";
import { operator } from "./api.js";
import { when } from "./format.js";
import { form, input } from "./forms.js";
import { PAGE, paged } from "./paging.js";
import { link, to } from "./router.js";
import { badge, card, faint, table } from "./ui.js";

/** @typedef {import("../shared/http.js").Json} Json */

/** @type {import("./router.js").View} */
export default async function audit({ query }) {
  const filter = form(
    "Filter",
    ({ of }) => to(["audit"], { of: of.trim() }),
    input("Only of this tenant", "of", { value: query.of ?? "" }),
  );
  return [card("", filter), card("", await auditLog(query.of))];
}

/** @param {string} [tenant] by default all */
export function auditLog(tenant) {
  const names = ["Time", ...(tenant ? [] : ["Tenant"]), "Action", "Changes", "By"];
  const entry = (/** @type {Json} */ it) => [
    when(it.at),
    ...(tenant ? [] : [it.tenant && link(it.tenant, ["tenants", it.tenant])]),
    h("div", {}, action(it), it.status === null && badge("unknown", "outcome unknown")),
    it.changes.length > 0 && h("div", {}, ...it.changes.filter(isTelling).map(change)),
    [it.actor, it.address].filter(Boolean).join(", "),
  ];
  return paged(
    "audit",
    (after) => operator.get(["admin", "audit"], { tenant, limit: PAGE, after }),
    (entries) => table(names, entries.map(entry), "Nothing has been changed yet."),
  );
}

/** @param {Json} entry */
function action({ action, target, tenant }) {
  const known = { tenant, ...target };
  /** @type {(whole: string, name: string) => string} */
  const filled = (_, name) => known[name] ?? "…";
  return h("code", {}, action.replace("/v1", "").replace(/{(\w+)}/g, filled));
}

/** A new key lists every field, also those that were left empty. @param {Json} change */
const isTelling = ({ field, to }) => !field.startsWith("key.") || !["null", "{}", "[]"].includes(JSON.stringify(to));

/** @param {Json} change */
function change({ field, from, to }) {
  const shown = (/** @type {unknown} */ value) => (value === undefined ? "unset" : JSON.stringify(value));
  return faint(h("code", {}, field), ` ${shown(from)} → ${shown(to)}`);
}
