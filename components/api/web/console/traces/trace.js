// One trace: what was called, what was found, and what was said.

import { h } from "../../shared/dom.js";
import { bars } from "../charts.js";
import { count, counted, dollars, when } from "../format.js";
import { failure } from "../forms.js";
import { link } from "../router.js";
import { session } from "../session.js";
import { badge, card, faint, folded, longText, properties, table, warning } from "../ui.js";

/** @typedef {import("../../shared/http.js").Json} Json */
/** @typedef {import("../../shared/dom.js").Child} Child */

/** @type {Record<string, string>} */
const PARTS = {
  reasoning: "Reasoning",
  text: "Text",
  tool_call: "Call",
  tool_result: "Result",
  retry: "Dropped, and asked again",
  step_output: "Output",
};

/** @type {(api: import("../api.js").Api, id: string) => Promise<Child[]>} */
export default async function tracePage(api, id) {
  const it = await api.get(["traces", id]);
  /** @type {Json[]} */
  const spans = it.spans;
  const findings = spans
    .filter((span) => span.name === "guardrail")
    .map(({ attributes: a }) => [a.guardrail, a.stage, a.finding, badge(a.action), a.count]);
  const evidence = it.considered?.map((/** @type {Json} */ hit) => [
    link(hit.document_id, ["documents", hit.namespace, hit.document_id], { version: String(hit.version) }),
    `${hit.start}–${hit.end}`,
    hit.score.toFixed(3),
    badge(hit.outcome),
  ]);
  const keeping = session.isAdmin ? link("keeps texts", ["tenants", api.tenant, "settings"]) : "keeps texts";

  return [
    card(
      `${it.method ?? ""} ${it.route}`,
      ...why(it, keeping),
      summary(it),
      ...(it.warnings ?? []).map((/** @type {string} */ text) => faint(text)),
    ),
    card("Timeline", timeline(it), spans.length > 0 && folded("Details of each step", ...spans.map(details))),
    findings.length > 0 &&
      card("Guardrail findings", table(["Guardrail", "Stage", "Found", "Action", "Count"], findings)),
    evidence && card("Evidence", table(["Document", "Span", "Score", "Outcome"], evidence, "Nothing was found.")),
    ...(it.text
      ? [card("Reply", ...reply(it.text)), card("Request", longText(h("pre", {}, indented(it.text.request))))]
      : [
          faint(
            "What was said is stored only where the tenant ",
            keeping,
            ", and never with a sensitive or scoped document.",
          ),
        ]),
  ];
}

/** Why it has failed, or where that is to be found. @type {(trace: Json, keeping: Child) => Child[]} */
function why({ error, text }, keeping) {
  if (!error) return [];
  const message = error.message || text?.error;
  if (message) return [failure(message)];
  return [
    failure(`It failed with ${error.code}.`),
    warning(
      "The reason may quote the request, so it is stored only where the tenant ",
      keeping,
      ". The caller got it in the reply, as error.message.",
    ),
  ];
}

/** @param {Json} it */
function summary(it) {
  const { usage, prompt, feedback } = it;
  const rating = feedback && badge(feedback.rating === "up" ? "helpful" : "unhelpful");
  return properties({
    Id: h("code", {}, it.id),
    Began: when(it.started_at),
    Took: `${count(it.duration_ms)} ms`,
    Error: it.error && h("code", {}, it.error.code),
    Status: it.status && badge(it.status),
    Withheld: it.withheld > 0 && counted(it.withheld, "claim"),
    Model: it.model,
    Cost:
      usage &&
      `${dollars(usage.usd)} for ${counted(usage.total_tokens, "token")}${usage.estimated ? ", estimated" : ""}`,
    Cache: it.cache,
    Prompt: prompt && link(`${prompt.name}@${prompt.version} ${prompt.arm ?? ""}`, ["prompts", prompt.name]),
    "Eval run": it.eval_run && link(it.eval_run, ["evals", "runs", it.eval_run]),
    "End user": it.user,
    Key: it.key_id,
    Project: it.project,
    Feedback: rating && h("span", {}, rating, " ", feedback.comment),
  });
}

/** @param {Json} it */
function timeline({ spans, started_at, duration_ms }) {
  const [start, length] = [Date.parse(started_at), Math.max(1, duration_ms)];
  const mark = (/** @type {Json} */ span) => {
    const { workflow_step, tool, model, outcome = "ok" } = span.attributes;
    return {
      label: [workflow_step, span.name, tool ?? model].filter(Boolean).join(" · "),
      from: (Date.parse(span.started_at) - start) / length,
      share: span.duration_ms / length,
      text: `${count(span.duration_ms)} ms${outcome === "ok" ? "" : `, ${outcome}`}`,
      tone: outcome === "ok" ? "" : "bad",
    };
  };
  /** @type {Json[]} */
  const timed = spans.filter((/** @type {Json} */ span) => span.name !== "guardrail");
  return bars(
    timed.map(mark).sort((a, b) => a.from - b.from),
    "Nothing was called.",
  );
}

const details = (/** @type {Json} */ span) => h("div", {}, h("h3", {}, span.name), properties(span.attributes));

/** @param {Json} texts */
function reply({ reply, parts = [] }) {
  if (parts.length === 0) return [longText(h("pre", {}, indented(reply) || "It is empty."))];
  return parts.map((/** @type {Json} */ { type, name, text, cut }) =>
    h(
      "div",
      {},
      h("h3", {}, PARTS[type], name && ` of ${name}`, " ", cut && badge("cut")),
      longText(h("pre", {}, text.trim())),
    ),
  );
}

/** A trace keeps only the start of a long body, which is then no JSON. @param {string} body */
function indented(body) {
  try {
    return JSON.stringify(JSON.parse(body), null, 2);
  } catch {
    return body;
  }
}
