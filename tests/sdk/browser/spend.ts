// Reports, downloads, and who is near a cap.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  admin,
  adminToken,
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
} from "./support.js";

test("cents and unpriced calls are shown, for a period and by model, and the download is exact", async () => {
  const { id, whorl } = await newTenant();
  for (const model of ["dear", "unpriced", "small"]) await chat(whorl, "Hi", { model, max_tokens: 9 });
  await inConsole(adminToken, "spend", async (page) => {
    await see(rowWith(card(page, "By model"), "unpriced"), /^unpriced$/);
    await open(card(page, "By tenant"), id);
    await see(card(page, id), "The cost leaves out 1 call");
    assert.equal(await page.locator(".figures dd").first().textContent(), "$1,234.56");
    const costs = await page.locator("td[data-name=Cost]").allTextContents();
    assert.deepEqual(costs, ["$1,234.56", "$0.000054", "unpriced"]);

    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
    assert.match(readFileSync(await download.path(), "utf8"), new RegExp(`^${id},small,1,40,0,0,7,47,0.000054,`, "m"));

    await field(page, "From").fill("2020-01-01");
    await field(page, "To").fill("2020-01-31");
    await press(page, "Show");
    await see(page, "Nothing has been spent in this period");
  });
});

test("a refused tenant comes first, with the trace of its refusal", async () => {
  const { id, whorl } = await newTenant({ limits: { daily_requests: 1 } }, newName("zz"));
  await chat(whorl, "Hi");
  await assert.rejects(chat(whorl, "Hi"), { status: 429 });
  await inConsole(adminToken, "spend", async (page) => {
    const first = card(page, "Refused, and nearest").getByRole("row").nth(1);
    await see(first, id);
    await see(first, "1 of 1 requests");
    await first.getByRole("link").last().click();
    await see(page, "TENANT_BUDGET_EXCEEDED");
  }).finally(() => admin.tenants.delete(id));
});
