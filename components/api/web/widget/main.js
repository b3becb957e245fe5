// The help widget: a button in the corner of a page, and the panel that it opens.

import { h } from "../shared/dom.js";
import { Conversation } from "./conversation.js";
import { TEXTS } from "./texts.js";
import { Visitor } from "./visitor.js";

const TAG = "whorl-help";

/** In characters. It is within the API's limit in any script. */
const LONGEST_QUESTION = 2000;

/** @param {Record<string, string | undefined>} settings the script's `data-` attributes */
export async function mount({ tokenUrl = "/help-token", namespace, ...own }) {
  // A site that swaps its pages by script runs the tag again.
  if (customElements.get(TAG)) return;
  customElements.define(TAG, class extends HTMLElement {});

  const texts = { ...TEXTS, ...own };
  const conversation = new Conversation(new Visitor(tokenUrl), texts, namespace);

  const field = h("input", {
    ariaLabel: texts.question,
    placeholder: texts.question,
    maxLength: LONGEST_QUESTION,
    autocomplete: "off",
    enterKeyHint: "send",
    dir: "auto",
  });
  const form = h("form", {}, field, h("button", { type: "submit" }, texts.ask));
  form.onsubmit = (event) => {
    event.preventDefault();
    const query = field.value.trim();
    if (query === "" || conversation.isBusy) return;
    field.value = "";
    conversation.ask(query);
  };

  const show = (/** @type {boolean} */ isOpen) => {
    panel.hidden = !isOpen;
    launcher.hidden = isOpen;
    (isOpen ? field : launcher).focus();
    if (isOpen) conversation.restore();
  };
  const launcher = h("button", { type: "button", className: "launcher", onclick: () => show(true) }, texts.title);
  const head = h(
    "header",
    {},
    h("h2", {}, texts.title),
    h("button", { type: "button", onclick: () => conversation.restart() }, texts.restart),
    h("button", { type: "button", onclick: () => show(false) }, texts.close),
  );
  const panel = h("section", { role: "dialog", ariaLabel: texts.title, hidden: true }, head, conversation.log, form);
  panel.onkeydown = (event) => {
    if (event.key === "Escape" && !event.isComposing) show(false);
  };

  // The page's own shortcuts must not take what is typed here.
  for (const type of ["keydown", "keypress", "keyup"]) panel.addEventListener(type, (event) => event.stopPropagation());

  const host = document.createElement(TAG);
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = await Promise.all(["style.css", "../shared/markdown.css"].map(styleSheet));
  root.append(launcher, panel);
  // Outside the body, a transform of which would keep it from being fixed to the window.
  document.documentElement.append(host);
}

/** A sheet that is made by script needs no `style-src` in the page's policy. @param {string} file */
async function styleSheet(file) {
  const response = await fetch(new URL(file, import.meta.url));
  return new CSSStyleSheet().replace(await response.text());
}
