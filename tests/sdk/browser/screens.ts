// Every screen, wide and on a phone: it shows its data as text, and fits.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  admin,
  adminToken,
  field,
  inConsole,
  MARKUP,
  newTenant,
  PHONE,
  press,
  QUESTION,
  see,
  shoot,
  url,
} from "./support.js";

async function furnished() {
  const settings = { limits: { daily_usd: 5, monthly_answers: 4 }, traces: { text: true }, metadata: { note: MARKUP } };
  const { id, whorl } = await newTenant({
    ...settings,
    guardrails: [{ kind: "pii" }, { kind: "blocklist", terms: ["bluefinch"] }],
  });
  await admin.keys.create(id, { name: MARKUP, project: "web", allow: ["generate"] });
  await whorl.store("help", [{ id: MARKUP, title: MARKUP, text: MARKUP, url: "javascript:alert(1)", user: "ann" }]);
  await whorl.generate({ namespace: "help", query: `Parking? ${MARKUP}` });
  const agent = { instructions: "Help.", tools: ["memory_search"], namespace: "help" };
  const { trace_id } = await whorl.runAgent({ ...agent, input: `ann@example.com ${MARKUP}` });

  for (const template of ["Answer in English.\nBe warm.", `Answer in English.\nBe brisk. ${MARKUP}`]) {
    await whorl.prompts.addVersion("reply", { template });
  }
  await whorl.prompts.setLabel("reply", "production", { version: 1 });
  let run = "";
  for (const wanted of ["refund", MARKUP]) {
    const cases = Object.entries({ time: "10 business days", tone: wanted }).map(([name, contains]) => ({
      id: name,
      input: QUESTION,
      expect: { contains },
    }));
    run = (await whorl.evals.begin({ suite: { name: "support", target: { kind: "chat" }, cases } })).id;
    while (!(await whorl.evals.advance(run)).gate);
  }

  const screens = {
    gaps: ["gaps", MARKUP],
    namespaces: ["documents", "help"],
    namespace: ["documents/help", "only for ann"],
    document: [`documents/help/${encodeURIComponent(MARKUP)}`, "javascript:alert(1)"],
    traces: ["traces", "/v1/agents/run"],
    trace: [`traces/${trace_id}`, "Result of memory_search"],
    prompts: ["prompts", "production: 1"],
    prompt: ["prompts/reply", `+ Be brisk. ${MARKUP}`],
    suites: ["evals", "50.0%"],
    suite: ["evals/suites/support", "Run it again"],
    run: [`evals/runs/${run}`, "it lacks"],
    spend: ["spend", "By tenant"],
    "spend-of-one": [`spend/${id}`, "1 of 4 answers"],
    tenants: ["tenants", "Sort by"],
    limits: [`tenants/${id}`, "Each end user"],
    keys: [`tenants/${id}/keys`, MARKUP],
    settings: [`tenants/${id}/settings`, "What is kept"],
    guardrails: [`tenants/${id}/guardrails`, "Try what is saved"],
    removal: [`tenants/${id}/removal`, "Erase an end user"],
    audit: ["audit", "/admin/tenants/"],
  };
  return { id, screens };
}

let made: ReturnType<typeof furnished> | undefined;

for (const [width, options] of Object.entries({ wide: {}, phone: PHONE })) {
  test(`every screen shows its data as text, and fits: ${width}`, async () => {
    made ??= furnished();
    const { id, screens } = await made;
    await inConsole(
      adminToken,
      `playground?tenant=${id}`,
      async (page) => {
        const check = async (name: string, text: string) => {
          await see(page.locator("main"), text);
          assert.equal(await page.locator("main img, main script, main a[href^=javascript]").count(), 0, name);
          const { width: pixels } = page.viewportSize() ?? {};
          assert.equal(await page.evaluate("document.documentElement.scrollWidth"), pixels, name);
          await shoot(page, `${name}-${width}`);
        };
        for (const [name, [place, text]] of Object.entries(screens)) {
          await page.goto(`${url}/console/#${place}?tenant=${id}`);
          await check(name, text);
        }
      },
      options,
    );
  });

  test(`the playground shows a model's markup as text, and fits: ${width}`, async () => {
    await inConsole(
      (await newTenant()).key,
      "",
      async (page) => {
        await field(page, "Question").fill(`${QUESTION} in markup`);
        await press(page, "Ask");
        await page.locator(".claim").first().waitFor();
        await see(page.locator(".markdown"), MARKUP);
        assert.equal(await page.locator(".markdown :is(a, img)").count(), 0);
        assert.equal(await page.evaluate("document.documentElement.scrollWidth"), page.viewportSize()?.width);
        await shoot(page, `playground-${width}`);
      },
      options,
    );
  });
}
