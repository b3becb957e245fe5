// A tenant's suites, and the runs of one.

import { unlessMissing } from "../api.js";
import { count, percent, when } from "../format.js";
import { PAGE, paged } from "../paging.js";
import { link } from "../router.js";
import { card, folded, table } from "../ui.js";
import runPage from "./run.js";
import { runTable, trend, verdict } from "./runs.js";
import { newSuiteForm, rerunForm } from "./start.js";

/** @typedef {import("../../shared/http.js").Json} Json */

/** @type {import("../router.js").View} */
export default async function evals(page, kind, id) {
  if (kind === "runs" && id) return runPage(page, id);
  if (kind === "suites" && id) return suitePage(page, id);

  const cells = (/** @type {Json} */ { id, runs, latest }) => [
    link(id, ["evals", "suites", id]),
    count(runs),
    link(when(latest.created_at), ["evals", "runs", latest.id]),
    verdict(latest),
    latest.summary ? percent(latest.summary.pass_rate) : latest.stopped,
  ];
  const list = await paged(
    "suites",
    (after) => page.api.get(["suites"], { limit: PAGE, after }),
    (shown) => table(["Suite", "Runs", "Latest", "Gate", "Passed"], shown.map(cells), "No suite has been run yet."),
  );
  return [card("", list), card("Run a suite", newSuiteForm(page.api))];
}

/** @type {import("../router.js").View} */
async function suitePage({ api, query }, suite) {
  /** @type {Json[]} */
  const recent = (await api.get(["evals"], { suite, limit: 200 })).data;
  // A comparison has no baseline, and its model or prompt is not the suite's own.
  const model = recent.find((it) => it.promotes) ?? recent[0];
  const [order, runs] = await Promise.all([
    model && api.get(["evals", model.id, "order"]).catch(unlessMissing),
    paged("runs", (after) => api.get(["evals"], { suite, limit: 20, after }), runTable),
  ]);
  const anew = newSuiteForm(api, query.prompt);
  return [
    card(suite, trend(recent)),
    order
      ? card("Run it again", rerunForm(api, order, query.prompt), folded("Run a changed suite", anew))
      : card("Run it", anew),
    card("Runs", runs),
  ];
}
