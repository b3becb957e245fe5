// One prompt: its labels, its versions and their history.

import { fill, h } from "../../shared/dom.js";
import { operator } from "../api.js";
import { when } from "../format.js";
import { confirmedByName, read, select } from "../forms.js";
import { paged, pagesOf } from "../paging.js";
import { link, to } from "../router.js";
import { session } from "../session.js";
import { card, faint, folded, table, warning } from "../ui.js";
import { diff } from "./diff.js";
import { newVersionForm } from "./editor.js";
import { labelsCard } from "./labels.js";

/** @typedef {import("../../shared/http.js").Json} Json */

/**
 * @typedef {object} Prompt
 * @property {string} name
 * @property {Record<string, Json>} labels
 * @property {Json[]} versions the latest first
 * @property {import("../api.js").Api | null} owner calls for its owner; absent for a key that only inherits it
 * @property {boolean} isShared whether it is the operator's
 */

/** @type {(api: import("../api.js").Api, name: string) => Promise<import("../../shared/dom.js").Child[]>} */
export default async function promptPage(api, name) {
  const [{ labels, inherited }, versions] = await Promise.all([
    api.get(["prompts", name]),
    api.all(["prompts", name, "versions"]),
  ]);
  const isShared = inherited || Boolean(session.isAdmin && !api.tenant);
  const owner = inherited ? (session.isAdmin ? operator : null) : api;
  /** @type {Prompt} */
  const prompt = { name, labels, versions: versions.reverse(), owner, isShared };

  const remove = async () => {
    await api.delete(["prompts", name]);
    return to(["prompts"]);
  };
  const removal = folded(
    "Delete this prompt",
    faint("Calls that name it then fail."),
    confirmedByName("Delete this prompt", name, remove),
  );
  return [
    isShared && owner && warning(`${name} is the operator's. A change here holds for every tenant that inherits it.`),
    !owner && warning(`${name} is the operator's, who alone can change it.`),
    labelsCard(prompt),
    card("Versions", ...comparison(prompt.versions), folded("Write a version", newVersionForm(api, prompt, inherited))),
    card("History", await history(labels)),
    !inherited && card("", removal),
  ];
}

/** @param {Json[]} versions */
function comparison(versions) {
  const options = versions.map((it) => [String(it.version), `${it.version}, ${when(it.created_at)}`]);
  const [shown, choice] = [
    h("pre"),
    h("form", {}, select("From", "from", options, options[1]?.[0]), select("To", "to", options)),
  ];
  choice.oninput = () => compare();
  const compare = () => {
    const { from, to } = read(choice);
    const [old, now] = [from, to].map((number) => lines(versions.find((it) => String(it.version) === number) ?? {}));
    fill(shown, ...diff(old, now));
  };
  compare();
  return [choice, shown];
}

/** @param {Json} version */
function lines({ template, id, name, version, created_at, ...settings }) {
  const given = Object.entries(settings).filter(([, value]) => value !== null && JSON.stringify(value) !== "{}");
  return [
    ...given.map(([field, value]) => `${field}: ${JSON.stringify(value)}`),
    "",
    ...template.trimEnd().split("\n"),
  ];
}

/** @param {Record<string, Json>} labels */
function history(labels) {
  const events = Object.entries(labels).flatMap(([label, { history }]) =>
    history.map((/** @type {Json} */ event) => ({ label, ...event })).reverse(),
  );
  events.sort((a, b) => Date.parse(b.at) - Date.parse(a.at));
  const cells = (/** @type {Json} */ it) => [
    when(it.at),
    it.label,
    it.action,
    it.version,
    it.by ?? "admin",
    it.reason ?? (it.run ? link(`passed ${it.suite}`, ["evals", "runs", it.run]) : it.suite),
  ];
  const names = ["Time", "Label", "Action", "Version", "By", "Why"];
  return paged("history", pagesOf(events, 15), (shown) => table(names, shown.map(cells), "No label has moved yet."));
}
