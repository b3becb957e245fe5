// A tenant's keys.

import { h } from "../../shared/dom.js";
import { operator } from "../api.js";
import { withDraft } from "../drafts.js";
import { count, when } from "../format.js";
import { button, checkbox, confirmed, form, group, hint, input } from "../forms.js";
import { PAGE, paged } from "../paging.js";
import { commaList, expiry, lines } from "../parse.js";
import { reload } from "../router.js";
import { badge, card, faint, folded, row, table } from "../ui.js";
import { parsed, RATES } from "./limits.js";

/** @typedef {import("../../shared/http.js").Json} Json */

const ROUTE_GROUPS = ["generate", "query", "models", "traces", "usage", "tokens"];

/** Each tenant's new key, until its maker says that it is saved. @type {Map<string, Json>} */
const unsaved = new Map();

addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

/** It stands on every tab, since Whorl cannot show the secret again. @param {Json} tenant */
export function newKeyNotice({ id: tenant, created_at }) {
  const made = unsaved.get(tenant);
  // It may be that of an earlier tenant of this name.
  if (!made || Date.parse(made.created_at) < Date.parse(created_at)) {
    unsaved.delete(tenant);
    return null;
  }
  const secret = h("pre", { className: "secret" }, made.key);
  const copy = async () => {
    getSelection()?.selectAllChildren(secret);
    // A page that came over plain HTTP has no clipboard.
    if (!navigator.clipboard) return "It is selected. Copy it with the keyboard.";
    await navigator.clipboard.writeText(made.key);
    return "Copied.";
  };
  const dismiss = () => {
    unsaved.delete(tenant);
    reload();
  };
  const actions = row(button("Copy", copy), button("I have saved it", dismiss));
  return card(`The new key ${made.name}`, faint("Save it now. Whorl keeps only its hash."), secret, actions);
}

/** @type {import("./tenant.js").Tab} */
export default async function keys(tenant) {
  const route = [...tenant.route, "keys"];
  const revoke = async (/** @type {Json} */ key) => {
    await operator.delete([...route, key.id]);
    if (unsaved.get(tenant.id)?.id === key.id) unsaved.delete(tenant.id);
    reload();
  };
  const cells = (/** @type {Json} */ key) => [
    key.name,
    h("code", {}, key.id),
    key.project,
    rights(key),
    when(key.created_at),
    key.expires_at && (Date.parse(key.expires_at) < Date.now() ? badge("expired") : when(key.expires_at)),
    confirmed("Revoke", `Revoke ${key.name ?? key.id}? Its calls and its tokens stop at once.`, () => revoke(key)),
  ];
  const list = await paged(
    "keys",
    (after) => operator.get(route, { limit: PAGE, after }),
    (shown) =>
      table(["Name", "Id", "Project", "May", "Made", "Expires", "Action"], shown.map(cells), "It has no keys yet."),
  );
  return [card("Keys", list), !unsaved.has(tenant.id) && card("Make a key", withDraft("key", keyForm(tenant)))];
}

/** @param {Json} key */
function rights({ allow, scopes, models, limits }) {
  const rates = Object.entries(RATES).filter(([name]) => limits[name] != null);
  const parts = [
    allow ? allow.join(", ") : "all routes",
    scopes.length > 0 && `scopes ${scopes.join(", ")}`,
    models && `models ${models.join(", ")}`,
    ...rates.map(([name, label]) => `${count(limits[name])} ${label.toLowerCase()}`),
  ];
  return parts.filter(Boolean).join("; ");
}

/** @param {import("./tenant.js").Tenant} tenant */
function keyForm(tenant) {
  const create = async (/** @type {Record<string, string>} */ fields) => {
    const { name, project, scopes, expires, allow, models = "", ...rates } = fields;
    const limits = Object.entries(parsed(rates, null)).filter(([, limit]) => limit !== null);
    const made = await operator.post([...tenant.route, "keys"], {
      name: name.trim(),
      project: project.trim() || null,
      scopes: commaList(scopes),
      expires_at: expiry(expires),
      allow: allow ? lines(allow) : null,
      models: models ? lines(models) : null,
      limits: Object.fromEntries(limits),
    });
    unsaved.set(tenant.id, made);
    reload();
  };

  /** @type {string[]} */
  const models = tenant.own.models ?? tenant.defaults.models;
  return form(
    "Make a key",
    create,
    input("Key name", "name", { required: true }),
    input("Project", "project"),
    input("Scopes, with commas", "scopes"),
    input("Expires", "expires", { type: "datetime-local" }),
    folded(
      "Restrict it",
      group("Only these routes", ...ROUTE_GROUPS.map((it) => checkbox(it, "allow", false, it))),
      models.length > 0 && group("Only these models", ...models.map((it) => checkbox(it, "models", false, it))),
      hint("Where none is ticked, it has all."),
      group("Rates", ...Object.entries(RATES).map(([name, label]) => input(label, name, { placeholder: "no limit" }))),
    ),
  );
}
