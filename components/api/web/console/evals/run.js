// One run: its progress, its gate, and each case.

import { fill, h } from "../../shared/dom.js";
import { unlessMissing } from "../api.js";
import { count, percent, when } from "../format.js";
import { button, confirmed, failure } from "../forms.js";
import { paged, pagesOf } from "../paging.js";
import { link, reload, to } from "../router.js";
import { badge, card, faint, properties, row, table, warning } from "../ui.js";
import { runCost, verdict } from "./runs.js";
import { justBegun } from "./start.js";

/** @typedef {import("../../shared/http.js").Json} Json */

/** @type {import("../router.js").View} */
export default async function runPage({ api }, id) {
  const [run, order] = await Promise.all([
    api.get(["evals", id]),
    api.get(["evals", id, "order"]).catch(unlessMissing),
  ]);
  const { summary, gate } = run;
  const toSuite = ["evals", "suites", run.suite];
  const remove = () => api.delete(["evals", id]).then(() => to(toSuite));

  const head = card(
    link(run.suite, toSuite),
    run.stopped && failure(`It has stopped: ${run.stopped}`),
    ...(gate?.failures ?? []).map(failure),
    ...run.warnings.map((/** @type {string} */ text) => warning(text)),
    properties({
      Gate: verdict(run),
      Began: when(run.created_at),
      Model: run.model,
      Prompt: run.prompt && link(run.prompt, ["prompts", run.prompt.split("@")[0]]),
      Passed:
        summary &&
        `${percent(summary.pass_rate)}: ${summary.passed} passed, ${summary.failed} failed, ${summary.ungraded} ungraded`,
      Cost: summary && runCost(summary),
      Latency:
        summary &&
        `${count(summary.median_latency_ms)} ms, and ${count(summary.p95_latency_ms)} ms at the 95th percentile`,
    }),
    !gate && progress(api, run),
    row(confirmed("Delete this run", "Delete this run with its answers?", remove)),
  );
  return [head, card("Cases, the failed first", await cases(run, order))];
}

/** Whorl runs cases only while it is asked to. @type {(api: import("../api.js").Api, run: Json) => HTMLElement} */
function progress(api, { id, done, total }) {
  const bar = h("progress", { value: done, max: total, ariaLabel: "Progress" });
  const [state, controls] = [faint(`${done} of ${total} done`), h("span")];
  let isPaused = false;

  const advance = async () => {
    const pause = () => {
      isPaused = true;
      fill(controls, "Pausing…");
    };
    fill(controls, button("Pause", pause));
    try {
      let slice;
      do {
        slice = await api.post(["evals", id, "advance"]);
        bar.value = slice.done;
        fill(state, `${slice.done} of ${total} done`);
      } while (!slice.gate && !isPaused && bar.isConnected);
      if (bar.isConnected) reload();
    } catch (error) {
      fill(controls, failure(error), button("Go on", advance));
    }
  };
  if (justBegun.delete(id)) advance();
  else fill(controls, button("Go on", advance));
  return h("div", {}, row(bar, state, controls), faint("It runs only while this page is open."));
}

/** @type {(run: Json, order: Json | null) => Promise<HTMLElement>} */
function cases(run, order) {
  const written = new Map(order?.suite.cases.map((/** @type {Json} */ it) => [it.id, it]));
  /** @type {Json[]} */
  const attempts = (run.cases ?? []).flatMap((/** @type {Json} */ { id, attempts }) =>
    attempts.map((/** @type {Json} */ attempt) => ({ id, ...attempt })),
  );
  attempts.sort((a, b) => Number(a.verdict === "passed") - Number(b.verdict === "passed"));

  const text = (/** @type {string[]} */ lines) =>
    lines.length > 0 && h("div", { className: "text short", tabIndex: 0 }, lines.join("\n"));
  const cells = (/** @type {Json} */ { id, verdict, output, scores, trace_id }) => {
    const { history = [], input, variables } = Object(written.get(id));
    const turns = history.map((/** @type {Json} */ it) => `${it.role}: ${it.content}`);
    const reasons = scores
      .filter((/** @type {Json} */ it) => it.reason)
      .map((/** @type {Json} */ it) => `${it.scorer}: ${it.reason}`);
    return [
      id,
      badge(verdict),
      text([...turns, input, variables && JSON.stringify(variables)].filter(Boolean)),
      output === null ? faint("not kept") : text([output]),
      text(reasons),
      link("trace", ["traces", trace_id]),
    ];
  };
  const names = ["Case", "Verdict", "Input", "Answer", "Why", "Trace"];
  return paged("cases", pagesOf(attempts), (shown) => table(names, shown.map(cells), "No answers are stored."));
}
