// How full a tenant's caps are.

import { h } from "../../shared/dom.js";
import { bars } from "../charts.js";
import { count, dollars, when } from "../format.js";
import { link } from "../router.js";
import { badge, faint } from "../ui.js";

/** @typedef {import("../../shared/http.js").Json} Json */

/** The field of a period that holds each unit's limit. */
const LIMITS = { usd: "usd_limit", tokens: "token_limit", requests: "request_limit", answers: "answer_limit" };
const PERIODS = { day: "today", month: "this month" };
const WHOSE = { tenant: "its", project: "a project's", user: "an end user's" };

/** A mark for each cap and quota, the fullest first. @type {(usage: Json) => import("../charts.js").Mark[]} */
export function capMarks(usage) {
  const marks = Object.entries(PERIODS).flatMap(([period, label]) =>
    Object.entries(LIMITS).flatMap(([unit, field]) => {
      const { [unit]: used, [field]: limit } = usage[period];
      if (limit == null) return [];
      const share = Number(limit) > 0 ? used / limit : 1;
      const text =
        unit === "usd" ? `${dollars(used)} of ${dollars(limit)}` : `${count(used)} of ${count(limit)} ${unit}`;
      return [{ label, text, share, tone: share >= 1 ? "bad" : share >= 0.8 ? "warn" : "" }];
    }),
  );
  return marks.sort((a, b) => b.share - a.share);
}

/** @param {Json} usage */
export const capBars = (usage) => bars(capMarks(usage), "No cap is set.");

/** Whether a cap on the whole tenant has refused it. @param {Json} tenant */
export const isRefused = ({ refusals }) => refusals.some((/** @type {Json} */ it) => it.scope === "tenant");

/** For sorting: refused tenants first, and then those whose caps are fullest. @param {Json} tenant */
export const urgency = (tenant) => (isRefused(tenant) ? 2 : 0) + Math.min(1, capMarks(tenant)[0]?.share ?? -1);

/** @param {Json} tenant */
export function refusalsOf({ id, refusals }) {
  const show = (/** @type {Json} */ { scope, period, unit, at, trace_id }) => {
    const cap = `${Object(WHOSE)[scope]} ${period === "day" ? "daily" : "monthly"} cap on ${unit === "usd" ? "USD" : unit}`;
    const last = link(when(at), ["traces", trace_id], { tenant: id });
    return faint(badge(scope === "tenant" ? "refused" : "flag", "refused"), ` by ${cap}, last on `, last);
  };
  return refusals.length > 0 && h("div", {}, ...refusals.map(show));
}
