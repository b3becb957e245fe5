// The questions and answers in the widget's panel.

import { readAnswer } from "../shared/answer.js";
import { fill, h } from "../shared/dom.js";
import { Refusal } from "../shared/http.js";
import { markdown } from "../shared/markdown.js";
import { reply } from "./reply.js";
import { load, save } from "./saved.js";

/** @typedef {import("../shared/http.js").Json} Json */
/** @typedef {import("./saved.js").Turn} Turn */

/** As many as a kept conversation would give an answer. */
const MOST_TURNS = 20;

export class Conversation {
  log = h("div", { className: "log", role: "log", tabIndex: 0 });
  /** @type {Turn[]} */
  #turns = [];
  /** The end user whose turns those are. @type {string | undefined} */
  #user;
  /** Present while an answer is under way. @type {AbortController | undefined} */
  #asking;
  /** @type {Promise<void> | undefined} */
  #restoring;
  #visitor;
  #texts;
  #namespace;

  /**
   * @param {import("./visitor.js").Visitor} visitor
   * @param {import("./texts.js").Texts} texts
   * @param {string} [namespace] by default all that the token has
   */
  constructor(visitor, texts, namespace) {
    this.#visitor = visitor;
    this.#texts = texts;
    this.#namespace = namespace;
    this.log.append(h("p", { className: "greeting" }, texts.greeting));
  }

  get isBusy() {
    return this.#asking !== undefined;
  }

  /** Shows what the visitor has asked on earlier pages. A failure is told when they ask. */
  restore() {
    this.#restoring ??= this.#visitor.grant().then(
      ({ user }) => {
        this.#user = user;
        this.#turns = load(user);
        const shown = this.#turns.flatMap((turn) => [question(turn.query), this.#show(turn, answerBox())]);
        this.log.firstElementChild?.after(...shown);
        this.log.scrollTop = this.log.scrollHeight;
      },
      () => {},
    );
    return this.#restoring;
  }

  restart() {
    this.#asking?.abort();
    this.#asking = undefined;
    this.#turns = [];
    this.#save();
    fill(this.log, this.log.firstElementChild);
  }

  /** @param {string} query */
  async ask(query) {
    const [asked, box, asking] = [question(query), answerBox(), new AbortController()];
    this.#asking = asking;
    this.log.append(asked, fill(box, h("p", { className: "waiting" }, this.#texts.waiting)));
    // A screen reader then reads the answer once, when it is whole.
    box.ariaBusy = "true";
    const reveal = () => this.log.scrollTo({ top: asked.offsetTop - 12 });
    reveal();

    try {
      const answer = await this.#fetchAnswer(query, asking.signal, (text) => fill(box, markdown(text)));
      const turn = { query, answer };
      this.#turns.push(turn);
      this.#save();
      this.#show(turn, box);
    } catch (error) {
      if (asking.signal.aborted) return;
      console.error("Whorl:", error);
      const again = () => {
        if (this.isBusy) return;
        asked.remove();
        box.remove();
        this.log.focus();
        this.ask(query);
      };
      // What has come of an answer that broke off is not checked, so it goes.
      fill(box, ...this.#failure(error, again));
    }
    box.ariaBusy = "false";
    this.#asking = undefined;
    reveal();
  }

  /** @type {(query: string, signal: AbortSignal, onText: (text: string) => void) => Promise<Turn["answer"]>} */
  async #fetchAnswer(query, signal, onText) {
    await this.restore();
    const body = (/** @type {Json} */ { user, namespaces }) => {
      if (user !== this.#user) this.#handTo(user);
      const history = this.#turns.slice(-MOST_TURNS).flatMap(({ query, answer }) => [
        { role: "user", content: query },
        { role: "assistant", content: answer.answer },
      ]);
      return { query, namespaces: this.#namespace ? [this.#namespace] : namespaces, history, stream: true };
    };
    return readAnswer(await this.#visitor.post("generate", body, signal), onText);
  }

  /** Someone else has signed in. Only the greeting and their own question stay. @param {string | undefined} user */
  #handTo(user) {
    this.#user = user;
    this.#turns = [];
    this.#save();
    for (const earlier of [...this.log.children].slice(1, -2)) earlier.remove();
  }

  /** @type {(turn: Turn, box: HTMLElement) => HTMLElement} */
  #show(turn, box) {
    /** @type {import("./reply.js").Rate} */
    const rate = async (rating, comment) => {
      await this.#visitor.post("feedback", () => ({ trace_id: turn.answer.trace_id, rating, comment }));
      turn.rating = rating;
      this.#save();
    };
    return fill(box, ...reply(turn, this.#texts, rate));
  }

  /** Whorl's own words are for the site's developer. @type {(error: unknown, again: () => void) => HTMLElement[]} */
  #failure(error, again) {
    const { blocked, limited, failed, retry } = this.#texts;
    const notice = (/** @type {string} */ text) => h("p", { className: "notice", role: "alert" }, text);
    if (error instanceof Refusal && error.code === "GUARDRAIL_BLOCKED") return [notice(blocked)];
    const isLimited = error instanceof Refusal && error.status === 429;
    return [notice(isLimited ? limited : failed), h("button", { type: "button", onclick: again }, retry)];
  }

  #save() {
    save(this.#user, this.#turns);
  }
}

const question = (/** @type {string} */ query) => h("p", { className: "question", dir: "auto" }, query);
const answerBox = () => h("div", { className: "answer" });
