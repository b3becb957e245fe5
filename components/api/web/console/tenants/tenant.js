// One tenant, with a tab for each thing that it has.

import { h } from "../../shared/dom.js";
import { operator } from "../api.js";
import { auditLog } from "../audit.js";
import { when } from "../format.js";
import { link } from "../router.js";
import { badge, card, facts, tabs } from "../ui.js";
import guardrails from "./guardrails.js";
import keys, { newKeyNotice } from "./keys.js";
import limits from "./limits.js";
import removal from "./removal.js";
import reservations from "./reservations.js";
import settings from "./settings.js";

/** @typedef {import("../../shared/http.js").Json} Json */

/**
 * @typedef {object} Tenant
 * @property {string} id
 * @property {string[]} route
 * @property {Json} own its settings, which `patch` keeps up to date
 * @property {Json} defaults the configuration's
 * @property {(change: Json) => Promise<string>} patch gives a word for its form to show
 */

/** @typedef {(tenant: Tenant) => Promise<import("../../shared/dom.js").Child[]>} Tab */

/** @type {Record<string, Tab>} */
const TABS = {
  limits,
  keys,
  settings,
  guardrails,
  reservations,
  audit: async ({ id }) => [card("", await auditLog(id))],
  removal,
};

/** @type {(id: string, tab?: string) => Promise<import("../../shared/dom.js").Child[]>} */
export default async function tenantPage(id, tab = "limits") {
  const route = ["admin", "tenants", id];
  const [own, defaults] = await Promise.all([operator.get(route), operator.get(["admin", "defaults"])]);
  /** @type {Tenant} */
  const tenant = {
    id,
    route,
    own,
    defaults,
    async patch(change) {
      if (Object.keys(change).length === 0) return "Nothing has changed.";
      tenant.own = await operator.patch(route, change);
      return "Saved.";
    },
  };

  const names = Object.keys(TABS);
  const current = Math.max(0, names.indexOf(tab));
  const inTenant = { tenant: id };
  const head = card(
    h("span", {}, id, " ", badge(own.disabled ? "disabled" : "active")),
    facts(
      `added on ${when(own.created_at)}`,
      link("its spend", ["spend", id], inTenant),
      link("its documents", ["documents"], inTenant),
      link("its traces", ["traces"], inTenant),
    ),
    tabs(
      names.map((it) => link(it[0].toUpperCase() + it.slice(1), ["tenants", id, it], inTenant)),
      current,
    ),
  );
  return [head, newKeyNotice(own), ...(await TABS[names[current]](tenant))];
}
