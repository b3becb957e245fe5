// A tenant's caps, quotas and rates, at each level.

import { fill, h } from "../../shared/dom.js";
import { Api } from "../api.js";
import { withDraft } from "../drafts.js";
import { count, dollars } from "../format.js";
import { confirmed, form, group, hint, input, UNSENT } from "../forms.js";
import { amount, wholeNumber } from "../parse.js";
import { reload } from "../router.js";
import { capBars } from "../spend/caps.js";
import { card, faint, folded, row } from "../ui.js";

/** @typedef {import("../../shared/http.js").Json} Json */
/** @typedef {import("../forms.js").Fields} Fields */

const CAPS = {
  daily_usd: "USD a day",
  monthly_usd: "USD a month",
  daily_tokens: "Tokens a day",
  monthly_tokens: "Tokens a month",
  daily_requests: "Requests a day",
  monthly_requests: "Requests a month",
  daily_answers: "Answers a day",
  monthly_answers: "Answers a month",
};
export const RATES = {
  requests_per_minute: "Requests a minute",
  tokens_per_minute: "Tokens a minute",
  concurrent_requests: "Requests at once",
};
const STORAGE = { max_bytes: "Bytes", max_documents: "Documents" };

/** @type {Record<string, string>} */
const LABELS = { ...CAPS, ...RATES, ...STORAGE };
const NO_LIMIT = "none";

/** What a patch gives a limit to return it to the configuration's. */
const INHERIT = "default";

/** @type {import("./tenant.js").Tab} */
export default async function limits(tenant) {
  const usage = h("div");
  const showUsage = async () => fill(usage, capBars(await new Api(tenant.id).get(["usage"])));
  await showUsage();

  const { own, defaults } = tenant;
  const inherited = { ...defaults.limits, ...defaults.storage };
  const shown = { ...own.limits, ...own.storage };
  /** @type {(_: Fields, changed: Fields) => Promise<unknown>} */
  const save = async (_, changed) => {
    const given = parsed(changed, INHERIT);
    if (!mayLift(given, { ...inherited, ...tenant.own.limits, ...tenant.own.storage }, inherited)) return UNSENT;
    /** @type {Json} */
    const change = {};
    for (const [name, limit] of Object.entries(given)) {
      const part = name in STORAGE ? "storage" : "limits";
      change[part] = { ...change[part], [name]: limit };
    }
    const told = await tenant.patch(change);
    await showUsage();
    return told;
  };
  const whole = form(
    "Save",
    save,
    group("Caps and quotas", ...fields(CAPS, shown, inherited)),
    group("Rates", ...fields(RATES, shown, inherited)),
    group("Storage", ...fields(STORAGE, shown, inherited)),
    hint(`An empty field has the configuration's limit, which it shows. Type ${NO_LIMIT} for no limit.`),
  );

  const eachUser = levelForm(
    () => tenant.own.user_limits,
    (limits) => tenant.patch({ user_limits: limits }),
  );
  return [
    card("The whole tenant", usage, withDraft("tenant", whole)),
    card("Each end user", withDraft("user", eachUser)),
    projects(tenant),
  ];
}

/** @param {import("./tenant.js").Tenant} tenant */
function projects(tenant) {
  /** @type {(name: string, limits: Json | null) => Promise<string>} */
  const patch = (name, limits) => tenant.patch({ project_limits: { [name]: limits } });
  const project = (/** @type {string} */ name) => {
    const remove = confirmed("Remove these caps", `Remove all caps of ${name}?`, () => patch(name, null).then(reload));
    const own = () => tenant.own.project_limits[name];
    const summary = Object.entries(own()).map(([it, limit]) => `${LABELS[it]} ${limit ?? NO_LIMIT}`);
    return folded(
      `${name}: ${summary.join(", ")}`,
      withDraft(
        `project ${name}`,
        levelForm(own, (limits) => patch(name, limits).then(reload)),
      ),
      row(remove),
    );
  };

  const add = async (/** @type {Fields} */ { project, ...caps }) => {
    const name = project.trim();
    if (Object.hasOwn(tenant.own.project_limits, name)) throw new Error(`${name} has caps already. Change them above.`);
    const given = Object.entries(parsed(caps, null)).filter(([, limit]) => limit !== null);
    if (given.length === 0) throw new Error("Give it at least one cap.");
    await patch(name, Object.fromEntries(given)).then(reload);
  };
  const adding = form(
    "Add",
    add,
    input("Project", "project", { required: true }),
    group("Caps and quotas", ...fields(CAPS, {}, {})),
  );
  return card(
    "Projects",
    faint("A project's caps hold the keys that were made for it."),
    ...Object.keys(tenant.own.project_limits).map(project),
    folded("Add a project's caps", withDraft("new project", adding)),
  );
}

/** For a level that inherits nothing. @type {(own: () => Json | null, save: (limits: Json) => unknown) => HTMLFormElement} */
function levelForm(own, save) {
  /** @type {(_: Fields, changed: Fields) => unknown} */
  const send = (_, changed) => {
    const given = parsed(changed, null);
    if (Object.keys(given).length === 0) return "Nothing has changed.";
    return mayLift(given, own() ?? {}, {}) ? save(given) : UNSENT;
  };
  return form("Save", send, group("Caps and quotas", ...fields(CAPS, own() ?? {}, {})));
}

/** @type {(labels: Record<string, string>, own: Json, inherited: Json) => HTMLElement[]} */
function fields(labels, own, inherited) {
  return Object.entries(labels).map(([name, label]) => {
    const usual = inherited[name] == null ? null : (name.endsWith("usd") ? dollars : count)(inherited[name]);
    const value = own[name] === null ? NO_LIMIT : String(own[name] ?? "");
    return input(label, name, { value, placeholder: usual ? `${usual} (default)` : "no limit" });
  });
}

/** @type {(texts: Fields, ifEmpty: string | null) => Json} */
export function parsed(texts, ifEmpty) {
  const limit = (/** @type {string} */ name, /** @type {string} */ text) => {
    if (text === "") return ifEmpty;
    if (text.toLowerCase() === NO_LIMIT) return null;
    return name.endsWith("usd") ? amount(LABELS[name], text) : wholeNumber(LABELS[name], text, name in RATES ? 1 : 0);
  };
  return Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, limit(name, text.trim())]));
}

/** A slip of the keyboard must not lift a limit. @type {(given: Json, before: Json, inherited: Json) => boolean} */
function mayLift(given, before, inherited) {
  const after = (/** @type {string} */ name) => (given[name] === INHERIT ? inherited[name] : given[name]);
  const lifted = Object.keys(given).filter((name) => before[name] != null && after(name) == null);
  return (
    lifted.length === 0 || confirm(`This leaves no limit on: ${lifted.map((it) => LABELS[it]).join(", ")}. Go on?`)
  );
}
