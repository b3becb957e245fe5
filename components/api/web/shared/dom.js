// Building a page. A string always becomes text, and never markup.

/** @typedef {Node | string | number | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  return children.length > 0 ? fill(element, ...children) : element;
}

/**
 * Replaces an element's children.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const shown = children.filter((child) => child != null && child !== false && child !== "");
  parent.replaceChildren(...shown.map((child) => (child instanceof Node ? child : String(child))));
  return parent;
}

/** A link to a document's own URL, or its text alone where that is no web address. */
export function outsideLink(/** @type {string} */ text, /** @type {string | null} */ url) {
  const link = h("a", { href: url ?? "", target: "_blank", rel: "noopener noreferrer" }, text);
  return url && ["http:", "https:"].includes(link.protocol) ? link : h("span", {}, text);
}
