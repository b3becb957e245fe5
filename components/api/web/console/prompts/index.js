// The prompts of a tenant, or of the operator.

import { h } from "../../shared/dom.js";
import { PAGE, paged } from "../paging.js";
import { link } from "../router.js";
import { session } from "../session.js";
import { badge, card, faint, folded, row, table } from "../ui.js";
import { newPromptForm } from "./editor.js";
import promptPage from "./prompt.js";

/** @typedef {import("../../shared/http.js").Json} Json */

/** @type {import("../router.js").View} */
export default async function prompts({ api }, name) {
  if (name) return promptPage(api, name);

  const label = (/** @type {[string, Json]} */ [name, { version, drift }]) =>
    badge(drift.length > 0 ? "drift" : "label", `${name}: ${version ?? "none"}${drift.length > 0 ? ", drift" : ""}`);
  const cells = (/** @type {Json} */ it) => [
    h("span", {}, link(it.name, ["prompts", it.name]), " ", it.inherited && badge("inherited")),
    it.latest,
    row(...Object.entries(it.labels).map(label)),
  ];
  const list = await paged(
    "prompts",
    (after) => api.get(["prompts"], { limit: PAGE, after }),
    (shown) => table(["Prompt", "Latest", "Labels"], shown.map(cells), "There are no prompts yet."),
  );
  const whose = api.tenant
    ? faint(
        `Those of ${api.tenant}, and those that it inherits from `,
        link("the operator", ["prompts"], { tenant: "" }),
        ".",
      )
    : session.isAdmin && faint("These are the operator's. Every tenant inherits them.");
  return [card("", whose, list), card("", folded("Write a new prompt", newPromptForm(api)))];
}
