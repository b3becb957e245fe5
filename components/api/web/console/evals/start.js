// Beginning a run.

import { withDraft } from "../drafts.js";
import { checkbox, failure, form, hint, input, textArea } from "../forms.js";
import { fileText, wholeNumber } from "../parse.js";
import { to } from "../router.js";

/** @typedef {import("../../shared/http.js").Json} Json */
/** @typedef {import("../api.js").Api} Api */

/** The runs that were begun here and not yet opened. An address alone never spends anything. @type {Set<string>} */
export const justBegun = new Set();

const EXAMPLE = `name: support
target: { kind: generate, namespace: help }
cases:
  - { id: refund, input: "How long do refunds take?", expect: { contains: "10 business days" } }`;

/** @type {(api: Api, order: Json, fields: Record<string, string>) => Promise<unknown>} */
async function begin(api, order, { model, prompt, repeat, comparison }) {
  const { id } = await api.post(["evals"], {
    ...order,
    model: model.trim() || null,
    prompt: prompt.trim() || null,
    repeat: wholeNumber("Rounds", repeat, 1),
    promotes: !comparison,
  });
  justBegun.add(id);
  return to(["evals", "runs", id], { tenant: api.tenant });
}

/** @type {(order: Json, prompt?: string) => HTMLElement[]} */
function options({ suite, repeat = 1 }, prompt = "") {
  const own = suite?.target.prompt;
  const ownPrompt = typeof own === "string" ? own : own?.name;
  return [
    input("Model", "model", { placeholder: suite?.target.model ?? "the suite's" }),
    input("Prompt, such as reply@2", "prompt", { value: prompt, placeholder: ownPrompt ?? "the suite's" }),
    input("Rounds", "repeat", { value: String(repeat), inputMode: "numeric" }),
    checkbox("Only compare: it counts for no label", "comparison"),
  ];
}

/** With the cases and the baseline of an earlier run. @type {(api: Api, order: Json, prompt?: string) => HTMLElement} */
export const rerunForm = (api, order, prompt) =>
  form("Run", (fields) => begin(api, order, fields), ...options(order, prompt));

/** @type {(api: Api, prompt?: string) => HTMLElement} */
export function newSuiteForm(api, prompt) {
  const text = textArea("Suite, in YAML or JSON", "suite", { required: true, rows: 7, placeholder: EXAMPLE });
  const picker = input("Or a file", "", { type: "file" }, "full");
  const about = hint("Its cases stand in it. For cases in other files, or a baseline, use whorl eval run.");
  picker.onchange = async () => {
    const [file] = picker.querySelector("input")?.files ?? [];
    picker.querySelector(".error")?.remove();
    try {
      if (file) Object.assign(text.querySelector("textarea") ?? {}, { value: await fileText(file) });
    } catch (error) {
      picker.append(failure(error));
    }
  };
  const send = (/** @type {Record<string, string>} */ fields) => begin(api, { suite: fields.suite }, fields);
  return withDraft("suite", form("Run", send, text, picker, about, ...options({}, prompt)));
}
