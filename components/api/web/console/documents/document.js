// One document: reading it, changing it, and its earlier versions.

import { h, outsideLink } from "../../shared/dom.js";
import { withDraft } from "../drafts.js";
import { count, localTime, when } from "../format.js";
import { confirmed, form, group, hint, input, textArea, UNSENT } from "../forms.js";
import { paged } from "../paging.js";
import { commaList, expiry, jsonObject } from "../parse.js";
import { replacing } from "../patch.js";
import { link, reload, to } from "../router.js";
import { card, facts, faint, folded, longText, properties, row, table, warning } from "../ui.js";
import { restrictionBadges } from "./restrictions.js";
import { EXTENSIONS, uploadFile } from "./upload.js";

/** @typedef {import("../../shared/http.js").Json} Json */
/** @typedef {import("../api.js").Api} Api */

/** In characters. A browser is slow to lay out more, and a patch may have 1 MiB. */
const LONGEST_SHOWN = 250_000;

/** @type {import("../router.js").View} */
export default async function documentPage({ api, query }, namespace, id) {
  const route = ["memory", namespace, "documents", id];
  const [stored, history, namespaces] = await Promise.all([
    api.get(route, { version: query.version }),
    versions(api, namespace, id),
    api.all(["memory"]),
  ]);
  const latest = query.version ? await api.get(route) : stored;
  const isLatest = stored.version === latest.version;
  const isOwn = !namespaces.find((it) => it.id === namespace)?.shared;

  const toLatest = () => to(["documents", namespace, id], { tenant: api.tenant });
  const restore = () => api.post([...route, "restore"], { version: stored.version }).then(toLatest);
  const remove = () => api.delete(route).then(() => to(["documents", namespace], { tenant: api.tenant }));
  const head = card(
    stored.title ?? id,
    facts(link(namespace, ["documents", namespace]), id, `version ${stored.version}`, when(stored.stored_at)),
    !isLatest && warning(`This is an earlier version. Searches find version ${latest.version}.`),
    properties({
      Restrictions: restrictionBadges(latest) || "none: any key of the tenant finds it",
      URL: stored.url && outsideLink(stored.url, stored.url),
      Tags: stored.tags.join(", "),
      Type: stored.type !== "document" && stored.type,
      Source: stored.source_file,
      Metadata: stored.metadata && JSON.stringify(stored.metadata),
    }),
    longText(...pages(stored.text.slice(0, LONGEST_SHOWN))),
    stored.text.length > LONGEST_SHOWN && faint(`These are the first ${count(LONGEST_SHOWN)} characters.`),
    isOwn &&
      row(
        !isLatest && confirmed("Restore this version", "Make this the latest version?", restore),
        confirmed("Delete", `Delete every version of ${id}?`, remove),
      ),
  );
  const changes = isOwn && isLatest && card("", editor(api, route, stored), replacer(api, namespace, stored));
  return [head, changes, card("Versions", history)];
}

/** A form feed ends each page. @param {string} text */
function pages(text) {
  if (!text.includes("\f")) return [text];
  const marked = (/** @type {string} */ page, /** @type {number} */ at) =>
    page.trim() ? [h("span", { className: "page" }, `Page ${at + 1}`), page.trim()] : [];
  return text.split("\f").flatMap(marked);
}

/** @type {(api: Api, namespace: string, id: string) => Promise<HTMLElement>} */
function versions(api, namespace, id) {
  const cells = (/** @type {Json} */ it) => [
    link(`Version ${it.version}`, ["documents", namespace, id], { version: String(it.version) }),
    it.title,
    when(it.stored_at),
  ];
  return paged(
    "versions",
    (after) => api.get(["memory", namespace, "documents", id, "versions"], { limit: 10, after }),
    (shown) => table(["Version", "Title", "Stored"], shown.map(cells)),
  );
}

/** @type {(api: Api, route: string[], stored: Json) => HTMLElement} */
function editor(api, route, stored) {
  /** @type {Record<string, (text: string) => unknown>} */
  const readers = {
    title: (text) => text.trim() || null,
    url: (text) => text.trim() || null,
    user: (text) => text.trim() || null,
    tags: commaList,
    scopes: commaList,
    expires_at: expiry,
    metadata: (text) => replacing(stored.metadata, jsonObject("Metadata", text)),
    text: (text) => text,
  };
  /** @type {(_: Json, changed: Record<string, string>) => Promise<unknown>} */
  const save = async (_, changed) => {
    /** @type {Json} */
    const patch = Object.fromEntries(Object.entries(changed).map(([name, text]) => [name, readers[name](text)]));
    const isOpened = (stored.user && patch.user === null) || (stored.scopes.length > 0 && patch.scopes?.length === 0);
    if (isOpened && !confirm("This lifts a restriction, so more keys and users will find it. Go on?")) return UNSENT;

    const { version } = await api.get(route);
    if (version !== stored.version) {
      throw new Error(`It has been changed meanwhile, to version ${version}. Copy your changes, and load it again.`);
    }
    await api.patch(route, patch);
    reload();
  };

  const field = (/** @type {string} */ label, /** @type {string} */ name) =>
    input(label, name, { value: [stored[name] ?? []].flat().join(", ") });
  const fields = [
    field("Title", "title"),
    field("URL", "url"),
    field("Tags, with commas", "tags"),
    group(
      "Restrictions",
      field("Scopes, with commas", "scopes"),
      field("Only for this end user", "user"),
      input("Expires", "expires_at", { type: "datetime-local", value: localTime(stored.expires_at) }),
    ),
    textArea("Metadata, as JSON", "metadata", {
      value: stored.metadata ? JSON.stringify(stored.metadata) : "",
      rows: 1,
    }),
    stored.text.length > LONGEST_SHOWN
      ? hint("Its text is too long to edit here.")
      : textArea("Text", "text", { value: stored.text, rows: 14, required: true }),
  ];
  return folded("Edit", withDraft("edit", form("Save", save, ...fields)));
}

/** Only a document that is a whole file has one. @type {(api: Api, namespace: string, stored: Json) => HTMLElement | null} */
function replacer(api, namespace, stored) {
  const extensionOf = (/** @type {string} */ name) => /\.(\w+)$/.exec(name)?.[1].toLowerCase() ?? "";
  const extension = extensionOf(stored.id);
  if (!EXTENSIONS.includes(extension)) return null;

  const picker = input(
    `A new ${extension} file`,
    "",
    { type: "file", required: true, accept: `.${extension}` },
    "wide",
  );
  const line = h("div", { className: "upload" });
  const replace = async () => {
    const [file] = picker.querySelector("input")?.files ?? [];
    if (extensionOf(file.name) !== extension)
      throw new Error(`${stored.id} can only be replaced by a ${extension} file.`);
    const { url, type, importance, source_file, tags, metadata } = stored;
    const kept = { url, type, importance: String(importance), source_file };
    const lists = { tags: JSON.stringify(tags), metadata: metadata && JSON.stringify(metadata) };
    if (await uploadFile(api, ["memory", namespace, "files", stored.id], file, { ...kept, ...lists }, line)) reload();
  };
  const about = hint("It keeps its id, URL, tags, metadata and restrictions. Its title is the new file's.");
  return folded("Replace it by a file", form("Replace", replace, picker), about, line);
}
