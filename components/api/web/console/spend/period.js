// The days that a report covers. Each tenant's own calendar decides where a day ends.

import { form, input } from "../forms.js";
import { link, to } from "../router.js";
import { tabs } from "../ui.js";

/**
 * `to` is empty for a period that is still open, since a tenant's day may be ahead of this one.
 * @typedef {{from: string, to: string}} Period
 */

/** A day or a month out of its range carries over. @type {(year: number, month: number, day: number) => string} */
const iso = (year, month, day) => new Date(Date.UTC(year, month, day)).toISOString().slice(0, 10);

function today() {
  const now = new Date();
  return /** @type {const} */ ([now.getUTCFullYear(), now.getUTCMonth(), now.getUTCDate()]);
}

/** @returns {Record<string, Period>} */
function usualPeriods() {
  const [year, month, day] = today();
  return {
    "Last 30 days": { from: iso(year, month, day - 29), to: "" },
    "This month": { from: iso(year, month, 1), to: "" },
    "Last month": { from: iso(year, month - 1, 1), to: iso(year, month, 0) },
    "Last 12 months": { from: iso(year, month - 11, 1), to: "" },
  };
}

/** @type {(query: Record<string, string>) => Period} */
export const periodOf = ({ from, to = "" }) => (from ? { from, to } : Object.values(usualPeriods())[0]);

/** @param {Period} period */
export const lastDay = ({ to }) => to || iso(...today());

/** Its days, or its months where those would be too many to show. @param {Period} period */
export function stepsOf(period) {
  const [year, month, day] = period.from.split("-").map(Number);
  const days = (Date.parse(lastDay(period)) - Date.parse(period.from)) / 86_400_000 + 1;
  if (days <= 93) return { by: "day", labels: Array.from({ length: days }, (_, at) => iso(year, month - 1, day + at)) };

  const [lastYear, lastMonth] = lastDay(period).split("-").map(Number);
  const length = Math.min(120, (lastYear - year) * 12 + lastMonth - month + 1);
  return {
    by: "month",
    labels: Array.from({ length }, (_, at) => iso(lastYear, lastMonth - length + at, 1).slice(0, 7)),
  };
}

/** @type {(period: Period, route: string[], query: Record<string, string>) => HTMLElement[]} */
export function periodPicker(period, route, query) {
  const usual = Object.entries(usualPeriods());
  return [
    tabs(
      usual.map(([name, it]) => link(name, route, { ...query, ...it })),
      usual.findIndex(([, it]) => it.from === period.from && it.to === period.to),
    ),
    form(
      "Show",
      (days) => {
        if (days.to && days.to < days.from) throw new Error("From is after To.");
        return to(route, { ...query, ...days });
      },
      input("From", "from", { type: "date", required: true, value: period.from }),
      input("To", "to", { type: "date", value: period.to }),
    ),
  ];
}
