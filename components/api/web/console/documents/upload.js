// Uploading files, with the progress and the result of each.

import { fill, h } from "../../shared/dom.js";
import { bytes, counted } from "../format.js";
import { checkbox, failure, form, hint, input } from "../forms.js";
import { commaList, expiry } from "../parse.js";
import { link, reload } from "../router.js";
import { badge, card, faint, folded, row } from "../ui.js";

/** @typedef {import("../../shared/http.js").Json} Json */
/** @typedef {import("../api.js").Api} Api */

const LARGEST_FILE = 64 * 2 ** 20;

/** A table may have thousands of bad rows. */
const MOST_TOLD = 20;

export const EXTENSIONS =
  "pdf docx xlsx pptx odt rtf epub html htm xhtml md markdown mdx rst adoc asciidoc txt text csv tsv jsonl ndjson".split(
    " ",
  );

/** Each tenant's latest uploads, which go on while other pages are looked at. @type {Map<string, HTMLElement>} */
const logs = new Map();
let running = 0;

addEventListener("beforeunload", (event) => running > 0 && event.preventDefault());

/** A second upload has the namespace and the restrictions of the first. @type {Map<string, HTMLElement>} */
const forms = new Map();

/** @type {(api: Api, namespace?: string) => HTMLElement} */
export function uploadCard(api, namespace) {
  const key = JSON.stringify([api.tenant, namespace]);
  const log = logs.get(api.tenant) ?? h("div", { ariaLive: "polite" });
  const uploading = forms.get(key) ?? uploadForm(api, log, namespace);
  logs.set(api.tenant, log);
  forms.set(key, uploading);

  const formats =
    "PDF, Word, Excel, PowerPoint, ODT, RTF, EPUB, HTML, Markdown, reStructuredText, AsciiDoc, text, CSV and JSON Lines";
  return card("Upload", uploading, faint(`${formats}. A file replaces the one of its name.`), log);
}

/** @type {(api: Api, log: HTMLElement, namespace?: string) => HTMLElement} */
function uploadForm(api, log, namespace) {
  const picker = input("Files", "", { type: "file", multiple: true, required: true }, "wide");
  const send = async (/** @type {Record<string, string>} */ fields) => {
    const target = namespace ?? fields.namespace.trim();
    const [query, chooser] = [restrictions(fields), picker.querySelector("input")];
    const files = [...(chooser?.files ?? [])];
    Object.assign(chooser ?? {}, { value: "" });
    const lines = files.map((file) => h("div", { className: "upload" }, h("span", {}, file.name), faint("Waiting")));
    if (running === 0) fill(log);
    log.append(...lines);

    running++;
    for (const [at, file] of files.entries()) {
      const route = ["memory", target, "files", file.name];
      await uploadFile(api, route, file, query, lines[at]);
    }
    running--;
    if (log.isConnected) reload();
  };

  const more = folded(
    "Restrict them",
    row(
      input("Scopes, with commas", "scopes"),
      input("Only for this end user", "user"),
      input("Expires", "expires", { type: "datetime-local" }),
      checkbox("Sensitive: encrypt them", "sensitive"),
    ),
    hint("A file that replaces another keeps the restrictions that are not given here."),
  );
  const target = !namespace && input("Namespace", "namespace", { required: true, value: "docs" });
  const uploading = form("Upload", send, target, picker);
  uploading.append(more);
  return uploading;
}

/** @param {Record<string, string>} fields */
const restrictions = ({ scopes, user, expires, sensitive }) => ({
  scopes: scopes.trim() && JSON.stringify(commaList(scopes)),
  user: user.trim(),
  expires_at: expiry(expires),
  sensitive: sensitive !== "",
});

/**
 * Shows all that happens in `line`, and says whether anything was stored.
 * @type {(api: Api, route: string[], file: File, query: Json, line: HTMLElement) => Promise<boolean>}
 */
export async function uploadFile(api, route, file, query, line) {
  const [, namespace] = route;
  const progress = h("progress", { value: 0, ariaLabel: `Progress of ${file.name}` });
  const state = faint(`Sending ${bytes(file.size)}`);
  fill(line, h("span", {}, file.name), row(progress, state));
  const onProgress = (/** @type {number} */ share) => {
    progress.value = share || 0;
    if (share < 1) return;
    progress.removeAttribute("value");
    fill(state, "Reading");
  };

  try {
    if (file.size > LARGEST_FILE) throw new Error(`It has ${bytes(file.size)}, and a file may have 64 MiB.`);
    const reply = await api.upload(route, file, query, onProgress);
    const [only, second] = reply.results;
    const opened = second || !only?.version ? [namespace] : [namespace, only.id];
    fill(line, link(file.name, ["documents", ...opened], { tenant: api.tenant }), outcome(reply));
    return reply.results.some((/** @type {Json} */ it) => it.version);
  } catch (error) {
    fill(line, h("span", {}, file.name), h("div", {}, badge("failed"), failure(error)));
    return false;
  }
}

/** @param {Json} reply */
function outcome({ results, warnings, deleted }) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  const problems = [];
  for (const { status, line, error, reason } of results) {
    counts.set(status, (counts.get(status) ?? 0) + 1);
    if (error || reason) problems.push(`${line ? `Line ${line}: ` : ""}${error?.message ?? reason}`);
  }
  if (deleted > 0) counts.set("deleted", deleted);

  const isOne = results.length === 1 && counts.size === 1;
  return h(
    "div",
    {},
    row(...[...counts].map(([status, count]) => badge(status, isOne ? status : `${count} ${status}`))),
    ...[...warnings, ...problems.slice(0, MOST_TOLD)].map((text) => faint(text)),
    problems.length > MOST_TOLD && faint(`And ${counted(problems.length - MOST_TOLD, "more row")}.`),
  );
}
