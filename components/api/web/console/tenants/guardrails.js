// A tenant's guardrails: the configuration's, or a list of its own.

import { fill, h } from "../../shared/dom.js";
import { Api, operator } from "../api.js";
import { withDraftRows } from "../drafts.js";
import { button, checkbox, confirmed, form, group, input, read, select, textArea, UNSENT } from "../forms.js";
import { decimal, lines } from "../parse.js";
import { reload } from "../router.js";
import { badge, card, faint, row, table } from "../ui.js";

/** @typedef {import("../../shared/http.js").Json} Json */

const PII = ["email", "phone", "credit_card", "iban", "us_ssn", "ip_address", "api_key", "person", "location"];
const LISTS = ["stages", "terms", "types", "allow"];

/** Each kind's actions, its default first, and its own fields. @type {Record<string, {actions: string[], fields: (rule: Json) => HTMLElement[]}>} */
const KINDS = {
  pii: {
    actions: ["redact", "block", "mask", "flag"],
    fields: (rule) => [
      input("Model that finds names and places", "ner_model", { value: rule.ner_model ?? "" }),
      input("Its language", "language", { value: rule.language ?? "" }),
      group(
        "Only these types, if any is ticked",
        ...PII.map((it) => checkbox(it.replace("_", " "), "types", rule.types?.includes(it), it)),
      ),
      textArea("Values that may pass, one to a line", "allow", { value: rule.allow?.join("\n") ?? "", rows: 2 }),
    ],
  },
  blocklist: {
    actions: ["block", "redact", "flag"],
    fields: (rule) => [
      select("Match", "match", ["word", "substring"], rule.match),
      textArea("Terms, one to a line", "terms", { value: rule.terms?.join("\n") ?? "", required: true }),
    ],
  },
  regex: {
    actions: ["block", "redact", "mask", "flag"],
    fields: (rule) => [textArea("Pattern", "pattern", { value: rule.pattern ?? "", required: true, rows: 1 })],
  },
  moderation: {
    actions: ["block", "flag"],
    fields: (rule) => [
      input("Moderation model", "model", { value: rule.model ?? "" }),
      input("Or a chat model", "chat_model", { value: rule.chat_model ?? "" }),
    ],
  },
  injection: {
    actions: ["block", "flag"],
    fields: (rule) => [
      input("Classifier model", "classifier_model", { value: rule.classifier_model ?? "" }),
      input("Its threshold", "threshold", { value: String(rule.threshold ?? ""), placeholder: "0.5" }),
    ],
  },
};

/** @type {import("./tenant.js").Tab} */
export default async function guardrails(tenant) {
  const { own, defaults } = tenant;
  const set = (/** @type {Json[] | null} */ list) => tenant.patch({ guardrails: list }).then(reload);
  if (own.guardrails) {
    const inherit = confirmed("Use the configuration's", "Drop this tenant's own guardrails?", () => set(null));
    return [card("Its own guardrails, in order", editor(tenant), row(inherit)), trial(tenant.id)];
  }

  const cells = (/** @type {Json} */ { kind, action = KINDS[kind].actions[0], stages, ...rest }) => [
    kind,
    badge(action),
    stages?.join(", ") ?? "default",
    Object.entries(rest)
      .map(([name, value]) => `${name}: ${[value].flat().slice(0, 20).join(", ")}`)
      .join("; "),
  ];
  const inherited = table(["Kind", "Action", "Stages", "Settings"], defaults.guardrails.map(cells), "It has none.");
  const copy = button("Give it its own", () => set(defaults.guardrails));
  return [card("The configuration's guardrails", inherited, row(copy)), trial(tenant.id)];
}

/** @param {import("./tenant.js").Tenant} tenant */
function editor(tenant) {
  const rules = h("div", { className: "rules" }, ...tenant.own.guardrails.map(ruleFields));
  // A rule that comes, goes or moves is a change like any other.
  new MutationObserver(() => rules.dispatchEvent(new Event("input", { bubbles: true }))).observe(rules, {
    childList: true,
  });
  return withDraftRows(
    "guardrails",
    () => tenant.own.guardrails,
    rules,
    (shown) => rulesForm(tenant, shown),
  );
}

/** @type {(tenant: import("./tenant.js").Tenant, rules: HTMLElement) => HTMLFormElement} */
function rulesForm(tenant, rules) {
  const adders = Object.keys(KINDS).map((kind) => button(`Add ${kind}`, () => rules.append(ruleFields({ kind }))));
  const save = async () => {
    const list = /** @type {HTMLFieldSetElement[]} */ ([...rules.children]).map(ruleOf);
    if (list.length === 0 && !confirm("This leaves the tenant with no guardrail at all. Go on?")) return UNSENT;
    const stored = (await operator.get(tenant.route)).guardrails;
    if (JSON.stringify(stored) !== JSON.stringify(tenant.own.guardrails)) {
      throw new Error("They have been changed elsewhere meanwhile. Load the page again, and repeat your change.");
    }
    return tenant.patch({ guardrails: list });
  };
  return form("Save", save, rules, row(...adders));
}

/** @param {Json} rule */
function ruleFields(rule) {
  const { actions, fields } = KINDS[rule.kind];
  const stages = [["", "default"], "input", "output", ["input\noutput", "both"]];
  const element = group(
    rule.kind,
    h("input", { type: "hidden", name: "kind", value: rule.kind }),
    input("Name", "name", { value: rule.name ?? "" }),
    select("Action", "action", actions, rule.action),
    select("Stages", "stages", stages, rule.stages?.toSorted().join("\n")),
    ...fields(rule),
    row(
      // The one before it moves, so that this button keeps the focus.
      button("Move up", () => element.previousElementSibling && element.after(element.previousElementSibling)),
      button("Remove", () => element.remove(), "bad"),
    ),
  );
  element.className = "rule";
  return element;
}

/** @param {HTMLFieldSetElement} element */
function ruleOf(element) {
  const value = (/** @type {string} */ name, /** @type {string} */ text) => {
    if (LISTS.includes(name)) return lines(text);
    if (name === "threshold") return decimal("A threshold", text);
    return name === "pattern" ? text : text.trim();
  };
  const given = Object.entries(read(element)).filter(([, text]) => text.trim());
  return Object.fromEntries(given.map(([name, text]) => [name, value(name, text)]));
}

/** @param {string} tenant */
function trial(tenant) {
  const result = h("div", { ariaLive: "polite" });
  const check = async (/** @type {Record<string, string>} */ fields) => {
    const { action, text, findings } = await new Api(tenant).post(["guard"], fields);
    const found = findings.map((/** @type {Json} */ it) => `${it.type} (${it.action})`).join(", ");
    fill(result, faint(badge(action), ` ${found}`), h("p", { className: "text" }, text));
  };
  const fields = [input("Text", "text", { required: true }, "wide"), select("Stage", "stage", ["input", "output"])];
  return card("Try what is saved", form("Check", check, ...fields), result);
}
