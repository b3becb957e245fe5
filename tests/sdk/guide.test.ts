// Follows docs/guide.md in an empty folder: its commands as they stand, on free ports, and its page in Chromium.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { chromium } from "playwright-core";

const { folder, runtime, executablePath } = JSON.parse(process.env.SUITE_TARGET as string);

async function freePort() {
  const server = createServer();
  await new Promise<void>((ready) => server.listen(0, "127.0.0.1", ready));
  const { port } = server.address() as AddressInfo;
  await new Promise((closed) => server.close(closed));
  return String(port);
}

async function untilServed(url: string) {
  for (let tries = 0; !(await fetch(url).catch(() => null))?.ok; tries++) {
    assert.ok(tries < 1200, `${url} is not served`);
    await setTimeout(100);
  }
}

test("the guide leads from an empty folder to a cited answer on a page, and to its cap", async (context) => {
  const [appPort, sitePort] = [await freePort(), await freePort()];
  const [app, site] = [`http://127.0.0.1:${appPort}`, `http://127.0.0.1:${sitePort}`];
  const ports: Record<string, string> = { 3000: appPort, 8000: sitePort };
  const guide = readFileSync("../../docs/guide.md", "utf8").replace(/\b[38]000\b/g, (port) => ports[port]);

  // Each block has a shell of its own, so what one exports is handed on in a file.
  const options = { cwd: folder, env: { ...process.env, WHORL_URL: app }, encoding: "utf8" } as const;
  const script = (block: string) => ["-ec", `. ./.exports 2>/dev/null || true\n${block}\nexport -p > .exports`];
  const serve = (command: string, url: string) => {
    const server = spawn("bash", script(`exec ${command}`), { ...options, stdio: "inherit" });
    context.after(() => server.kill());
    return untilServed(url);
  };

  let printed = "";
  for (const [, kind, block] of guide.matchAll(/^```(\w+)\n(.*?)\n```$/gms)) {
    if (kind === "text") assert.ok(printed.includes(block), printed);
    else if (block === "whorl up")
      await serve(`${block} --listen 127.0.0.1:${appPort} --runtime ${runtime}`, `${app}/healthz`);
    else if (block.endsWith("&")) await serve(block.slice(0, -1), site);
    else {
      const { status, stdout, stderr } = spawnSync("bash", script(block), options);
      assert.equal(status, 0, `${block}\n${stdout}${stderr}`);
      printed = stdout;
    }
  }

  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  context.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(site);
  await page.getByRole("button", { name: "Help" }).click();
  await page.keyboard.type(`${/and ask "(.*?)"/.exec(guide)?.[1]}\n`);
  const source = await page.getByRole("link", { name: "Refunds › Gift cards" }).getAttribute("href");
  assert.equal(source, `${site}/refunds.html#gifts`);
  assert.match(await page.locator(".markdown").innerText(), /^Gift cards are not refundable/);
});
