// Who is signed in. The key stays in this tab.

/**
 * @typedef {object} Session
 * @property {string} [key]
 * @property {boolean} [isAdmin]
 * @property {string} [tenant] the admin's latest choice
 * @property {string} [endedBy] why the last key is no longer taken
 */

/** @type {Session} */
export const session = JSON.parse(sessionStorage.getItem("whorl") ?? "{}");

/** @param {Session} change */
export function remember(change) {
  sessionStorage.setItem("whorl", JSON.stringify(Object.assign(session, change)));
}

/** Loads the page anew, so that nothing of this key stays in memory. @param {string} [endedBy] */
export function signOut(endedBy) {
  sessionStorage.setItem("whorl", JSON.stringify({ endedBy }));
  location.reload();
}

/** Why a key is refused on every route, if an error says that it is. @param {unknown} error */
export function whyLockedOut(error) {
  const { code } = Object(error);
  if (code === "INVALID_API_KEY")
    return "This key is not valid. It is mistyped, or it has been revoked or has expired.";
  if (code === "TENANT_DISABLED") return "This key's tenant is disabled. Its operator can enable it again.";
}
