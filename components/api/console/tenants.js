import { all, call, remember, session } from "./api.js";
import { badge, card, confirmed, faint, fill, form, h, input, link, reload, table, when } from "./dom.js";

/** @typedef {import("./api.js").Json} Json */

const CAPS = { daily_tokens: "Tokens a day", monthly_usd: "USD a month", requests_per_minute: "Requests a minute" };
const NO_LIMIT = "none";

/** @param {string} [id] */
export default async function tenants(id) {
  if (id) return tenant(id);
  const use = (/** @type {string} */ tenant) => {
    const onclick = () => {
      remember({ tenant });
      reload();
    };
    return tenant === session.tenant ? badge("chosen") : h("button", { type: "button", onclick }, "Choose");
  };
  const limits = (/** @type {Json} */ it) =>
    Object.entries(it.limits ?? {})
      .map(([name, limit]) => `${name} ${limit ?? NO_LIMIT}`)
      .join(", ") || "the configuration's";
  const rows = (await all(["admin", "tenants"])).map((it) => [
    link(it.id, "tenants", it.id),
    badge(it.disabled ? "disabled" : "active"),
    limits(it),
    use(it.id),
  ]);
  /** @param {Record<string, string>} fields */
  const add = async ({ name }) => {
    // A PUT would replace the settings of one that exists.
    await call(["admin", "tenants", name]).catch((error) =>
      error.status === 404 ? call(["admin", "tenants", name], { method: "PUT", body: {} }) : Promise.reject(error),
    );
    remember({ tenant: name });
    location.hash = `tenants/${encodeURIComponent(name)}`;
  };
  return [
    h("section", {}, table(["Tenant", "State", "Limits", "In this console"], rows, "There are no tenants yet.")),
    card("Add a tenant", form("Add", add, input("Name", "name", { required: true }))),
  ];
}

/** @param {string} id */
async function tenant(id) {
  const route = ["admin", "tenants", id];
  const [settings, keys] = [await call(route), h("div")];
  const patch = (/** @type {Json} */ body) => call(route, { method: "PATCH", body });
  const revoke = (/** @type {Json} */ key) =>
    confirmed("Revoke", "Revoke this key?", () => call([...route, "keys", key.id], { method: "DELETE" }));
  const showKeys = async () => {
    const rows = (await all([...route, "keys"])).map((key) => [
      key.id,
      key.name,
      key.project,
      key.allow?.join(", ") ?? "all routes",
      when(key.created_at),
      revoke(key),
    ]);
    fill(keys, table(["Id", "Name", "Project", "Allowed", "Made", "Action"], rows, "It has no keys yet."));
  };
  await showKeys();
  const made = h("div", { ariaLive: "polite" });
  /** @param {Record<string, string>} fields */
  const create = async ({ name, project }) => {
    const { key } = await call([...route, "keys"], { body: { name: name || null, project: project || null } });
    fill(made, faint("Copy it now. It is not shown again."), h("pre", {}, key));
    await showKeys();
  };
  const stored = (/** @type {string} */ name) =>
    settings.limits?.[name] === null ? NO_LIMIT : String(settings.limits?.[name] ?? "");
  /** Only what was changed, so that an inherited limit stays. @param {Record<string, string>} fields */
  const save = async (fields) => {
    const changed = Object.entries(fields).filter(([name, text]) => text.trim() !== stored(name));
    const limits = changed.map(([name, text]) => [name, parseLimit(name, text.trim())]);
    if (limits.length > 0) await patch({ limits: Object.fromEntries(limits) }).then(reload);
  };
  const caps = Object.entries(CAPS).map(([name, label]) => input(label, name, { value: stored(name) }));
  const action = settings.disabled ? "Enable" : "Disable";
  return [
    card(
      `Limits of ${id}`,
      form("Save", save, ...caps),
      faint(`An empty field has the configuration's limit. Type ${NO_LIMIT} for no limit.`),
    ),
    card(
      "Keys",
      keys,
      h("br"),
      form("Make a key", create, input("Key name", "name"), input("Project", "project")),
      made,
    ),
    confirmed(`${action} this tenant`, `${action} ${id}?`, () => patch({ disabled: !settings.disabled })),
  ];
}

/** Only the word lifts a limit: a slip of the keyboard must not. @type {(name: string, text: string) => unknown} */
function parseLimit(name, text) {
  if (text.toLowerCase() === NO_LIMIT) return null;
  if (name.endsWith("usd") && /^\d+(\.\d+)?$/.test(text)) return text;
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new Error(`${name} takes a number without separators, or ${NO_LIMIT} for no limit.`);
}
