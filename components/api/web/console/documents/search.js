// Searching a namespace, with what each hit's score is made of.

import { place } from "../../shared/answer.js";
import { fill, h } from "../../shared/dom.js";
import { bars } from "../charts.js";
import { form, input, select } from "../forms.js";
import { link } from "../router.js";
import { card, faint, longText, warning } from "../ui.js";
import { restrictionBadges } from "./restrictions.js";

/** @typedef {import("../../shared/http.js").Json} Json */

/** @type {(api: import("../api.js").Api, namespace: string) => HTMLElement} */
export function searchCard(api, namespace) {
  const found = h("div", { ariaLive: "polite" });
  const search = async (/** @type {Record<string, string>} */ { query, strategy }) => {
    const { hits, warnings } = await api.post(["memory", namespace, "query"], { query, strategy: strategy || null });
    fill(
      found,
      ...warnings.map((/** @type {string} */ it) => warning(it)),
      ...hits.map(hit),
      hits.length === 0 && faint("Nothing matches."),
    );
  };
  const fields = [
    input("Query", "query", { required: true }, "wide"),
    select("Strategy", "strategy", [["", "default"], "keyword", "vector", "hybrid"]),
  ];
  return card("Search", form("Search", search, ...fields), found);
}

/** @type {(it: Json, at: number, hits: Json[]) => HTMLElement} */
function hit(it, _, hits) {
  // BM25 has no upper bound, so its bar is against the best of these hits.
  const most = (/** @type {string} */ part) =>
    part === "keyword" ? Math.max(...hits.map((other) => other.breakdown.keyword ?? 0)) : 1;
  const parts = Object.entries({ score: it.score, ...it.breakdown }).map(([label, value]) => ({
    label,
    share: value / most(label),
    text: value.toFixed(3),
  }));
  const title = link(place(it), ["documents", it.namespace, it.document_id]);
  const passage = h("div", {}, title, restrictionBadges(it), longText(it.text));
  return h("div", { className: "hit" }, passage, bars(parts, ""));
}
