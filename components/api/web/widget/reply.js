// One answer, with its sources and its rating.

import { citedPassages, place, shortcomings } from "../shared/answer.js";
import { fill, h, outsideLink } from "../shared/dom.js";
import { markdown } from "../shared/markdown.js";

/** @typedef {import("../shared/http.js").Json} Json */
/** @typedef {import("./texts.js").Texts} Texts */
/** @typedef {(rating: string, comment?: string) => Promise<unknown>} Rate */

/** @type {(turn: import("./saved.js").Turn, texts: Texts, rate: Rate) => import("../shared/dom.js").Child[]} */
export function reply({ answer, rating }, texts, rate) {
  const passages = citedPassages(answer);
  const label = (/** @type {Json} */ passage) => place(passage, texts.page);
  // Several passages of one section are one source to a reader.
  const isSame = (/** @type {Json} */ a, /** @type {Json} */ b) => label(a) === label(b) && a.url === b.url;
  const sources = passages.filter((passage, at) => passages.findIndex((it) => isSame(it, passage)) === at);

  const cite = (/** @type {string} */ marker) => {
    const passage = passages.find((it) => it.marker === marker);
    if (!passage) return null;
    const number = sources.findIndex((it) => isSame(it, passage)) + 1;
    return h("sup", { title: label(passage) }, outsideLink(`[${number}]`, passage.url));
  };
  const listed = sources.map((it) => h("li", {}, outsideLink(label(it), it.url)));
  return [
    markdown(answer.cited_answer || answer.answer, cite),
    ...shortcomings(answer).map((name) =>
      h("div", { className: "notice" }, texts[name], name === "unsupported" && doubted(answer)),
    ),
    sources.length > 0 && h("div", { className: "sources" }, texts.sources, h("ol", {}, ...listed)),
    answer.status !== "small_talk" && rater(rating, texts, rate),
  ];
}

/** @param {Json} answer */
function doubted({ claims }) {
  /** @type {Json[]} */
  const found = claims.filter((/** @type {Json} */ it) => it.verdict !== "supported" && !it.checker_failed);
  return h("ul", {}, ...found.map((claim) => h("li", {}, markdown(claim.text))));
}

/** @type {(given: string | undefined, texts: Texts, rate: Rate) => HTMLElement} */
function rater(given, texts, rate) {
  const more = h("div", { className: "more" });
  const comment = h("input", { ariaLabel: texts.comment, placeholder: texts.comment, maxLength: 1000, required: true });
  const form = h("form", {}, comment, h("button", { type: "submit" }, texts.send));

  /** @type {(rating: string, words?: string) => Promise<void>} */
  const give = async (rating, words) => {
    try {
      await rate(rating, words);
      for (const it of buttons) it.ariaPressed = String(it.value === rating);
      if (words) buttons[1].focus();
      fill(more, rating === "down" && !words ? form : texts.thanks);
    } catch {
      fill(more, texts.unsent, words && form);
    }
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    give("down", comment.value);
  };
  const buttons = Object.entries({ up: texts.helpful, down: texts.unhelpful }).map(([value, text]) =>
    h("button", { type: "button", value, ariaPressed: String(value === given), onclick: () => give(value) }, text),
  );
  return h("div", { className: "rating" }, ...buttons, more);
}
