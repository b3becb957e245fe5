// Adding, finding, changing and deleting tenants.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Whorl } from "whorl-client";
import {
  admin,
  adminToken,
  button,
  card,
  chat,
  field,
  inConsole,
  newName,
  newTenant,
  open,
  press,
  rowWith,
  see,
  unfold,
  url,
} from "./support.js";

test("a name that exists is refused, and a new tenant starts empty and can be deleted", async () => {
  const [{ id: taken }, id] = [await newTenant({ limits: { daily_usd: 5 } }), newName("fresh")];
  await inConsole(adminToken, "tenants", async (page) => {
    for (const [name, told] of [
      ["no good", "a name is 1 to 64"],
      [taken, "already. Nothing was changed"],
      [id, "No cap is set|5,000,000"],
    ]) {
      await field(page, "Name").fill(name);
      await press(page, "Add");
      await see(page, new RegExp(told));
    }
    assert.deepEqual((await admin.tenants.get(taken)).limits, { daily_usd: "5" });
    for (const [view, empty] of Object.entries({
      Playground: "no documents",
      Gaps: "no gaps",
      Traces: "No trace",
      Evals: "No suite",
    })) {
      await open(page, view);
      await see(page, empty);
    }

    await page.goto(`${url}/console/#tenants/${id}/removal`);
    await field(page, `Type ${id} to confirm`).fill(taken);
    await press(page, "Delete this tenant");
    await see(page, `Type ${id} to go on`);
    await field(page, `Type ${id} to confirm`).fill(id);
    await press(page, "Delete this tenant");
    await see(page, "Add a tenant");
    await assert.rejects(admin.tenants.get(id), { status: 404 });
  });
});

test("limits show what is set and inherited, take a decimal comma, and are lifted only on purpose", async () => {
  const { id } = await newTenant({ limits: { daily_usd: 2, monthly_tokens: 9 } });
  await inConsole(adminToken, `tenants/${id}`, async (page, dialogs) => {
    const whole = card(page, "The whole tenant");
    const save = async (scope: typeof whole, label: string, text: string, told = "Saved.") => {
      await field(scope, label).fill(text);
      await press(scope, "Save");
      await see(scope, told);
    };
    assert.equal(await field(whole, "USD a day").inputValue(), "2");
    assert.equal(await field(whole, "Tokens a month").getAttribute("placeholder"), "5,000,000 (default)");
    await see(whole, "$0.00 of $2.00");

    await save(whole, "USD a month", "1,250", "can be read in two ways");
    await save(whole, "USD a month", "12,50");
    await save(whole, "Requests a minute", "0", "Requests a minute takes a whole number from 1");
    await save(whole, "Requests a minute", "1 200");
    await save(whole, "Tokens a month", "");
    assert.deepEqual(dialogs.asked, []);
    await save(whole, "USD a day", "");
    assert.deepEqual(dialogs.asked, ["This leaves no limit on: USD a day. Go on?"]);

    await save(card(page, "Each end user"), "Answers a day", "20");
    const projects = card(page, "Projects");
    await unfold(projects, "Add a project's caps");
    await field(projects, "Project").fill("search");
    await field(projects, "USD a day").fill("$3");
    await press(projects, "Add");
    await see(projects, "search: USD a day 3");

    const { limits, user_limits, project_limits } = await admin.tenants.get(id);
    assert.deepEqual(
      [limits, user_limits, project_limits],
      [{ monthly_usd: "12.5", requests_per_minute: 1200 }, { daily_answers: 20 }, { search: { daily_usd: "3" } }],
    );
    await open(page.locator("main"), "Audit");
    await see(rowWith(page, "limits.monthly_usd"), "console");
  });
});

test("a double click makes one key, whose secret stays until it is saved", async () => {
  const { id } = await newTenant();
  const options = { permissions: ["clipboard-read", "clipboard-write"] };
  await inConsole(
    adminToken,
    `tenants/${id}/keys`,
    async (page) => {
      await field(page, "Key name").fill("second");
      await button(page, "Make a key").dblclick({ delay: 120 });
      await see(page, "The new key second");

      await open(page, "Limits");
      await field(page, "Tokens a day").fill("77");
      await press(page, "Save");
      await see(page, "Saved.");
      await press(page, "Copy");
      await see(page, "Copied.");
      const own = new Whorl(url, await page.evaluate("navigator.clipboard.readText()"));
      assert.equal((await own.usage()).day.token_limit, 77);
      assert.equal((await admin.keys.list(id)).data.length, 2);

      await open(page, "Keys");
      await press(rowWith(page, "second"), "Revoke");
      await see(page, "Make a key");
      await assert.rejects(own.usage(), { status: 401 });
    },
    options,
  );
});

test("settings and guardrails are saved, and what was changed elsewhere stays", async () => {
  const { id } = await newTenant({ metadata: { plan: "pro", old: { a: 1 } } });
  await inConsole(adminToken, `tenants/${id}/settings`, async (page) => {
    await field(page, "Origins, one to a line").fill(" https://shop.example \n");
    await admin.tenants.patch(id, { time_zone: "Europe/Oslo" });
    await page.getByLabel("All models").uncheck();
    for (const model of ["dear", "judge", "unpriced"]) await page.getByRole("checkbox", { name: model }).uncheck();
    await page.getByLabel("Keep the texts").check();
    await field(page, "Policy").selectOption("strip");
    await field(page, "Metadata, as JSON").fill('{"plan": "free"}');
    await press(page, "Save");
    await see(page, "Saved.");
    const it = await admin.tenants.get(id);
    assert.deepEqual(
      [it.allowed_origins, it.models, it.traces?.text, it.answers?.policy, it.metadata, it.time_zone],
      [["https://shop.example"], ["small"], true, "strip", { plan: "free" }, "Europe/Oslo"],
    );

    await open(page, "Guardrails");
    await press(page, "Give it its own");
    await press(page, "Add blocklist");
    await field(page, "Terms, one to a line").fill("bluefinch\nred kite");
    await field(page, "Action").selectOption("redact");
    await press(page, "Add pii");
    await press(page.getByRole("group", { name: "pii" }), "Move up");
    await press(page, "Save");
    await see(page, "Saved.");
    assert.deepEqual(
      (await admin.tenants.get(id)).guardrails?.map((rule) => rule.terms ?? rule.kind),
      ["pii", ["bluefinch", "red kite"]],
    );
    await field(page, "Text").fill("Write to ann@example.com");
    await press(page, "Check");
    await see(page, "Write to [EMAIL]");
  });
});

test("an open reservation is shown and released", async () => {
  const { id, whorl } = await newTenant();
  const leaving = new AbortController();
  chat(whorl.acting({ signal: leaving.signal }), "hold the line", { max_tokens: 9 }).catch(() => {});
  while ((await admin.reservations.list(id)).data.length === 0);
  await inConsole(adminToken, `tenants/${id}/reservations`, async (page) => {
    await press(rowWith(page, "small"), "Release");
    await see(page, "None is open");
  }).finally(() => leaving.abort());
});

test("tenants are searched, sorted and paged, and Back returns to the same page", async () => {
  const stem = newName("many");
  for (let number = 1; number <= 52; number++) await admin.tenants.put(`t${number}-${stem}`);
  await inConsole(adminToken, "tenants", async (page) => {
    await field(page, "Search names and metadata").fill(` ${stem.toUpperCase()} `);
    await see(page, "52 tenants");
    await press(page, "Next");
    await open(page, `t51-${stem}`);
    await see(page, "The whole tenant");
    await page.goBack();
    await see(page, "Page 2");
    await field(page, "Sort by").selectOption("newest");
    await see(page, "Page 1");
    await see(page.getByRole("row").nth(1), `t52-${stem}`);
  });
});

test("what is typed outlives a look elsewhere, and guardrails that were changed elsewhere are not overwritten", async () => {
  const { id } = await newTenant({ guardrails: [] });
  await inConsole(adminToken, `tenants/${id}/settings?tenant=another`, async (page) => {
    await field(page, "Instructions").fill("Be brief.");
    assert.equal(await page.getByLabel("Tenant", { exact: true }).inputValue(), id);
    await open(page, "Guardrails");
    await press(page, "Add injection");
    await field(page, "Its threshold").fill("0.7");
    await open(page, "Keys");
    await open(page, "Guardrails");
    assert.equal(await field(page, "Its threshold").inputValue(), "0.7");
    await admin.tenants.patch(id, { guardrails: [{ kind: "pii" }] });
    await press(page, "Save");
    await see(page, "changed elsewhere meanwhile");

    await open(page, "Settings");
    await see(page, "changes that are not saved");
    await press(page, "Save");
    await see(page, "Saved.");
    assert.equal((await admin.tenants.get(id)).answers?.instructions, "Be brief.");
  });
});

test("a slow change does not pull the console away from the tenant that has been chosen since", async () => {
  const [first, second] = [await newTenant(), await newTenant()];
  await inConsole(adminToken, `prompts?tenant=${first.id}`, async (page) => {
    const chosen = page.getByRole("heading", { name: `Prompts of ${second.id}` }).waitFor();
    await page.route("**/versions/1?*", (route) => chosen.then(() => route.continue()));
    await unfold(page, "Write a new prompt");
    await field(page, "Name").fill("reply");
    await field(page, "Template").fill("Be warm.");
    const saved = page.waitForEvent("requestfinished", (request) => request.method() === "PUT");
    await press(page, "Save");
    await page.getByLabel("Tenant", { exact: true }).click();
    await page.keyboard.type(`${second.id}\n`);
    await saved;
    assert.equal((await first.whorl.prompts.get("reply")).latest, 1);
    assert.equal(new URL(page.url()).hash, `#prompts?tenant=${second.id}`);
  });
});
