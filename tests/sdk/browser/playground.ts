// A conversation in the playground, and the gaps that come of it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ANSWER, admin, card, field, inConsole, newTenant, open, press, QUESTION, see, unfold } from "./support.js";

test("by keyboard alone, each claim gets its verdict and its span, and all is still there after a trace", async () => {
  const { key, whorl } = await newTenant();
  await inConsole(key, "", async (page) => {
    await field(page, "Question").waitFor();
    await page.keyboard.press("Tab");
    await page.keyboard.type(`${QUESTION} make things up\n`);
    await see(page, "the documents do not support");
    const verdicts = await page.locator(".claim .badge").allTextContents();
    assert.deepEqual(verdicts, ["supported", "contradicted", "unsupported"]);

    const first = page.locator(".claim:focus", { hasText: ANSWER });
    for (let presses = 0; presses < 9 && (await first.count()) === 0; presses++) await page.keyboard.press("Shift+Tab");
    await page.keyboard.press("Enter");
    assert.equal(await page.locator("mark").textContent(), ANSWER);

    await field(page, "Question").fill("And for gift cards?");
    await open(page, "trace");
    await see(page, "Timeline");
    await page.goBack();
    assert.equal(await page.locator("mark").textContent(), ANSWER);
    await press(page, "Ask");
    await page.locator(".answer[aria-busy=false]").nth(1).waitFor();
    const { turns } = await whorl.conversations.get((await whorl.conversations.list()).data[0].id);
    assert.deepEqual(
      turns.map((it) => it.query),
      [`${QUESTION} make things up`, "And for gift cards?"],
    );
  });
});

test("an answer that is cut, withheld in part or broken off says so", async () => {
  await inConsole((await newTenant()).key, "", async (page) => {
    const ask = async (how: string, policy: string, told: string) => {
      await field(page, "Policy").selectOption(policy);
      await field(page, "Question").fill(`${QUESTION} ${how}`);
      await press(page, "Ask");
      await see(page.locator(".answer").last(), told);
      return page.locator(".answer").last().locator(".badge").last().textContent();
    };
    await unfold(page, "Options");
    assert.equal(await ask("run out", "annotate", "It was cut off"), "incomplete");
    assert.equal(await ask("make things up", "strip", "has withheld 2 claims"), "incomplete");
    assert.equal(await ask("break off", "annotate", "It failed midway"), "failed");
  });
});

test("a rating reaches the gaps, and a gap is closed by a document that is written for it", async () => {
  const { key, whorl } = await newTenant({ traces: { text: true } });
  await whorl.generate({ namespace: "help", query: "Is there parking?" });
  await inConsole(key, "", async (page) => {
    await field(page, "Question").fill(QUESTION);
    await press(page, "Ask");
    await press(page, "Not helpful");
    await field(page, "What was wrong?").fill("It took 40 days.");
    await press(page, "Send");
    await see(page.locator(".answer p"), "It took 40 days.");
    await open(page, "It now counts in the gaps");
    await see(card(page, QUESTION), "It took 40 days.");

    await open(card(page, "Is there parking?"), "Write an answer");
    await field(page, "Id").fill("parking");
    await field(page, "Text, in Markdown").fill("There is parking for guests.");
    await press(page, "Store");
    await see(page, "version 1");
    await open(page, "Gaps");
    await see(card(page, "Is there parking?"), "help/parking");
  });
});

test("a key that may only ask names its namespace itself", async () => {
  const { key } = await admin.keys.create((await newTenant()).id, { allow: ["generate"] });
  await inConsole(key, "", async (page) => {
    await field(page, "Namespace").fill("help");
    await field(page, "Question").fill(QUESTION);
    await press(page, "Ask");
    await see(page.locator(".claim"), ANSWER);
  });
});
