// Runs in a list, and as a trend.

import { series } from "../charts.js";
import { dollars, percent, when } from "../format.js";
import { link } from "../router.js";
import { badge, row, table } from "../ui.js";

/** @typedef {import("../../shared/http.js").Json} Json */

const LONGEST_TREND = 40;

/** @param {Json} run */
export function verdict({ gate, stopped, promotes }) {
  const word = gate ? (gate.passed ? "passed" : "failed") : stopped ? "stopped" : "unfinished";
  return row(badge(word), !promotes && badge("comparison"));
}

/** What its answers and their grading have cost. @param {Json} summary */
export function runCost({ usd, grading_usd }) {
  if (grading_usd !== null && Number(grading_usd) === 0) return dollars(usd);
  if (usd === null || grading_usd === null) return `${dollars(usd)} + grading ${dollars(grading_usd)}`;
  return `${dollars(Number(usd) + Number(grading_usd))}, of which grading ${dollars(grading_usd)}`;
}

/** @param {Json[]} runs */
export function runTable(runs) {
  const cells = (/** @type {Json} */ it) => [
    link(when(it.created_at), ["evals", "runs", it.id]),
    verdict(it),
    it.summary ? percent(it.summary.pass_rate) : (it.stopped ?? `${it.done} of ${it.total} done`),
    it.model,
    it.prompt,
    it.summary && runCost(it.summary),
  ];
  return table(
    ["Began", "Gate", "Passed", "Model", "Prompt", "Cost"],
    runs.map(cells),
    "It has not been run for this tenant.",
  );
}

/** A comparison tries what is not live, so it is no part of the trend. @param {Json[]} runs the newest first */
export function trend(runs) {
  const counted = runs.filter((it) => it.summary && it.promotes).slice(0, LONGEST_TREND);
  const mark = (/** @type {Json} */ { created_at, summary, gate }) => ({
    label: when(created_at),
    share: summary.pass_rate,
    text: percent(summary.pass_rate),
    tone: gate.passed ? "good" : "bad",
  });
  return series(counted.reverse().map(mark), "No run has ended yet, other than comparisons.");
}
