// An answer from documents, as it comes and as a reader should be told of it.

import { events } from "./http.js";

/** @typedef {import("./http.js").Json} Json */

/**
 * The whole answer. `onText` gets its text so far, which is not yet checked.
 * @type {(response: Response, onText: (text: string) => void) => Promise<Json>}
 */
export async function readAnswer(response, onText) {
  const answer = { answer: "" };
  for await (const [name, data] of events(response)) {
    if (name === "chunk") {
      answer.answer += data.text;
      onText(answer.answer);
    } else {
      Object.assign(answer, data);
    }
  }
  return answer;
}

/** The passages that its supported claims rest on, in the order of their first use. @param {Json} answer */
export function citedPassages(answer) {
  /** @type {Json[][]} */
  const [claims, evidence] = [answer.claims, answer.evidence];
  const markers = claims.filter((claim) => claim.verdict === "supported").flatMap((claim) => claim.evidence);
  return [...new Set(markers)].flatMap((marker) => evidence.filter((passage) => passage.marker === marker));
}

/** Where a passage is: its document, its headings and its page. @param {Json} passage */
export function place({ title, document_id, headings, page }, pageWord = "page") {
  const steps = [title ?? document_id, ...headings, page && `${pageWord} ${page}`];
  return [...new Set(steps.filter(Boolean))].join(" › ");
}

/** @typedef {"cut" | "filtered" | "withheld" | "unchecked" | "unsupported"} Shortcoming */

/** Each way in which an answer is less than whole and supported. @type {(answer: Json) => Shortcoming[]} */
export function shortcomings({ finish_reason, withheld, claims }) {
  /** @type {Json[]} */
  const doubted = claims.filter((/** @type {Json} */ claim) => claim.verdict !== "supported");
  /** @type {[Shortcoming, boolean][]} */
  const all = [
    ["cut", finish_reason === "length"],
    ["filtered", finish_reason === "content_filter"],
    // Where nothing is left, the answer's own text says so.
    ["withheld", withheld > 0 && claims.length > 0],
    ["unchecked", doubted.some((claim) => claim.checker_failed)],
    ["unsupported", doubted.some((claim) => !claim.checker_failed)],
  ];
  return all.filter(([, holds]) => holds).map(([name]) => name);
}

/** `crypto.randomUUID` is missing on a page that is served over plain http. @param {string} prefix */
export const conversationId = (prefix) => `${prefix}-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
