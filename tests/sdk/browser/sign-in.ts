// Keys that are refused, and an outage.

import { test } from "node:test";
import { admin, field, inConsole, newTenant, open, press, see } from "./support.js";

test("a revoked key and a disabled tenant's are refused in plain words, also in the middle of a visit", async () => {
  const { id, key } = await newTenant();
  await inConsole(key, "traces", async (page) => {
    await see(page, "No trace is found");
    await admin.tenants.patch(id, { disabled: true });
    await open(page, "Documents");
    await see(page, "You have been signed out. This key's tenant is disabled");
  });
  await inConsole(key, "", (page) => see(page, "This key's tenant is disabled"));

  await admin.keys.revoke(id, (await admin.keys.list(id)).data[0].id);
  await inConsole(key, "", (page) => see(page, "it has been revoked or has expired"));
});

test("an outage is told, and the view loads once it is over", async () => {
  await inConsole((await newTenant()).key, "", async (page) => {
    await field(page, "Question").waitFor();
    await page.route("**/v1/**", (route) => route.abort());
    await open(page, "Traces");
    await see(page, "Whorl cannot be reached");
    await page.unroute("**/v1/**");
    await press(page, "Try again");
    await see(page, "No trace is found");
  });
});
