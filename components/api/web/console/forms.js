// Fields, and the forms and buttons that act once at a time and show their own failure.

import { fill, h } from "../shared/dom.js";
import { Destination } from "./router.js";

/** @typedef {import("../shared/dom.js").Child} Child */
/** The text of each field. Several of one name have a line each. @typedef {Record<string, string>} Fields */
/** @typedef {"" | "wide" | "full"} Width */

/** @param {unknown} error */
export function failure(error) {
  const text = error instanceof Error ? error.message : String(error);
  // The API's messages are clauses. One that opens with a file's name keeps its case.
  const sentence = text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
  return h("p", { className: "error", role: "alert" }, sentence);
}

/** @type {(label: string, control: HTMLElement, width: Width) => HTMLElement} */
const labelled = (label, control, width) =>
  h("label", { className: width }, h("span", {}, label), Object.assign(control, { ariaLabel: label }));

/** @type {(label: string, name: string, properties?: Partial<HTMLInputElement>, width?: Width) => HTMLElement} */
export const input = (label, name, properties = {}, width = "") =>
  labelled(label, h("input", { name, autocomplete: "off", autocapitalize: "off", ...properties }), width);

/** @type {(label: string, name: string, properties?: Partial<HTMLTextAreaElement>) => HTMLElement} */
export const textArea = (label, name, properties = {}) =>
  labelled(label, h("textarea", { name, rows: 3, spellcheck: false, ...properties }), "full");

/** An option is its value, or its value and its text. @type {(label: string, name: string, options: (string | string[])[], chosen?: string) => HTMLElement} */
export function select(label, name, options, chosen) {
  const shown = options.map((option) => {
    const [value, text = value] = [option].flat();
    return h("option", { value, selected: value === chosen }, text);
  });
  return labelled(label, h("select", { name }, ...shown), "");
}

/** @type {(label: string, name: string, checked?: boolean, value?: string) => HTMLElement} */
export const checkbox = (label, name, checked = false, value = "on") =>
  h("label", { className: "check" }, h("input", { type: "checkbox", name, checked, value }), label);

/** @type {(legend: string, ...fields: Child[]) => HTMLFieldSetElement} */
export const group = (legend, ...fields) => h("fieldset", {}, h("legend", {}, legend), ...fields);

/** @type {(text: string) => HTMLElement} */
export const hint = (text) => h("p", { className: "hint" }, text);

/** @type {(container: HTMLFormElement | HTMLFieldSetElement) => Fields} */
export function read(container) {
  /** @type {Record<string, string[]>} */
  const values = {};
  for (const { name, type, checked, value } of /** @type {HTMLInputElement[]} */ ([...container.elements])) {
    if (!name) continue;
    values[name] ??= [];
    if (type !== "checkbox" || checked) values[name].push(value);
  }
  return Object.fromEntries(Object.entries(values).map(([name, texts]) => [name, texts.join("\n")]));
}

/**
 * Runs what a button does, unless it is still running. A disabled button would lose the focus.
 * @type {(control: HTMLElement, outcome: HTMLElement, act: () => unknown) => Promise<void>}
 */
async function once(control, outcome, act) {
  if (control.ariaDisabled === "true") return;
  control.ariaDisabled = "true";
  fill(outcome);
  try {
    const told = await act();
    if (told instanceof Destination && control.isConnected) told.go();
    if (typeof told === "string") fill(outcome, h("p", { className: "good", role: "status" }, told));
  } catch (error) {
    fill(outcome, failure(error));
  }
  control.ariaDisabled = null;
}

/** The second click of a double click may come after the first has done its work. */
const isRepeat = (/** @type {MouseEvent} */ click) => click.detail > 1;

/**
 * `send` also gets the fields that differ from when it last succeeded. A text that it returns is shown.
 * @type {(action: string, send: (fields: Fields, changed: Fields) => unknown, ...fields: Child[]) => HTMLFormElement}
 */
export function form(action, send, ...fields) {
  const submit = h("button", { type: "submit", onclick: (click) => !isRepeat(click) }, action);
  const outcome = h("div", { className: "outcome" });
  const element = h("form", {}, ...fields, submit, outcome);
  let saved = read(element);
  element.oninput = () => fill(outcome);
  element.onsubmit = (event) => {
    event.preventDefault();
    const now = read(element);
    const changed = Object.entries(now).filter(([name, text]) => text !== (saved[name] ?? ""));
    once(submit, outcome, async () => {
      const told = await send(now, Object.fromEntries(changed));
      if (told !== UNSENT) {
        saved = now;
        element.dispatchEvent(new Event("sent"));
      }
      return told;
    });
  };
  return element;
}

/** What a form's `send` returns when its user has thought better of it. */
export const UNSENT = Symbol("unsent");

/** A text that `act` returns is shown. @type {(text: string, act: () => unknown, tone?: string) => HTMLElement} */
export function button(text, act, tone = "") {
  const outcome = h("span", { className: "outcome" });
  const control = h("button", { type: "button", className: tone }, text);
  control.onclick = (click) => isRepeat(click) || once(control, outcome, act);
  return h("span", { className: "action" }, control, outcome);
}

/** @type {(text: string, question: string, act: () => unknown) => HTMLElement} */
export const confirmed = (text, question, act) => button(text, () => confirm(question) && act(), "bad");

/** For what cannot be undone. @type {(action: string, name: string, act: () => unknown) => HTMLElement} */
export function confirmedByName(action, name, act) {
  const check = (/** @type {Fields} */ { typed }) => {
    if (typed.trim() !== name) throw new Error(`Type ${name} to go on.`);
    return act();
  };
  const element = form(action, check, input(`Type ${name} to confirm`, "typed", {}, "wide"));
  element.classList.add("danger");
  return element;
}
