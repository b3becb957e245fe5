import { h } from "../shared/dom.js";
import { faint } from "./ui.js";

/** @typedef {{label: import("../shared/dom.js").Child, text: string, share: number, from?: number, tone?: string}} Mark */

/** @param {number} share */
const percent = (share) => `${100 * Math.min(1, Math.max(0, share || 0))}%`;

/** Horizontal bars, each with its figure beside it. @type {(marks: Mark[], ifEmpty: string) => HTMLElement} */
export function bars(marks, ifEmpty) {
  if (marks.length === 0) return faint(ifEmpty);
  const cells = marks.flatMap(({ label, text, share, from = 0, tone = "" }) => {
    const bar = h("div", { className: `fill ${tone}` });
    Object.assign(bar.style, { width: percent(share), marginLeft: percent(Math.min(from, 0.99)) });
    return [h("span", {}, label), h("div", { className: "track" }, bar), h("span", { className: "faint" }, text)];
  });
  return h("div", { className: "bars" }, ...cells);
}

/** Columns over time. @type {(marks: Mark[], ifEmpty: string) => HTMLElement} */
export function series(marks, ifEmpty) {
  if (marks.length === 0) return faint(ifEmpty);
  const say = (/** @type {Mark} */ mark) => `${mark.label}: ${mark.text}`;
  const columns = marks.map((mark) => {
    const column = h("div", { className: `column ${mark.tone ?? ""}`, title: say(mark) });
    column.style.height = percent(mark.share);
    return column;
  });
  const ends = [...new Set([marks[0], marks[marks.length - 1]])].map((mark) => h("span", {}, say(mark)));
  const chart = h("div", { className: "series", role: "img", ariaLabel: marks.map(say).join("; ") }, ...columns);
  return h("div", {}, chart, h("div", { className: "ends" }, ...ends));
}
