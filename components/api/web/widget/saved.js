// What the widget shows of a conversation, kept in the tab so that it outlives a move to another page.

import { conversationId } from "../shared/answer.js";

/** @typedef {{query: string, answer: import("../shared/http.js").Json, rating?: string}} Turn */
/**
 * @typedef {object} Saved
 * @property {string | undefined} user the end user whose conversation it is
 * @property {string} id what Whorl keeps it under
 * @property {Turn[]} turns
 * @property {string} [unanswered] the last question, until its answer is whole
 */

const KEY = "whorl-widget";

/** @type {(user: string | undefined) => Saved} */
export const begin = (user) => ({ user, id: conversationId("widget"), turns: [] });

/** Nothing that another end user has left. @type {(user: string | undefined) => Saved} */
export function load(user) {
  try {
    const saved = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
    if (user && saved.user === user) return saved;
    sessionStorage.removeItem(KEY);
  } catch {
    // A browser may deny a site its storage.
  }
  return begin(user);
}

/** @param {Saved} saved */
export function save(saved) {
  try {
    if (saved.user) sessionStorage.setItem(KEY, JSON.stringify(saved));
  } catch {
    // The conversation then lasts as long as the page.
  }
}
