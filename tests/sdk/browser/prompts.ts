// Writing prompts, and moving their labels.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  admin,
  adminToken,
  button,
  field,
  inConsole,
  newName,
  newTenant,
  press,
  rowWith,
  see,
  unfold,
} from "./support.js";

test("a version is written, a mistyped label is questioned, and a required suite holds a label back", async () => {
  const { key, whorl } = await newTenant();
  await inConsole(key, "prompts", async (page, dialogs) => {
    const move = async (label: string) => {
      await field(page, "Label").fill(label);
      await press(page, "Move");
    };
    await unfold(page, "Write a new prompt");
    await field(page, "Name").fill("reply");
    await field(page, "Template").fill("Be warm.");
    await field(page, "Temperature").fill("0,5");
    await press(page, "Save");
    await move("production");
    await rowWith(page, "production").waitFor();

    await unfold(page, "Write a version");
    await field(page, "Template").fill("Be brisk.");
    await press(page, "Save");
    await see(page, "+ Be brisk.");
    assert.equal((await whorl.prompts.getVersion("reply", 2)).temperature, 0.5);

    dialogs.accept = false;
    await move("prodution");
    assert.equal(dialogs.asked.at(-1), "reply has no label “prodution”. It has: production. Make a new one?");

    await unfold(page, "Require a suite");
    const requiring = page.locator("details", { hasText: "Require a suite" });
    await field(requiring, "Label").fill("production");
    await field(requiring, "Suite").fill("tone");
    await press(requiring, "Require");
    await page.getByRole("link", { name: "tone" }).waitFor();
    await move("production");
    await see(page.getByRole("alert"), "tone");
    assert.deepEqual(
      Object.entries((await whorl.prompts.get("reply")).labels).map(([name, it]) => [name, it.version]),
      [["production", 1]],
    );
  });
});

test("a rollback from a page that is out of date is a conflict", async () => {
  const { key, whorl } = await newTenant();
  for (const version of [1, 2, 3]) {
    await whorl.prompts.addVersion("reply", { template: `Say ${version}.` });
    await whorl.prompts.setLabel("reply", "live", { version });
  }
  await inConsole(key, "prompts/reply", async (page) => {
    await button(page, "Roll back").waitFor();
    await whorl.prompts.rollBack("reply", "live");
    await press(page, "Roll back");
    await see(page, "has moved meanwhile: it is at version 2, and not 3");
    await page.reload();
    await press(page, "Roll back");
    await page.getByRole("row", { name: /^live 1/ }).waitFor();
  });
});

test("under one tenant, an inherited label moves only after a warning that it moves for all", async () => {
  const [{ id }, name] = [await newTenant(), newName("shared")];
  for (const template of ["One.", "Two."]) await admin.prompts.addVersion(name, { template });
  await admin.prompts.setLabel(name, "live", { version: 1 });
  await inConsole(adminToken, `prompts/${name}?tenant=${id}`, async (page, dialogs) => {
    await field(page, "Label").fill("live");
    await press(page, "Move");
    await page.getByRole("row", { name: /^live 2/ }).waitFor();
    assert.deepEqual(dialogs.asked, ["Change live? This holds for every tenant that inherits the prompt."]);
  }).finally(() => admin.prompts.delete(name));
});
