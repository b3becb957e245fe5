// A conversation with a tenant's documents.

import { conversationId, readAnswer } from "../../shared/answer.js";
import { fill, h } from "../../shared/dom.js";
import { markdown } from "../../shared/markdown.js";
import { unlessForbidden } from "../api.js";
import { button, form, input, select } from "../forms.js";
import { wholeNumber } from "../parse.js";
import { link, noteQuery, reload } from "../router.js";
import { card, faint, folded, row, warning } from "../ui.js";
import { answerView, failureView } from "./answer.js";

/** @typedef {import("../../shared/http.js").Json} Json */

/**
 * @typedef {object} Conversation
 * @property {string | undefined} id under which Whorl keeps its turns, apart for each end user
 * @property {HTMLElement} log
 * @property {HTMLElement} source
 * @property {Record<string, string>} fields as they were last typed
 * @property {boolean} isBusy
 */

/** Each tenant's, so that it is as it was after a look at a trace. @type {Map<string, Conversation>} */
const conversations = new Map();

/** @param {string} tenant */
function conversationOf(tenant) {
  const conversation = conversations.get(tenant) ?? {
    id: conversationId("console"),
    log: h("div", { role: "log" }),
    source: h("div", {}, faint("Choose a claim to see what it rests on.")),
    fields: {},
    isBusy: false,
  };
  conversations.set(tenant, conversation);
  return conversation;
}

/** @type {import("../router.js").View} */
export default async function playground({ api, query }) {
  // A key may be allowed to ask, and to list neither.
  const [namespaces, models] = await Promise.all([
    api.all(["memory"]).catch(unlessForbidden),
    api.get(["models"]).catch(unlessForbidden),
  ]);
  if (namespaces?.length === 0) return [card("There are no documents yet", link("Upload some", ["documents"]))];

  const conversation = conversationOf(api.tenant);
  const { fields, log, source } = conversation;
  if (query.ask) {
    Object.assign(fields, { query: query.ask, namespace: query.namespace });
    noteQuery({ ask: "", namespace: "" });
  }

  /** @type {string[]} */
  const writers = (models?.data ?? [])
    .filter((/** @type {Json} */ it) => it.max_tokens > 0)
    .map((/** @type {Json} */ it) => it.id);
  const question = h("input", { name: "query", ariaLabel: "Question", required: true, value: fields.query ?? "" });
  Object.assign(question, { autocomplete: "off", placeholder: "Ask the documents something" });
  const options = folded(
    "Options",
    row(
      select("Model", "model", [["", "default"], ...writers, "extractive"], fields.model),
      select("Policy", "policy", [["", "default"], "annotate", "strip", "refuse"], fields.policy),
      input("End user", "user", { value: fields.user ?? "" }),
      input("Most tokens", "max_tokens", { value: fields.max_tokens ?? "", inputMode: "numeric" }),
    ),
  );
  options.open = Boolean(fields.model || fields.policy || fields.user || fields.max_tokens);

  const send = (/** @type {Record<string, string>} */ given) => {
    const body = requestOf(given);
    if (conversation.isBusy) throw new Error("The last answer is still coming.");
    question.value = fields.query = "";
    return ask(api, conversation, body);
  };
  const asking = form(
    "Ask",
    send,
    h("label", { className: "wide" }, "Question", question),
    namespaces
      ? select(
          "Namespace",
          "namespace",
          namespaces.map((it) => it.id),
          fields.namespace,
        )
      : input("Namespace", "namespace", { required: true, value: fields.namespace ?? "" }),
  );
  asking.append(options);
  asking.addEventListener("input", ({ target }) => {
    const { name, value } = /** @type {HTMLInputElement} */ (target);
    fields[name] = value;
  });

  const restart = button("New conversation", () => {
    conversations.delete(api.tenant);
    conversationOf(api.tenant).fields = fields;
    reload();
  });
  const talk = card("", log, asking, row(restart));
  return [h("div", { className: "playground" }, talk, card("Source", source))];
}

/** Only what is set, so that the tenant's own settings hold for the rest. @param {Record<string, string>} fields */
function requestOf({ max_tokens, ...rest }) {
  const given = Object.entries(rest).filter(([, text]) => text.trim());
  return {
    ...Object.fromEntries(given),
    max_tokens: max_tokens ? wholeNumber("Most tokens", max_tokens, 1) : undefined,
  };
}

/** @type {(api: import("../api.js").Api, conversation: Conversation, body: Json) => Promise<void>} */
async function ask(api, conversation, body) {
  const { log, source } = conversation;
  const box = h("div", { className: "answer", ariaBusy: "true" }, faint("Looking…"));
  log.append(h("p", { className: "question text", dir: "auto" }, body.query), box);
  conversation.isBusy = true;

  let draft = "";
  try {
    const answer = await readAnswer(await open(api, conversation, body), (text) => {
      draft = text;
      fill(box, markdown(text));
    });
    const isAlone =
      !conversation.id && warning("Without the variable data_key, no question is read against earlier ones.");
    fill(box, isAlone, ...answerView(api, answer, source));
  } catch (error) {
    fill(box, ...failureView(error, draft));
  }
  box.ariaBusy = "false";
  conversation.isBusy = false;
  log.nextElementSibling?.scrollIntoView({ block: "nearest" });
}

/**
 * Earlier answers stay in Whorl. Sent as `history`, one from a restricted document would be a part of a later trace.
 * @type {(api: import("../api.js").Api, conversation: Conversation, body: Json) => Promise<Response>}
 */
async function open(api, conversation, body) {
  try {
    return await api.open("POST", ["generate"], { ...body, conversation: conversation.id, stream: true });
  } catch (error) {
    if (Object(error).code !== "MISCONFIGURED" || !conversation.id) throw error;
    const response = await api.open("POST", ["generate"], { ...body, stream: true });
    conversation.id = undefined;
    return response;
  }
}
