// What has been spent in a period, by all tenants or by one.

import { h } from "../../shared/dom.js";
import { Api, operator, unlessMissing } from "../api.js";
import { series } from "../charts.js";
import { cost, count, counted, dollars } from "../format.js";
import { button } from "../forms.js";
import { paged, pagesOf } from "../paging.js";
import { link } from "../router.js";
import { session } from "../session.js";
import { card, columns, download, faint, row, table, tabs, warning } from "../ui.js";
import { capBars, refusalsOf, urgency } from "./caps.js";
import { lastDay, periodOf, periodPicker, stepsOf } from "./period.js";

/** @typedef {import("../../shared/http.js").Json} Json */
/** @typedef {import("./period.js").Period & {tenant?: string}} Selection */

const NOTHING = "Nothing has been spent in this period.";
const GROUPS = ["model", "project", "user", "key", "prompt", "provider", "route"];
const SUMS = ["usd", "calls", "total_tokens", "unpriced_calls", "estimated_calls", "unsettled_usd"];

/** @type {(selection: Selection, by: string, combined?: boolean) => Promise<Json[]>} */
const report = async (selection, by, combined) =>
  (await operator.get(["admin", "usage"], { ...selection, by, combined })).data;

/** @type {import("../router.js").View} */
export default async function spend({ api, query }, tenant) {
  if (!session.isAdmin) {
    return [card("Against caps", capBars(await api.get(["usage"])), faint("Reports need the admin token."))];
  }
  const period = periodOf(query);
  const [selection, steps] = [{ ...period, tenant }, stepsOf(period)];
  const [overTime, groups, caps] = await Promise.all([
    report(selection, steps.by, true),
    tenant ? ofOneTenant(selection, tenant, query.by ?? "model") : ofAllTenants(selection),
    tenant ? capsOfOne(tenant) : capsOfAll(),
  ]);
  const picker = periodPicker(period, tenant ? ["spend", tenant] : ["spend"], { by: query.by });
  return [card(tenant ?? "All tenants", ...picker, ...totals(overTime), chart(overTime, steps)), caps, groups];
}

/** @param {Json[]} lines */
function totals(lines) {
  const sum = Object.fromEntries(SUMS.map((name) => [name, lines.reduce((all, it) => all + Number(it[name]), 0)]));
  const figure = (/** @type {string} */ name, /** @type {string} */ value) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, value));
  const isUnpriced = sum.calls > 0 && sum.unpriced_calls === sum.calls;
  return [
    h(
      "dl",
      { className: "figures" },
      figure("Cost", isUnpriced ? "unpriced" : dollars(sum.usd)),
      figure("Calls", count(sum.calls)),
      figure("Tokens", count(sum.total_tokens)),
      sum.unsettled_usd > 0 && figure("Still reserved", dollars(sum.unsettled_usd)),
    ),
    sum.unpriced_calls > 0 &&
      warning(`The cost leaves out ${counted(sum.unpriced_calls, "call")} to a model without a price.`),
    sum.estimated_calls > 0 && faint(`It holds an estimate for ${counted(sum.estimated_calls, "call")}.`),
  ];
}

/** @type {(lines: Json[], steps: {by: string, labels: string[]}) => HTMLElement} */
function chart(lines, { by, labels }) {
  if (lines.length === 0) return faint(NOTHING);
  // Where no model has a price, tokens are the measure.
  const field = lines.some((line) => Number(line.usd) > 0) ? "usd" : "total_tokens";
  const most = Math.max(...lines.map((line) => Number(line[field])));
  const mark = (/** @type {string} */ label) => {
    const line = lines.find((it) => it[by] === label) ?? { usd: 0, total_tokens: 0, unpriced_calls: 0 };
    return { label, share: line[field] / most, text: field === "usd" ? cost(line) : counted(line[field], "token") };
  };
  return series([...new Set([...labels, ...lines.map((line) => line[by])])].sort().map(mark), NOTHING);
}

/** The dearest first. @type {(by: string, lines: Json[], name?: (line: Json) => import("../../shared/dom.js").Child) => Promise<HTMLElement>} */
function lineTable(by, lines, name) {
  lines.sort((a, b) => b.usd - a.usd || b.total_tokens - a.total_tokens);
  const names = [by[0].toUpperCase() + by.slice(1), "Cost", "Calls", "Tokens"];
  const cells = (/** @type {Json} */ line) => [
    name?.(line) ?? line[by] ?? "none",
    cost(line),
    count(line.calls),
    count(line.total_tokens),
  ];
  return paged(by, pagesOf(lines, 15), (shown) => table(names, shown.map(cells), NOTHING));
}

/** Exact to the last digit, unlike the screen. @type {(text: string, selection: Selection, by: string) => HTMLElement} */
const csvButton = (text, selection, by) =>
  button(text, async () => {
    const response = await operator.open("GET", ["admin", "usage"], undefined, { ...selection, by, format: "csv" });
    const name = ["usage", selection.tenant, "by", by, selection.from, lastDay(selection)].filter(Boolean).join("_");
    download(`${name}.csv`, await response.blob());
  });

/** @param {Selection} selection */
async function ofAllTenants(selection) {
  const [tenants, models] = await Promise.all([report(selection, "tenant"), report(selection, "model", true)]);
  const { from, to } = selection;
  const toTenant = (/** @type {Json} */ line) => link(line.tenant, ["spend", line.tenant], { from, to });
  return columns(
    card(
      "By tenant",
      await lineTable("tenant", tenants, toTenant),
      row(csvButton("Download by tenant", selection, "tenant")),
    ),
    card(
      "By model",
      await lineTable("model", models),
      row(csvButton("Download by tenant and model", selection, "model")),
    ),
  );
}

/** @type {(selection: Selection, tenant: string, by: string) => Promise<HTMLElement>} */
async function ofOneTenant(selection, tenant, by) {
  const { from, to } = selection;
  const links = GROUPS.map((it) => link(`By ${it}`, ["spend", tenant], { from, to, by: it }));
  const lines = await lineTable(by, await report(selection, by));
  return card("", tabs(links, GROUPS.indexOf(by)), lines, row(csvButton("Download", selection, by)));
}

async function capsOfAll() {
  const all = await operator.all(["admin", "caps"]);
  const capped = all.map((it) => ({
    ...it,
    urgency: urgency(it),
    isCapped: urgency(it) >= 0 || it.refusals.length > 0,
  }));
  const sorted = capped.filter((it) => it.isCapped).sort((a, b) => b.urgency - a.urgency);
  const cells = (/** @type {Json} */ it) => [
    link(it.id, ["tenants", it.id]),
    h("div", {}, capBars(it), refusalsOf(it)),
  ];
  const show = (/** @type {Json[]} */ shown) => table(["Tenant", "Caps"], shown.map(cells), "No tenant has a cap.");
  return card("Refused, and nearest to their caps", await paged("caps", pagesOf(sorted, 8), show));
}

/** A tenant that has been deleted still has its usage. @param {string} tenant */
async function capsOfOne(tenant) {
  const usage = await new Api(tenant).get(["usage"]).catch(unlessMissing);
  if (!usage) return warning("There is no tenant of this name now.");
  return card("Against caps", capBars(usage), row(link("Change its limits", ["tenants", tenant])));
}
