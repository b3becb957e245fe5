// Who may find a document, and until when.

import { when } from "../format.js";
import { badge, row } from "../ui.js";

/** @param {import("../../shared/http.js").Json} document */
export function restrictionBadges({ user, scopes, sensitive, expires_at }) {
  const texts = [
    sensitive && "sensitive",
    user && `only for ${user}`,
    ...scopes.map((/** @type {string} */ scope) => `scope ${scope}`),
    expires_at && `expires ${when(expires_at)}`,
  ].filter(Boolean);
  return texts.length > 0 && row(...texts.map((text) => badge("flag", text)));
}
