// The list of tenants.

import { fill, h } from "../../shared/dom.js";
import { Refusal } from "../../shared/http.js";
import { operator } from "../api.js";
import { bars } from "../charts.js";
import { counted, dollars } from "../format.js";
import { form, input, read, select } from "../forms.js";
import { paged, pagesOf } from "../paging.js";
import { link, noteQuery, to } from "../router.js";
import { capMarks, isRefused, urgency } from "../spend/caps.js";
import { badge, card, faint, row, table } from "../ui.js";
import tenantPage from "./tenant.js";

/** @typedef {import("../../shared/http.js").Json} Json */

/** @type {Record<string, (a: Json, b: Json) => number>} */
const ORDERS = {
  name: (a, b) => a.id.localeCompare(b.id, "en", { numeric: true }),
  "spend this month": (a, b) => b.month.usd - a.month.usd || b.month.tokens - a.month.tokens,
  "fullest cap": (a, b) => b.urgency - a.urgency,
  newest: (a, b) => Date.parse(b.created_at) - Date.parse(a.created_at),
};

/** @type {import("../router.js").View} */
export default async function tenants(page, id, tab) {
  if (id) return tenantPage(id, tab);

  const [settings, caps] = await Promise.all([operator.all(["admin", "tenants"]), operator.all(["admin", "caps"])]);
  const byId = new Map(settings.map((it) => [it.id, it]));
  /** @type {Json[]} */
  const all = caps.map((it) => ({ ...byId.get(it.id), ...it, urgency: urgency(it) }));

  const list = h("div");
  const show = async (/** @type {Record<string, string>} */ { q = "", sort }) => {
    const wanted = q.trim().toLowerCase();
    const found = all.filter((it) => `${it.id} ${JSON.stringify(it.metadata) ?? ""}`.toLowerCase().includes(wanted));
    found.sort(ORDERS[sort] ?? ORDERS.name);
    const names = ["Tenant", "State", "This month", "Fullest cap", "Open"];
    const ifEmpty = wanted ? "No tenant matches." : "There are no tenants yet.";
    const pages = await paged("tenants", pagesOf(found), (shown) => table(names, shown.map(cells), ifEmpty));
    fill(list, faint(counted(found.length, "tenant")), pages);
  };
  const filters = h(
    "form",
    { role: "search", onsubmit: () => false },
    input("Search names and metadata", "q", { type: "search", value: page.query.q ?? "" }, "wide"),
    select("Sort by", "sort", Object.keys(ORDERS), page.query.sort),
  );
  filters.oninput = () => {
    noteQuery(read(filters));
    show(read(filters));
  };
  await show(page.query);
  return [card("Add a tenant", form("Add", add, input("Name", "name", { required: true }))), card("", filters, list)];
}

/** @param {Json} it */
function cells(it) {
  const inTenant = { tenant: it.id };
  const { usd, tokens } = it.month;
  return [
    link(it.id, ["tenants", it.id], inTenant),
    badge(it.disabled ? "disabled" : isRefused(it) ? "refused" : "active"),
    // Tokens that have cost nothing may be of a model without a price.
    Number(usd) === 0 && tokens > 0 ? counted(tokens, "token") : dollars(usd),
    bars(capMarks(it).slice(0, 1), "none"),
    row(link("Documents", ["documents"], inTenant), link("Traces", ["traces"], inTenant)),
  ];
}

/** @param {Record<string, string>} fields */
async function add(fields) {
  const name = fields.name.trim();
  await operator.put(["admin", "tenants", name], {}, { if_absent: true }).catch((error) => {
    const isTaken = error instanceof Refusal && error.status === 409;
    throw isTaken ? new Error(`There is a tenant called ${name} already. Nothing was changed.`) : error;
  });
  return to(["tenants", name], { tenant: name });
}
