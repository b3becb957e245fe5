// All that the widget says. A `data-` attribute of the same name replaces each.

export const TEXTS = {
  title: "Help",
  greeting: "Ask a question, and get an answer from our documents.",
  question: "Your question",
  ask: "Ask",
  close: "Close",
  restart: "Start again",
  waiting: "Looking…",
  sources: "Sources",
  page: "page",
  helpful: "Helpful",
  unhelpful: "Not helpful",
  comment: "What was wrong?",
  send: "Send",
  thanks: "Thank you.",
  unsent: "That could not be sent.",
  cut: "This answer was cut short.",
  filtered: "This answer was stopped before its end.",
  withheld: "Part of this answer was left out, because the sources do not back it.",
  unchecked: "Part of this answer could not be checked.",
  unsupported: "The sources do not back this:",
  limited: "There have been too many questions. Please try again later.",
  blocked: "That cannot be answered here.",
  failed: "No answer could be given just now.",
  retry: "Try again",
};

/** @typedef {typeof TEXTS} Texts */
