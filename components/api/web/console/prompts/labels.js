// Moving a prompt's labels, and the suites that they require.

import { confirmed, form, input, select, UNSENT } from "../forms.js";
import { link, reload } from "../router.js";
import { badge, card, folded, row, table } from "../ui.js";

/** @typedef {import("../../shared/http.js").Json} Json */
/** @typedef {import("./prompt.js").Prompt} Prompt */

/** What a question adds for a prompt of the operator's. @param {Prompt} prompt */
export const reach = ({ isShared }) => (isShared ? " This holds for every tenant that inherits the prompt." : "");

/** @param {Prompt} prompt */
export function labelsCard(prompt) {
  const { name, labels, owner } = prompt;
  const cells = (/** @type {[string, Json]} */ [label, { version, requires, drift }]) => {
    const route = ["prompts", name, "labels", label];
    const rollBack = () => owner?.post([...route, "rollback"], { from: version }).then(reload);
    const remove = () => owner?.delete(route).then(reload);
    const trial = { prompt: `${name}@${prompt.versions[0].version}` };
    return [
      label,
      version,
      requires && link(requires.suite, ["evals", "suites", requires.suite], trial),
      drift.length > 0 && badge("drift", drift.join(", ")),
      owner &&
        row(
          version && confirmed("Roll back", `Roll ${label} back from version ${version}?${reach(prompt)}`, rollBack),
          confirmed("Delete", `Delete ${label}? Calls that name it then fail.${reach(prompt)}`, remove),
        ),
    ];
  };
  const list = table(
    ["Label", "Version", "Requires", "Drift", "Action"],
    Object.entries(labels).map(cells),
    "It has no labels yet.",
  );
  return card(
    `Labels of ${name}`,
    list,
    owner && moveForm(prompt),
    owner && folded("Require a suite", requireForm(prompt)),
  );
}

/** Asks first if the label is new, or is not one tenant's alone. @type {(prompt: Prompt, label: string, change: Json) => unknown} */
function setLabel(prompt, label, change) {
  const known = Object.keys(prompt.labels);
  const others = known.length > 0 ? ` It has: ${known.join(", ")}.` : "";
  const question = known.includes(label)
    ? prompt.isShared && `Change ${label}?`
    : `${prompt.name} has no label “${label}”.${others} Make a new one?`;
  if (question && !confirm(question + reach(prompt))) return UNSENT;
  return prompt.owner?.put(["prompts", prompt.name, "labels", label], change).then(reload);
}

/** @param {Prompt} prompt */
const labelField = ({ labels }) =>
  input("Label", "label", { required: true, placeholder: Object.keys(labels)[0] ?? "production" });

/** @param {Prompt} prompt */
const moveForm = (prompt) =>
  form(
    "Move",
    ({ label, version, reason }) =>
      setLabel(prompt, label.trim(), { version: Number(version), override: reason.trim() || null }),
    labelField(prompt),
    select(
      "Version",
      "version",
      prompt.versions.map((it) => String(it.version)),
    ),
    input("Reason, to override its suite", "reason", {}, "wide"),
  );

/** @param {Prompt} prompt */
function requireForm(prompt) {
  const send = (/** @type {Record<string, string>} */ { label, suite, model }) => {
    const requires = suite.trim() ? { suite: suite.trim(), model: model.trim() || null } : null;
    if (!requires && !confirm(`Let ${label} move without a passing run?`)) return UNSENT;
    return setLabel(prompt, label.trim(), { requires });
  };
  return form(
    "Require",
    send,
    labelField(prompt),
    input("Suite", "suite", { placeholder: "none" }),
    input("On this model", "model", { placeholder: "the prompt's" }),
  );
}
