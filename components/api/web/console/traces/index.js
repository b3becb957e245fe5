// Searching a tenant's traces.

import { h } from "../../shared/dom.js";
import { operator, unlessMissing } from "../api.js";
import { count, dollars, when } from "../format.js";
import { form, input, select } from "../forms.js";
import { PAGE, paged } from "../paging.js";
import { time } from "../parse.js";
import { link, to } from "../router.js";
import { session } from "../session.js";
import { badge, card, faint, row, table } from "../ui.js";
import tracePage from "./trace.js";

/** @typedef {import("../../shared/http.js").Json} Json */

/** @type {Record<string, Json>} */
const SHOWN = {
  all: {},
  failed: { failed: true },
  "rated down": { rating: "down" },
  "not found": { status: "not_found" },
  unsupported: { status: "unsupported" },
  "partly supported": { status: "partly_supported" },
  contradicted: { status: "contradicted" },
  "over 5 s": { min_duration_ms: 5000 },
};

/** A request examines up to 5,000 traces. After this many, the user says whether to go on. */
const MOST_REQUESTS = 20;

/** @type {import("../router.js").View} */
export default async function traces({ api, query }, id) {
  if (id) return tracePage(api, id);

  const { q = "", user = "", model = "", show, from = "", to = "" } = query;
  const filters = form(
    "Search",
    search,
    input("An id, or any text", "q", { value: q }, "wide"),
    select("Show", "show", Object.keys(SHOWN), show),
    input("End user", "user", { value: user }),
    input("Model", "model", { value: model }),
    input("From", "from", { type: "datetime-local", value: from }),
    input("To", "to", { type: "datetime-local", value: to }),
  );
  if (session.isAdmin && !api.tenant) {
    return [
      card("", filters),
      card("No tenant is chosen", faint("An id is found in any tenant. Any other search needs one.")),
    ];
  }

  const wanted = { q, user, model, from: time(from), to: time(to), ...SHOWN[show] };
  const load = async (/** @type {string} */ after) => {
    const found = { data: /** @type {Json[]} */ ([]), next_cursor: after };
    for (let requests = 0; requests < MOST_REQUESTS; requests++) {
      const page = await api.get(["traces"], { ...wanted, limit: PAGE - found.data.length, after: found.next_cursor });
      found.data.push(...page.data);
      found.next_cursor = page.next_cursor;
      if (!page.next_cursor || found.data.length === PAGE) break;
    }
    return found;
  };
  /** @type {(shown: Json[], page: Json) => HTMLElement} */
  const list = (shown, { next_cursor }) => {
    const ifEmpty = next_cursor ? "None so far. Older traces are still to be searched." : "No trace is found.";
    return table(["Time", "Route", "Model", "End user", "Result", "Took", "Cost"], shown.map(cells), ifEmpty);
  };
  return [card("", filters), card("", await paged("traces", load, list))];
}

/** @param {Record<string, string>} fields */
async function search(fields) {
  const query = Object.fromEntries(Object.entries(fields).map(([name, text]) => [name, text.trim()]));
  // The admin may have only an id, and not know whose it is.
  const isId = session.isAdmin && /^[\da-f]{32}$/i.test(query.q);
  const found = isId && (await operator.get(["admin", "traces", query.q.toLowerCase()]).catch(unlessMissing));
  return found ? to(["traces", found.id], { tenant: found.tenant }) : to(["traces"], query);
}

/** @param {Json} it */
function cells(it) {
  const result = it.error
    ? badge("failed", it.error.code.toLowerCase().replaceAll("_", " "))
    : badge(it.status ?? "ok");
  return [
    link(when(it.started_at), ["traces", it.id]),
    h("code", {}, it.route),
    it.model,
    it.user,
    row(result, it.feedback && badge(it.feedback.rating === "up" ? "helpful" : "unhelpful")),
    `${count(it.duration_ms)} ms`,
    it.usage && dollars(it.usage.usd),
  ];
}
