// The questions and answers in the widget's panel.

import { readAnswer } from "../shared/answer.js";
import { fill, h } from "../shared/dom.js";
import { Refusal } from "../shared/http.js";
import { markdown } from "../shared/markdown.js";
import { reply } from "./reply.js";
import { begin, load, save } from "./saved.js";

/** @typedef {import("../shared/http.js").Json} Json */
/** @typedef {import("./saved.js").Turn} Turn */

export class Conversation {
  log = h("div", { className: "log", role: "log", tabIndex: 0 });
  #saved = begin(undefined);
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
        this.#saved = load(user);
        const { turns, unanswered } = this.#saved;
        const shown = turns.flatMap((turn) => [question(turn.query), this.#show(turn, answerBox())]);
        // A new question takes the place of the one that the last page left open.
        if (unanswered && !this.isBusy) {
          const [asked, box] = [question(unanswered), answerBox()];
          shown.push(asked, this.#offerAgain(unanswered, asked, box, this.#texts.failed));
        }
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
    this.#saved = begin(this.#saved.user);
    save(this.#saved);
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
      this.#saved.turns.push(turn);
      this.#noteUnanswered(undefined);
      this.#show(turn, box);
    } catch (error) {
      if (asking.signal.aborted) return;
      // Whorl's own words are for the site's developer.
      console.error("Whorl:", error);
      // What has come of an answer that broke off is not checked, so it goes.
      const { blocked, limited, failed } = this.#texts;
      if (error instanceof Refusal && error.code === "GUARDRAIL_BLOCKED") {
        this.#noteUnanswered(undefined);
        fill(box, notice(blocked));
      } else {
        this.#offerAgain(query, asked, box, error instanceof Refusal && error.status === 429 ? limited : failed);
      }
    }
    box.ariaBusy = "false";
    this.#asking = undefined;
    reveal();
  }

  /** @type {(query: string, signal: AbortSignal, onText: (text: string) => void) => Promise<Turn["answer"]>} */
  async #fetchAnswer(query, signal, onText) {
    await this.restore();
    const body = (/** @type {Json} */ { user, namespaces }) => {
      if (user !== this.#saved.user) this.#handTo(user);
      this.#noteUnanswered(query);
      // Earlier answers stay in Whorl, where each goes with its documents. Sent as `history`, they would outlive those.
      const conversation = this.#saved.id;
      return { query, namespaces: this.#namespace ? [this.#namespace] : namespaces, conversation, stream: true };
    };
    return readAnswer(await this.#visitor.post("generate", body, signal), onText);
  }

  /** Someone else has signed in. Only the greeting and their own question stay. @param {string | undefined} user */
  #handTo(user) {
    this.#saved = begin(user);
    for (const earlier of [...this.log.children].slice(1, -2)) earlier.remove();
  }

  /** @type {(turn: Turn, box: HTMLElement) => HTMLElement} */
  #show(turn, box) {
    /** @type {import("./reply.js").Rate} */
    const rate = async (rating, comment) => {
      await this.#visitor.post("feedback", () => ({ trace_id: turn.answer.trace_id, rating, comment }));
      turn.rating = rating;
      save(this.#saved);
    };
    return fill(box, ...reply(turn, this.#texts, rate));
  }

  /** @type {(query: string, asked: HTMLElement, box: HTMLElement, reason: string) => HTMLElement} */
  #offerAgain(query, asked, box, reason) {
    const again = () => {
      if (this.isBusy) return;
      asked.remove();
      box.remove();
      this.log.focus();
      this.ask(query);
    };
    return fill(box, notice(reason), h("button", { type: "button", onclick: again }, this.#texts.retry));
  }

  /** @param {string | undefined} query */
  #noteUnanswered(query) {
    this.#saved.unanswered = query;
    save(this.#saved);
  }
}

const question = (/** @type {string} */ query) => h("p", { className: "question", dir: "auto" }, query);
const answerBox = () => h("div", { className: "answer" });
const notice = (/** @type {string} */ text) => h("p", { className: "notice", role: "alert" }, text);
