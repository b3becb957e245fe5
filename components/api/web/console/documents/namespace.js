// One namespace: its documents, and what adds to it or removes it.

import { fill, h } from "../../shared/dom.js";
import { unlessMissing } from "../api.js";
import { withDraft } from "../drafts.js";
import { bytes, counted, when } from "../format.js";
import { button, confirmedByName, form, input, textArea } from "../forms.js";
import { PAGE, paged } from "../paging.js";
import { link, reload, to } from "../router.js";
import { card, facts, faint, folded, row, table, warning } from "../ui.js";
import { restrictionBadges } from "./restrictions.js";
import { searchCard } from "./search.js";
import { uploadCard } from "./upload.js";

/** @typedef {import("../../shared/http.js").Json} Json */
/** @typedef {import("../api.js").Api} Api */

/** @type {import("../router.js").View} */
export default async function namespacePage({ api, query }, name) {
  const route = ["memory", name, "documents"];
  const namespace = (await api.all(["memory"])).find((it) => it.id === name);
  if (!namespace) throw new Error(`There is no namespace called ${name}.`);

  const cells = (/** @type {Json} */ it) => [
    link(it.id, ["documents", name, it.id]),
    it.title,
    restrictionBadges(it),
    it.version,
    when(it.stored_at),
  ];
  const list = await paged(
    "documents",
    (after) => api.get(route, { limit: PAGE, after: after || query.after }),
    (shown) => table(["Id", "Title", "Restrictions", "Version", "Stored"], shown.map(cells), "There are none."),
  );
  const jump = async (/** @type {Record<string, string>} */ { id }) => {
    const exact = id && (await api.get([...route, id]).catch(unlessMissing));
    return to(exact ? ["documents", name, id] : ["documents", name], { after: exact ? "" : id });
  };

  const { documents, language, shared, pending } = namespace;
  const head = card(
    name,
    facts(
      counted(documents, "document"),
      bytes(namespace.bytes),
      language,
      shared && "another tenant's, and read-only",
    ),
    !shared && pendingVectors(api, name, pending),
  );
  const stored = card(
    "Stored",
    form("Go", jump, input("An id, or how it begins", "id", { value: query.after ?? "" }, "wide")),
    list,
  );
  if (shared) return [head, searchCard(api, name), stored];

  const remove = async () => {
    await api.delete(["memory", name]);
    return to(["documents"]);
  };
  const writing = card("", writer(api, name, query.title));
  const removal = folded(
    "Delete this namespace",
    faint(`Every version of its ${counted(documents, "document")} goes for good.`),
    confirmedByName("Delete this namespace", name, remove),
  );
  const usual = [searchCard(api, name), uploadCard(api, name), stored];
  return [head, ...(query.title ? [writing, ...usual] : [...usual, writing]), card("", removal)];
}

/** @type {(api: Api, namespace: string, pending: number) => HTMLElement} */
function pendingVectors(api, namespace, pending) {
  const waiting = (/** @type {number} */ chunks) =>
    warning(`Pending: ${counted(chunks, "chunk")} without a vector, which only keywords find so far.`);
  const state = h("div", { ariaLive: "polite" }, pending > 0 && waiting(pending));
  const finish = async () => {
    // It stops when its page is left, and the next press goes on from there.
    while (state.isConnected) {
      const { remaining } = await api.post(["memory", namespace, "reindex"]);
      if (remaining === 0) return pending > 0 ? reload() : "The index is up to date.";
      fill(state, waiting(remaining));
    }
  };
  return h("div", {}, state, row(button(pending > 0 ? "Finish now" : "Re-index", finish)));
}

/** @type {(api: Api, namespace: string, title?: string) => HTMLElement} */
function writer(api, namespace, title) {
  const route = ["memory", namespace, "documents"];
  const store = async (/** @type {Record<string, string>} */ fields) => {
    const id = fields.id.trim();
    if (await api.get([...route, id]).catch(unlessMissing))
      throw new Error(`There is a document called ${id} already.`);
    await api.post(route, { documents: [{ id, title: fields.title.trim() || null, text: fields.text }] });
    return to(["documents", namespace, id], { tenant: api.tenant });
  };
  const fields = [
    input("Id", "id", { required: true }),
    input("Title", "title", { value: title ?? "" }, "wide"),
    textArea("Text, in Markdown", "text", { required: true, rows: 6, spellcheck: true }),
  ];
  return Object.assign(folded("Write a document", withDraft("write", form("Store", store, ...fields))), {
    open: Boolean(title),
  });
}
