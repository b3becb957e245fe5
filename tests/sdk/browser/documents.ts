// Uploading, paging, editing, replacing and deleting documents.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { admin, adminToken, field, inConsole, newTenant, open, press, rowWith, see, unfold } from "./support.js";

const file = (name: string, content: string | Buffer) => ({
  name,
  mimeType: "application/octet-stream",
  buffer: Buffer.from(content),
});

test("each file of an upload gets its own result, and its restrictions", async () => {
  const { key, whorl } = await newTenant();
  await inConsole(key, "documents", async (page) => {
    await field(page, "Files").setInputFiles([
      file("parking.pdf", readFileSync("../../fixtures/files/parking.pdf")),
      file("latin.txt", Buffer.from("The café shuts", "latin1")),
      file("wide.txt", Buffer.from("\ufeffThe café\r\nshuts", "utf16le")),
      file("rows.csv", "id,text\na,Tea\nb,\n"),
    ]);
    await unfold(page, "Restrict them");
    await field(page, "Only for this end user").fill("ann");
    await press(page, "Upload");
    await see(rowWith(page, "docs"), /^3$/);
    for (const told of ["latin.txt: it is not text in UTF-8", "1 created", "1 failed", "Line 3: "])
      await see(page, told);

    await open(page, "parking.pdf");
    await see(page, "only for ann");
    await see(page, "Page 1");
    assert.equal((await whorl.documents.get("docs", "wide.txt")).text, "The café\nshuts");
  });
});

test("a document is edited, replaced and restored, and keeps its other fields", async () => {
  const { id, whorl } = await newTenant();
  const stored = () => admin.acting({ tenant: id }).documents.get("help", "refunds.md");
  await inConsole(adminToken, `documents/help/refunds.md?tenant=${id}`, async (page) => {
    await unfold(page, "Edit");
    await field(page, "Text").fill("Refunds take 5 days.");
    await whorl.documents.patch("help", "refunds.md", { tags: ["a, b"] });
    await press(page, "Save");
    await see(page, "It has been changed meanwhile");

    await page.reload();
    await unfold(page, "Edit");
    await field(page, "Text").fill("Refunds take 5 days.");
    await field(page, "Scopes, with commas").fill("staff");
    await press(page, "Save");
    await see(page, "scope staff");

    await unfold(page, "Replace it by a file");
    await field(page, "A new md file").setInputFiles(file("other name.md", "# Money back\n\nIt takes a week."));
    await press(page, "Replace");
    await see(page, "It takes a week.");
    const it = await stored();
    assert.deepEqual(
      [it.title, it.url, it.tags, it.scopes],
      ["Money back", "https://shop.example/refunds", ["a, b"], ["staff"]],
    );

    await open(page, "Version 3");
    await press(page, "Restore this version");
    await see(page, "version 5");
    assert.equal((await stored()).text, "Refunds take 5 days.");
  });
});

test("a long list is paged, and a namespace goes only when its name is typed", async () => {
  const { key, whorl } = await newTenant();
  await whorl.store(
    "many",
    Array.from({ length: 210 }, (_, at) => ({ id: `doc/${1000 + at}`, text: "Tea." })),
  );
  await inConsole(key, "documents/many", async (page) => {
    for (let number = 2; number <= 5; number++) {
      await press(page, "Next");
      await see(page, `Page ${number}`);
    }
    await open(page, "doc/1209");
    await press(page, "Delete");
    await see(page, "209 documents");

    await unfold(page, "Delete this namespace");
    await field(page, "Type many to confirm").fill("many");
    await press(page, "Delete this namespace");
    await rowWith(page, "help").waitFor();
    assert.deepEqual(
      (await whorl.namespaces.list()).data.map((it) => it.id),
      ["help"],
    );
  });
});

test("a second upload has the namespace and the restrictions of the first, and a past expiry is refused", async () => {
  const { key, whorl } = await newTenant();
  await inConsole(key, "documents", async (page) => {
    const upload = async (name: string, told: string) => {
      await field(page, "Files").setInputFiles(file(name, "Pay is secret."));
      await press(page, "Upload");
      await see(page, told);
    };
    await field(page, "Namespace").fill("hr");
    await unfold(page, "Restrict them");
    await field(page, "Only for this end user").fill("ann");
    await field(page, "Expires").fill("2020-01-01T00:00");
    await upload("staff.md", "Expires takes a time in the future");
    await field(page, "Expires").fill("");
    await Promise.all([page.waitForResponse("**/v1/memory?*"), upload("staff.doc", "its extension is not")]);
    await upload("staff.md", "created");
    assert.equal((await whorl.documents.get("hr", "staff.md")).user, "ann");
  });
});
