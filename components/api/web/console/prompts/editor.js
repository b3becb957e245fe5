// Writing a prompt, or a version of one.

import { unlessMissing } from "../api.js";
import { withDraft } from "../drafts.js";
import { form, hint, input, select, textArea, UNSENT } from "../forms.js";
import { decimal, jsonObject, wholeNumber } from "../parse.js";
import { reload, to } from "../router.js";
import { reach } from "./labels.js";

/** @typedef {import("../../shared/http.js").Json} Json */
/** @typedef {import("../api.js").Api} Api */
/** @typedef {import("../forms.js").Fields} Fields */

/** @param {Api} api */
export function newPromptForm(api) {
  const create = async (/** @type {Fields} */ fields) => {
    const name = fields.name.trim();
    if (await api.get(["prompts", name]).catch(unlessMissing)) {
      throw new Error(`There is a prompt called ${name} already. Open it to write a version.`);
    }
    await api.put(["prompts", name, "versions", 1], versionOf(fields));
    return to(["prompts", name]);
  };
  return withDraft("prompt", form("Save", create, input("Name", "name", { required: true }), ...versionFields({})));
}

/** @type {(api: Api, prompt: import("./prompt.js").Prompt, isInherited: boolean) => HTMLElement} */
export function newVersionForm(api, prompt, isInherited) {
  const { name, owner, versions } = prompt;
  /** @type {(fields: Fields, changed: Fields) => Promise<unknown>} */
  const save = async (fields, changed) => {
    if (isInherited && fields.whose !== "operator") {
      const question = `The tenant will have its own ${name}, with this version alone. Calls that name a label or another version of it then fail. Go on?`;
      return confirm(question) ? api.post(["prompts", name, "versions"], versionOf(fields)).then(reload) : UNSENT;
    }
    if (Object.keys(changed).every((it) => it === "whose")) throw new Error("It says the same as the latest version.");
    if (prompt.isShared && !confirm(`Calls that name no label will get this version.${reach(prompt)} Go on?`))
      return UNSENT;
    // By its number, so that a version from elsewhere is not passed over unseen.
    return owner?.put(["prompts", name, "versions", versions[0].version + 1], versionOf(fields)).then(reload);
  };
  const whose = select("For", "whose", [
    ["tenant", "this tenant alone"],
    ["operator", "every tenant"],
  ]);
  return withDraft("version", form("Save", save, isInherited && owner && whose, ...versionFields(versions[0])));
}

/** @param {Json} latest */
function versionFields(latest) {
  const field = (/** @type {string} */ label, /** @type {string} */ name) =>
    input(label, name, { value: String(latest[name] ?? "") });
  const hasVariables = Object.keys(latest.variables ?? {}).length > 0;
  return [
    field("Description", "description"),
    textArea("Template", "template", { value: latest.template ?? "", required: true, rows: 8 }),
    select("Role", "role", ["system", "user"], latest.role),
    field("Model", "model"),
    field("Temperature", "temperature"),
    field("Most tokens", "max_tokens"),
    textArea("Variables, as JSON", "variables", {
      value: hasVariables ? JSON.stringify(latest.variables) : "",
      placeholder: '{"shop": {"type": "string", "default": "Kettle & Bean"}}',
      rows: 2,
    }),
    hint("In the template, {{shop}} stands for the variable shop."),
  ];
}

/** @param {Fields} fields */
const versionOf = ({ template, description, role, model, temperature, max_tokens, variables }) => ({
  template,
  role,
  description: description.trim() || null,
  model: model.trim() || null,
  temperature: temperature.trim() ? decimal("Temperature", temperature) : null,
  max_tokens: max_tokens.trim() ? wholeNumber("Most tokens", max_tokens, 1) : null,
  variables: jsonObject("Variables", variables),
});
