// What users ask, and the documents do not answer.

import { h } from "../shared/dom.js";
import { counted, when } from "./format.js";
import { form, select } from "./forms.js";
import { paged } from "./paging.js";
import { link, to } from "./router.js";
import { badge, card, facts, faint, properties, row, warning } from "./ui.js";

/** @typedef {import("../shared/http.js").Json} Json */

/** @type {import("./router.js").View} */
export default async function gaps({ api, query: { namespace } }) {
  const [namespaces, list] = await Promise.all([
    api.all(["memory"]),
    paged("gaps", (after) => api.get(["gaps"], { namespace, after }), show),
  ]);
  const options = [["", "all"], ...namespaces.map((it) => it.id)];
  const filter = form("Filter", (fields) => to(["gaps"], fields), select("Namespace", "namespace", options, namespace));
  return [card("", faint("Questions that found no answer or were rated down, the commonest first."), filter), list];
}

/** @type {(gaps: Json[], page: Json) => HTMLElement} */
function show(gaps, { warnings = [] }) {
  const lacksTexts = gaps.some((it) => it.question === null);
  return h(
    "div",
    {},
    ...warnings.map((/** @type {string} */ text) => warning(text)),
    lacksTexts && warning("A gap shows its questions only if the tenant kept texts when they were asked."),
    ...gaps.map(gap),
    gaps.length === 0 && card("", faint("There are no gaps.")),
  );
}

/** @param {Json} it */
function gap(it) {
  const document = (/** @type {Json | null} */ found) =>
    found && link(`${found.namespace}/${found.document_id}`, ["documents", found.namespace, found.document_id]);
  const each = (/** @type {string[]} */ texts) => texts.length > 0 && h("div", { className: "text" }, texts.join("\n"));
  const [namespace] = it.namespaces;
  return card(
    h("span", {}, badge(it.status), " ", it.question ?? "A question that was not kept"),
    facts(
      `asked ${counted(it.count, "time")}`,
      it.not_found > 0 && `${it.not_found} not found`,
      it.unsupported > 0 && `${it.unsupported} unsupported`,
      it.rated_down > 0 && `${it.rated_down} rated down`,
      `last on ${when(it.last_asked_at)}`,
    ),
    properties({
      "Also asked": each(it.also_asked),
      Comments: each(it.comments),
      Nearest: document(it.nearest_document),
      "Closed by": document(it.closed_by),
    }),
    row(
      it.status === "open" && link("Write an answer", ["documents", namespace], { title: it.question ?? "Answer" }),
      it.question && link("Ask again", ["playground"], { ask: it.question, namespace }),
      link("Latest trace", ["traces", it.trace_ids[0]]),
    ),
  );
}
