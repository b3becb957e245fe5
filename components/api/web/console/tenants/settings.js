// A tenant's settings other than its limits and guardrails.

import { withDraft } from "../drafts.js";
import { checkbox, form, group, hint, input, select, textArea } from "../forms.js";
import { jsonObject, lines, pairs, wholeNumber } from "../parse.js";
import { replacing } from "../patch.js";
import { card } from "../ui.js";

/** @typedef {import("../../shared/http.js").Json} Json */

const orNull = (/** @type {string} */ text) => text.trim() || null;
const isOn = (/** @type {string} */ text) => text !== "";

/** @type {(label: string, least?: number) => (text: string) => number | null} */
const number =
  (label, least = 1) =>
  (text) =>
    text.trim() ? wholeNumber(label, text, least) : null;

/** How each field is read, under its path in the settings. @type {Record<string, (text: string) => unknown>} */
const READERS = {
  time_zone: orNull,
  allowed_origins: lines,
  "traces.text": isOn,
  "traces.retention_days": number("Days that traces are kept"),
  conversation_retention_days: number("Days that conversations are kept"),
  response_retention_days: number("Days that responses are kept", 0),
  "cache.exact": isOn,
  "cache.semantic": isOn,
  "answers.model": orNull,
  "answers.policy": orNull,
  "answers.checker": orNull,
  "answers.max_tokens": number("Most tokens of an answer"),
  "answers.budget": number("Most tokens of evidence"),
  "answers.instructions": orNull,
  "answers.not_found": (text) => pairs("Its text for no answer", text),
  shared_namespaces: (text) => pairs("Namespaces of others", text),
  metadata: (text) => jsonObject("Metadata", text),
};

/** @type {(settings: Json, path: string) => any} */
const at = (settings, path) => path.split(".").reduce((value, name) => value?.[name], settings);

/** @type {import("./tenant.js").Tab} */
export default async function settings(tenant) {
  /** Only what was changed, so that a change from elsewhere stays. @type {(all: Json, changed: Json) => unknown} */
  const save = (all, { all_models, models, ...changed }) => {
    /** @type {Json} */
    const change = {};
    for (const [path, text] of Object.entries(changed)) {
      const value = replacing(at(tenant.own, path), READERS[path](text));
      const [name, inner] = path.split(".");
      change[name] = inner ? { ...change[name], [inner]: value } : value;
    }
    if (all_models !== undefined || models !== undefined)
      change.models = all.all_models ? null : lines(all.models ?? "");
    return tenant.patch(change);
  };
  return [card("", withDraft("settings", form("Save", save, ...fields(tenant))))];
}

/** @param {import("./tenant.js").Tenant} tenant */
function fields({ own, defaults }) {
  /** @type {(label: string, path: string, usual?: string) => HTMLElement} */
  const text = (label, path, usual = at(defaults, path)) =>
    input(label, path, { value: String(at(own, path) ?? ""), placeholder: usual == null ? "" : `${usual} (default)` });
  /** @type {(label: string, path: string, options: string[]) => HTMLElement} */
  const choice = (label, path, options) => {
    const chosen = at(own, path);
    const all = new Set([...options, ...(chosen ? [chosen] : [])]);
    return select(label, path, [["", `${at(defaults, path) ?? "built in"} (default)`], ...all], chosen);
  };
  /** @type {(label: string, path: string) => HTMLElement} */
  const flag = (label, path) => checkbox(label, path, at(own, path));
  /** @type {(label: string, path: string, placeholder: string) => HTMLElement} */
  const pairList = (label, path, placeholder) => {
    const value = Object.entries(at(own, path) ?? {}).map(([name, it]) => `${name} = ${it}`);
    return textArea(label, path, { value: value.join("\n"), placeholder, rows: 2 });
  };

  return [
    modelChoice(own.models, defaults.models),
    group(
      "Pages that may call it",
      textArea("Origins, one to a line", "allowed_origins", {
        value: own.allowed_origins.join("\n"),
        placeholder: "https://app.example.com",
        rows: 2,
      }),
    ),
    group(
      "What is kept",
      flag("Keep the texts of requests and replies", "traces.text"),
      hint("Traces then show what was said, and gaps show their questions."),
      text("Days that traces are kept", "traces.retention_days"),
      text("Days that conversations are kept", "conversation_retention_days"),
      text("Days that responses are kept", "response_retention_days"),
    ),
    group(
      "Caches",
      flag("Repeat the reply to the same request", "cache.exact"),
      flag("And to one that means the same", "cache.semantic"),
    ),
    group(
      "Answers",
      choice("Model", "answers.model", [...defaults.models, "extractive"]),
      choice("Policy", "answers.policy", ["annotate", "strip", "refuse"]),
      choice("Checker", "answers.checker", ["lexical", "nli", "judge"]),
      text("Most tokens of an answer", "answers.max_tokens"),
      text("Most tokens of evidence", "answers.budget"),
      textArea("Instructions", "answers.instructions", { value: own.answers?.instructions ?? "", rows: 2 }),
      pairList("Its text for no answer, by language", "answers.not_found", "default = Please write to us."),
    ),
    group(
      "Other",
      text("Time zone", "time_zone", "UTC"),
      pairList("Namespaces of others that it may read, with their owners", "shared_namespaces", "laws = library"),
      textArea("Metadata, as JSON", "metadata", { value: own.metadata ? JSON.stringify(own.metadata, null, 2) : "" }),
    ),
  ];
}

/** @type {(own: string[] | undefined, listed: string[]) => HTMLElement} */
function modelChoice(own, listed) {
  const all = checkbox("All models, also those added later", "all_models", !own);
  const each = [...new Set([...listed, ...(own ?? [])])].map((it) =>
    checkbox(it, "models", own?.includes(it) ?? true, it),
  );
  const show = () => {
    for (const it of each) it.hidden = all.querySelector("input")?.checked ?? false;
  };
  all.onchange = show;
  show();
  return group("Models that it may name", all, ...each);
}
