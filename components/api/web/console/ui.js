// The pieces that every view is made of.

import { h } from "../shared/dom.js";

/** @typedef {import("../shared/dom.js").Child} Child */

/** @type {(title: Child, ...children: Child[]) => HTMLElement} */
export const card = (title, ...children) => h("section", {}, title && h("h2", {}, title), ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const faint = (...children) => h("p", { className: "faint" }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const warning = (...children) => h("p", { className: "notice" }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const row = (...children) => h("div", { className: "row" }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const columns = (...children) => h("div", { className: "columns" }, ...children);

/** A long text, in a box of its own that scrolls. @type {(...children: Child[]) => HTMLElement} */
export const longText = (...children) => h("div", { className: "text long", tabIndex: 0, dir: "auto" }, ...children);

/** @type {(title: string, ...children: Child[]) => HTMLDetailsElement} */
export const folded = (title, ...children) => h("details", {}, h("summary", {}, title), ...children);

/** Those that are there, with dots between them. @type {(...items: Child[]) => HTMLElement} */
export const facts = (...items) => faint(...items.filter(Boolean).flatMap((it, at) => (at ? [" · ", it] : [it])));

/** @type {(links: HTMLElement[], current: number) => HTMLElement} */
export function tabs(links, current) {
  if (links[current]) links[current].ariaCurrent = "page";
  return h("nav", {}, ...links);
}

const TONES = {
  good: "supported passed ok active closed created updated helpful",
  warn: "unsupported partly_supported not_found ungraded redact mask flag drift unknown open skipped pending cut incomplete",
  bad: "contradicted failed block disabled refused stopped expired unhelpful",
};

/** @type {(word: string, text?: string) => HTMLElement} */
export function badge(word, text = word.replaceAll("_", " ")) {
  const tone = Object.entries(TONES).find(([, words]) => words.split(" ").includes(word))?.[0] ?? "";
  return h("span", { className: `badge ${tone}` }, text);
}

/** On a phone each row becomes a block, whose cells show their column's name. */
export function table(/** @type {string[]} */ names, /** @type {Child[][]} */ rows, ifEmpty = "") {
  if (rows.length === 0) return faint(ifEmpty);
  const cell = (/** @type {Child} */ content, /** @type {number} */ at) => {
    const element = h("td", {}, content);
    element.dataset.name = names[at];
    return element;
  };
  const head = h("thead", {}, h("tr", {}, ...names.map((name) => h("th", { scope: "col" }, name))));
  const body = h("tbody", {}, ...rows.map((cells) => h("tr", {}, ...cells.map(cell))));
  return h("div", { className: "scroll", tabIndex: 0 }, h("table", { className: "list" }, head, body));
}

/** Named values. One that is absent is left out. @param {Record<string, Child>} values */
export function properties(values) {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  return h("dl", {}, ...given.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

/** Has the browser save a file. @type {(name: string, content: Blob) => void} */
export function download(name, content) {
  const href = URL.createObjectURL(content);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
