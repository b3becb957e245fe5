// Runs in the page. Its token has the policy `strip`, so a sentence that the documents do not support never comes.

import { Whorl } from "../../clients/typescript/whorl.js";

const form = document.querySelector("form") as HTMLFormElement;
const output = form.querySelector("output") as HTMLOutputElement;

form.onsubmit = async (submit) => {
  submit.preventDefault();
  output.textContent = "";
  output.ariaBusy = "true";
  try {
    const { url, token } = await (await fetch("/help-token", { method: "POST" })).json();
    const query = String(new FormData(form).get("question"));
    for await (const step of new Whorl(url, token).stream({ namespace: "help", query })) {
      if (step.event === "chunk") output.append(step.text.replace(/ ?\[S\d+\]/g, ""));
    }
  } catch {
    output.textContent = "Help is not available just now.";
  }
  output.ariaBusy = "false";
};
