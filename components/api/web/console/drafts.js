// What has been typed and not saved. It outlives a look at another view, and a view that is shown anew.

import { h } from "../shared/dom.js";
import { read } from "./forms.js";
import { here } from "./router.js";
import { session } from "./session.js";

/** @typedef {import("./forms.js").Fields} Fields */

/** What each form held when it was shown, and what it holds now. @type {Map<string, {shown: Fields, typed: Fields}>} */
const drafts = new Map();

/** The fields of forms whose rows come and go, with the value that they were made of. @type {Map<string, {shown: string, fields: HTMLElement}>} */
const editedFields = new Map();

const keyOf = (/** @type {string} */ name) => JSON.stringify([session.tenant, here().route, name]);
const unsavedNote = () => h("p", { className: "notice hint" }, "This holds changes that are not saved.");

/** `name` tells a form from the others of its view. @type {(name: string, form: HTMLFormElement) => HTMLFormElement} */
export function withDraft(name, form) {
  const key = keyOf(name);
  let shown = read(form);
  const draft = drafts.get(key);
  const note = unsavedNote();
  if (draft && restore(form, shown, draft)) {
    form.prepend(note);
    // By then the form is in its place.
    queueMicrotask(() => form.closest("details")?.setAttribute("open", ""));
  }

  form.addEventListener("input", () => drafts.set(key, { shown, typed: read(form) }));
  form.addEventListener("sent", () => {
    shown = read(form);
    drafts.delete(key);
    note.remove();
  });
  return form;
}

/**
 * For a form whose rows come and go. Edited fields are kept themselves, while `saved` gives what they were made of.
 * @type {(name: string, saved: () => unknown, blank: HTMLElement, formOf: (fields: HTMLElement) => HTMLFormElement) => HTMLFormElement}
 */
export function withDraftRows(name, saved, blank, formOf) {
  const [key, note] = [keyOf(name), unsavedNote()];
  const draft = editedFields.get(key);
  const fields = draft?.shown === JSON.stringify(saved()) ? draft.fields : blank;
  const form = formOf(fields);
  if (fields !== blank) form.prepend(note);

  form.addEventListener("input", () => editedFields.set(key, { shown: JSON.stringify(saved()), fields }));
  form.addEventListener("sent", () => {
    editedFields.delete(key);
    note.remove();
  });
  return form;
}

/** Says whether any field was filled in. @type {(form: HTMLFormElement, now: Fields, draft: {shown: Fields, typed: Fields}) => boolean} */
function restore(form, now, { shown, typed }) {
  // A draft must not cover a value that has been changed elsewhere since.
  const names = Object.keys(typed).filter((name) => typed[name] !== shown[name] && now[name] === shown[name]);
  for (const field of /** @type {HTMLInputElement[]} */ ([...form.elements])) {
    if (!names.includes(field.name)) continue;
    if (field.type === "checkbox") field.checked = typed[field.name].split("\n").includes(field.value);
    else field.value = typed[field.name];
    field.closest("details")?.setAttribute("open", "");
    field.dispatchEvent(new Event("change", { bubbles: true }));
  }
  return names.length > 0;
}
