// Running suites, and reading their runs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { admin, field, inConsole, newTenant, open, press, rowWith, see } from "./support.js";

const SUITE = `name: tone
target: { kind: chat }
judge_model: judge
cases:
  - { id: polite, input: "Where is my refund?", expect: { judge: It is polite } }
`;

test("a suite is run from its file, with its grading in its cost, and a comparison stays out of its trend", async () => {
  await inConsole((await newTenant()).key, "evals", async (page) => {
    const buffer = Buffer.from(`\ufeff${SUITE.replaceAll("\n", "\r\n")}`);
    await field(page, "Or a file").setInputFiles({ name: "tone.yaml", mimeType: "text/yaml", buffer });
    await press(page, "Run");
    await see(page, "$0.0401, of which grading $0.04");
    await see(rowWith(page, "polite"), "Where is my refund?");
    await open(page, "trace");
    await see(page, "Eval run");

    await open(page, "Evals");
    await open(page, "tone");
    await field(page, "Model").fill("unpriced");
    await page.getByLabel("Only compare").first().check();
    await press(page, "Run");
    await see(page, "unpriced + grading $0.04");
    await open(page, "tone");
    await see(page, "comparison");
    assert.equal(await page.locator(".series .column").count(), 1);
  });
});

test("a stopped run says why and goes on, and many runs of one suite hide no other", async () => {
  const { id, key, whorl } = await newTenant({ limits: { daily_tokens: 0 } });
  const stopped = await whorl.evals.begin({ suite: SUITE });
  await assert.rejects(whorl.evals.advance(stopped.id), { status: 429 });
  for (let count = 0; count < 202; count++) await whorl.evals.begin({ suite: SUITE.replace("tone", "busy") });
  await inConsole(key, "evals", async (page) => {
    await see(rowWith(page, "busy"), /^202$/);
    await rowWith(page, "tone").getByRole("link").last().click();
    await see(page, /It has stopped: .*tokens/);
    await admin.tenants.patch(id, { limits: { daily_tokens: null } });
    await press(page, "Go on");
    await see(page, "100.0%");
  });
});
