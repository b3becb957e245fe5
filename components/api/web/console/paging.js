// Long lists, a page at a time.

import { fill, h } from "../shared/dom.js";
import { button } from "./forms.js";
import { row } from "./ui.js";

/** @typedef {import("../shared/http.js").Json} Json */
/** Gives `data` and `next_cursor`. @typedef {(after: string) => Promise<Json>} Load */

export const PAGE = 50;

/**
 * The browser's history keeps the place under `name`, so that Back returns to the same page.
 * @type {(name: string, load: Load, show: (items: Json[], page: Json) => import("../shared/dom.js").Child) => Promise<HTMLElement>}
 */
export async function paged(name, load, show) {
  const element = h("div", { tabIndex: -1 });

  /** @type {(cursors: string[]) => Promise<void>} */
  const open = async (cursors) => {
    const page = await load(cursors.at(-1) ?? "");
    // Its last item may have been deleted.
    if (page.data.length === 0 && !page.next_cursor && cursors.length > 0) return open(cursors.slice(0, -1));

    const turnTo = async (/** @type {string[]} */ next) => {
      await open(next);
      if (element.isConnected) history.replaceState({ ...history.state, [name]: next }, "");
      element.focus();
      element.scrollIntoView({ block: "nearest" });
    };
    const controls = [
      cursors.length > 0 && button("Previous", () => turnTo(cursors.slice(0, -1))),
      h("span", { className: "faint" }, `Page ${cursors.length + 1}`),
      page.next_cursor && button("Next", () => turnTo([...cursors, page.next_cursor])),
    ];
    fill(element, show(page.data, page), (cursors.length > 0 || page.next_cursor) && row(...controls));
  };
  await open(history.state?.[name] ?? []);
  return element;
}

/** Pages of a list that is all here. @type {(items: Json[], size?: number) => Load} */
export const pagesOf =
  (items, size = PAGE) =>
  async (after) => {
    const end = Number(after) + size;
    return { data: items.slice(Number(after), end), next_cursor: end < items.length ? String(end) : null };
  };
