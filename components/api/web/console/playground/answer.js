// One answer in the playground: its verdicts, its sources and its rating.

import { citedPassages, place, shortcomings } from "../../shared/answer.js";
import { fill, h, outsideLink } from "../../shared/dom.js";
import { Refusal } from "../../shared/http.js";
import { markdown } from "../../shared/markdown.js";
import { counted, dollars } from "../format.js";
import { button, failure, form, input } from "../forms.js";
import { link } from "../router.js";
import { badge, facts, faint, longText, row, warning } from "../ui.js";

/** @typedef {import("../../shared/http.js").Json} Json */
/** @typedef {import("../../shared/dom.js").Child} Child */
/** @typedef {import("../api.js").Api} Api */

/** How much of a document is shown on each side of a span, in code points. */
const CONTEXT = 1500;

/** @type {(api: Api, answer: Json, source: HTMLElement) => Child[]} */
export function answerView(api, answer, source) {
  const notices = {
    cut: "It was cut off at its limit of tokens, and is not whole.",
    filtered: "The provider's filter stopped it, and it is not whole.",
    withheld: `The policy has withheld ${counted(answer.withheld, "claim")}, so a step may be missing.`,
    unchecked: "The checker failed on some of its claims.",
    unsupported: "It says something that the documents do not support.",
  };
  const lacks = shortcomings(answer);
  const isWhole = !lacks.some((name) => ["cut", "filtered", "withheld"].includes(name));
  const inTenant = { tenant: api.tenant };

  const listed = citedPassages(answer).map((it) => {
    const stored = link(place(it), ["documents", it.namespace, it.document_id], inTenant);
    return facts(it.marker, stored, it.url && outsideLink("original", it.url));
  });
  const { model, usage, cache, trace_id, status } = answer;
  return [
    markdown(answer.cited_answer || answer.answer, (marker) => h("sup", { className: "faint" }, marker)),
    ...lacks.map((name) => warning(notices[name])),
    ...answer.claims.map((/** @type {Json} */ claim) => claimButton(api, claim, answer.evidence, source)),
    ...listed,
    ...answer.warnings.map((/** @type {string} */ text) => faint(text)),
    facts(
      h("span", {}, badge(status), " ", !isWhole && badge("incomplete")),
      model,
      counted(usage.total_tokens, "token"),
      dollars(usage.usd),
      cache && `${cache} cache`,
      link("trace", ["traces", trace_id], inTenant),
      status === "not_found" && link("gaps", ["gaps"], inTenant),
    ),
    rater(api, trace_id),
  ];
}

/** @type {(error: unknown, draft: string) => Child[]} */
export const failureView = (error, draft) => [
  draft && h("div", { className: "faint" }, markdown(draft)),
  draft && warning("It failed midway. The text above is not whole, and nothing of it is checked."),
  failure(error),
  facts(badge("failed"), error instanceof Refusal && error.traceId && link("trace", ["traces", error.traceId])),
];

/** @type {(api: Api, claim: Json, evidence: Json[], source: HTMLElement) => HTMLElement} */
function claimButton(api, claim, evidence, source) {
  const control = h(
    "button",
    { type: "button", className: "claim", ariaPressed: "false" },
    badge(claim.verdict),
    claim.text,
  );
  control.onclick = async () => {
    for (const other of document.querySelectorAll(".claim")) other.ariaPressed = String(other === control);
    /** @type {Json[]} */
    const spans = claim.spans;
    const shown = await Promise.all(spans.map((span) => inDocument(api, span, evidence).catch(failure)));
    if (control.ariaPressed !== "true") return;

    fill(source, ...shown, spans.length === 0 && faint("No passage says this."));
    for (const mark of source.querySelectorAll("mark")) mark.parentElement?.scrollTo({ top: mark.offsetTop - 80 });
    source.scrollIntoView({ block: "nearest" });
  };
  return control;
}

/** @type {(api: Api, span: Json, evidence: Json[]) => Promise<HTMLElement>} */
async function inDocument(api, { marker, start, end }, evidence) {
  const passage = evidence.find((it) => it.marker === marker) ?? {};
  const { namespace, document_id, version } = passage;
  const stored = await api.get(["memory", namespace, "documents", document_id], { version });

  // Offsets count code points.
  const points = [...stored.text];
  const part = (/** @type {number} */ from, /** @type {number} */ to) => points.slice(Math.max(0, from), to).join("");
  const text = longText(
    start > CONTEXT && "…",
    part(start - CONTEXT, start),
    h("mark", {}, part(start, end)),
    part(end, end + CONTEXT),
    end + CONTEXT < points.length && "…",
  );
  return h("div", {}, facts(marker, place(passage), `version ${version}`), text);
}

/** @type {(api: Api, trace_id: string) => HTMLElement} */
function rater(api, trace_id) {
  const element = h("div");
  /** @type {(rating: string, comment?: string) => Promise<void>} */
  const rate = async (rating, comment) => {
    await api.post(["feedback"], { trace_id, rating, comment });
    const isDown = rating === "down";
    const why = form(
      "Send",
      (fields) => rate(rating, fields.comment),
      input("What was wrong?", "comment", { required: true }, "wide"),
    );
    const gap = isDown && link("It now counts in the gaps", ["gaps"], { tenant: api.tenant });
    fill(told, facts(badge(isDown ? "unhelpful" : "helpful"), comment, gap), isDown && !comment && why);
  };
  const told = h("div");
  return fill(
    element,
    row(
      button("Helpful", () => rate("up")),
      button("Not helpful", () => rate("down")),
    ),
    told,
  );
}
