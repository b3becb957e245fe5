// The conversation, kept in the tab so that it outlives a move to another page.

/** @typedef {{query: string, answer: import("../shared/http.js").Json, rating?: string}} Turn */

const KEY = "whorl-widget";

/** Nothing that another end user has left. @type {(user: string | undefined) => Turn[]} */
export function load(user) {
  try {
    const saved = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
    if (user && saved.user === user) return saved.turns;
    sessionStorage.removeItem(KEY);
  } catch {
    // A browser may deny a site its storage.
  }
  return [];
}

/** @type {(user: string | undefined, turns: Turn[]) => void} */
export function save(user, turns) {
  try {
    if (user) sessionStorage.setItem(KEY, JSON.stringify({ user, turns }));
  } catch {
    // The conversation then lasts as long as the page.
  }
}
