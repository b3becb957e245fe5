// Finding a trace, and reading why it has failed.

import assert from "node:assert/strict";
import { test } from "node:test";
import { adminToken, chat, field, inConsole, newTenant, open, press, see } from "./support.js";

test("an id with spaces is found in any tenant, and a provider's refusal has its reason or the way to it", async () => {
  const [silent, keeping] = [await newTenant(), await newTenant({ traces: { text: true } })];
  const expected = [
    [silent, "The caller got it in the reply"],
    [keeping, "scripted refusal"],
  ] as const;
  await inConsole(adminToken, "traces?tenant=", async (page) => {
    for (const [{ id, whorl }, told] of expected) {
      const traceId = await chat(whorl, "say 400").catch((error) => error.traceId);
      await field(page, "An id, or any text").fill(` ${traceId} `);
      await press(page, "Search");
      await see(page, told);
      assert.equal(await page.getByLabel("Tenant").inputValue(), id);
      await open(page, "Traces");
    }
    await field(page, "Show").selectOption("failed");
    await press(page, "Search");
    await see(page, "provider rejected");
  });
});
