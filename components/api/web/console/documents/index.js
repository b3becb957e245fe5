// A tenant's namespaces.

import { h } from "../../shared/dom.js";
import { bytes, count, counted } from "../format.js";
import { PAGE, paged } from "../paging.js";
import { link } from "../router.js";
import { badge, card, table } from "../ui.js";
import documentPage from "./document.js";
import namespacePage from "./namespace.js";
import { uploadCard } from "./upload.js";

/** @typedef {import("../../shared/http.js").Json} Json */

/** @type {import("../router.js").View} */
export default async function documents(page, namespace, id) {
  if (id) return documentPage(page, namespace, id);
  if (namespace) return namespacePage(page, namespace);

  const cells = (/** @type {Json} */ it) => [
    h("span", {}, link(it.id, ["documents", it.id]), " ", it.shared && badge("shared")),
    count(it.documents),
    bytes(it.bytes),
    it.language,
    it.pending > 0 && badge("pending", `${counted(it.pending, "chunk")} pending`),
  ];
  const names = ["Namespace", "Documents", "Size", "Language", "Vectors"];
  const list = await paged(
    "namespaces",
    (after) => page.api.get(["memory"], { limit: PAGE, after }),
    (shown) => table(names, shown.map(cells), "There are no documents yet."),
  );
  return [card("", list), uploadCard(page.api)];
}
