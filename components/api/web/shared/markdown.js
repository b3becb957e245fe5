// The Markdown that models write, as elements. It makes no link and loads no image, since a
// document can talk a model into writing one. HTML stays text.

import { h } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */
/** What a marker such as `S1` is shown as. @typedef {(marker: string) => Child} Cite */

const FENCE = /^\s*(`{3,}|~{3,})[^`]*$/;
const HEADING = /^ {0,3}#{1,6}\s+(.*)$/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,}\s*$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^(\s*)(?:[-*+•]|(\d{1,9})[.)])\s+/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[\s|:-]+$/;

/** Deeper nesting is shown as it is written. */
const DEEPEST = 8;

// Each span has a longest length, so that a text of unclosed ones takes linear time.
const INLINE = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<ticks>`{1,3})(?<code>[^`].{0,500}?)\k<ticks>/,
    / {0,3}\[(?<markers>S\d+(?:, ?S\d+)*)\]/,
    /!?\[(?<label>[^[\]]{0,300})\]\((?<target>[^\s()]{1,500})\)/,
    /\*\*(?<strong>[^\s*].{0,500}?)(?<!\s)\*\*(?!\*)/,
    /~~(?<struck>\S.{0,500}?)~~/,
    /(?<![\p{L}\p{N}*_])(?<mark>[*_])(?<stressed>[^\s*_][^*_]{0,500}?)(?<!\s)\k<mark>(?![\p{L}\p{N}*_])/u,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "gu",
);

/** @type {(text: string, cite: Cite) => Child[]} */
function inline(text, cite) {
  /** @type {Child[]} */
  const children = [];
  let at = 0;
  for (const { 0: whole, index, groups = {} } of text.matchAll(INLINE)) {
    children.push(text.slice(at, index), ...span(groups, cite));
    at = index + whole.length;
  }
  return [...children, text.slice(at)];
}

/** @type {(found: Record<string, string | undefined>, cite: Cite) => Child[]} */
function span({ escaped, code, markers, label, target, strong, struck, stressed }, cite) {
  if (code) return [h("code", {}, code)];
  if (markers) return markers.split(/, ?/).map(cite);
  if (target) return label && label !== target ? [...inline(label, cite), ` (${target})`] : [target];
  if (strong) return [h("strong", {}, ...inline(strong, cite))];
  if (struck) return [h("s", {}, ...inline(struck, cite))];
  if (stressed) return [h("em", {}, ...inline(stressed, cite))];
  return [escaped];
}

/** Takes lines from the front for as long as they fit. @type {(lines: string[], fits: (line: string) => boolean) => string[]} */
function takeWhile(lines, fits) {
  const end = lines.findIndex((line) => !fits(line));
  return lines.splice(0, end < 0 ? lines.length : end);
}

const indentOf = (/** @type {string} */ line) => line.length - line.trimStart().length;

/** @type {(lines: string[], cite: Cite, depth: number) => HTMLElement[]} */
function blocks(lines, cite, depth) {
  if (depth > DEEPEST) return [h("p", {}, lines.join("\n"))];
  const found = [];
  while (lines.length > 0) {
    if (lines[0].trim() === "") lines.shift();
    else found.push(block(lines, cite, depth));
  }
  return found;
}

/** Takes one block from the front. @type {(lines: string[], cite: Cite, depth: number) => HTMLElement} */
function block(lines, cite, depth) {
  const [first, second = ""] = lines;
  if (FENCE.test(first)) return codeBlock(lines, cite);
  if (first.includes("|") && TABLE_RULE.test(second)) return table(lines, cite);
  if (ITEM.test(first) && !RULE.test(first)) return list(lines, cite, depth);
  if (QUOTE.test(first)) {
    const quoted = takeWhile(lines, (line) => QUOTE.test(line)).map((line) => line.replace(QUOTE, ""));
    return h("blockquote", {}, ...blocks(quoted, cite, depth + 1));
  }

  lines.shift();
  if (RULE.test(first)) return h("hr");
  // Not a heading of the page, whose outline is not the model's to change.
  const heading = HEADING.exec(first)?.[1];
  if (heading) return h("p", {}, h("strong", {}, ...inline(heading, cite)));
  const opensBlock = (/** @type {string} */ line) =>
    line.trimStart().startsWith("|") || [FENCE, HEADING, QUOTE, ITEM].some((start) => start.test(line));
  const rest = takeWhile(lines, (line) => line.trim() !== "" && !opensBlock(line));
  return h("p", {}, ...inline([first, ...rest].join("\n").trim(), cite));
}

/** @type {(lines: string[], cite: Cite) => HTMLElement} */
function codeBlock(lines, cite) {
  const opening = lines.shift() ?? "";
  const fence = FENCE.exec(opening)?.[1] ?? "";
  const code = takeWhile(lines, (line) => !line.trimStart().startsWith(fence));
  const text = code.map((line) => line.slice(Math.min(indentOf(opening), indentOf(line)))).join("\n");
  // A marker may follow the closing fence.
  const after = lines.shift()?.trimStart().slice(fence.length) ?? "";
  return h("div", {}, h("pre", { tabIndex: 0 }, h("code", {}, text)), ...inline(after, cite));
}

/** @type {(lines: string[], cite: Cite, depth: number) => HTMLElement} */
function list(lines, cite, depth) {
  const [, indent, start] = ITEM.exec(lines[0]) ?? [];
  const items = [];
  while (lines.length > 0) {
    const [marker, own, number] = ITEM.exec(lines[0]) ?? [];
    if (!marker || own.length < indent.length || Boolean(number) !== Boolean(start)) break;
    const first = lines.shift()?.slice(marker.length) ?? "";
    const nested = takeWhile(lines, (line) => line.trim() === "" || indentOf(line) > own.length + 1);
    const rest = nested.map((line) => line.slice(Math.min(marker.length, indentOf(line))));
    items.push(h("li", {}, ...blocks([first, ...rest], cite, depth + 1)));
  }
  return start ? h("ol", { start: Number(start) }, ...items) : h("ul", {}, ...items);
}

/** @type {(lines: string[], cite: Cite) => HTMLElement} */
function table(lines, cite) {
  const [head, , ...body] = takeWhile(lines, (line) => line.includes("|"));
  /** @type {(tag: "th" | "td", line: string) => HTMLElement} */
  const row = (tag, line) => {
    // A row's markers stand after its last bar, and go in its last cell.
    const inner = line.trim().replace(/^\||(?<!\\)\|(?=(?: ?\[S\d+\])*$)/g, "");
    return h("tr", {}, ...inner.split(/(?<!\\)\|/).map((cell) => h(tag, {}, ...inline(cell.trim(), cite))));
  };
  const rows = [h("thead", {}, row("th", head)), h("tbody", {}, ...body.map((line) => row("td", line)))];
  return h("div", { className: "scroll", tabIndex: 0 }, h("table", {}, ...rows));
}

/** @type {(text: string, cite?: Cite) => HTMLElement} */
export const markdown = (text, cite = () => null) =>
  h("div", { className: "markdown", dir: "auto" }, ...blocks(text.split(/\r?\n/), cite, 0));
