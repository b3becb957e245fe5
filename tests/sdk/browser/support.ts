// What the browser's tests share. The model is that of `tests/e2e/console.rs`.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { after } from "node:test";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { type TenantsPutParams, Whorl } from "whorl-client";

const target = JSON.parse(process.env.SUITE_TARGET as string);
export const { url, admin: adminToken } = target as Record<string, string>;
export const admin = new Whorl(url, adminToken);

const browser = await chromium.launch({
  executablePath: target.executablePath,
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

export const MARKUP = "<img src=x onerror=alert(1)>";
export const QUESTION = "How long does a refund take?";
export const ANSWER = "A refund takes up to 10 business days to reach your account.";
export const PHONE: BrowserContextOptions = {
  colorScheme: "dark",
  viewport: { width: 375, height: 700 },
  isMobile: true,
};

export const newName = (stem: string) => `${stem}-${randomBytes(3).toString("hex")}`;

/** A tenant of its own, with a page on refunds in the namespace `help`. */
export async function newTenant(settings: TenantsPutParams = {}, id = newName("shop")) {
  await admin.tenants.put(id, settings);
  const { key } = await admin.keys.create(id, { name: "server" });
  const whorl = new Whorl(url, key);
  const text = readFileSync("../../fixtures/help-centre/refunds.md", "utf8");
  await whorl.store("help", [{ id: "refunds.md", title: "Refunds", url: "https://shop.example/refunds", text }]);
  return { id, key, whorl };
}

export const chat = (whorl: Whorl, content: string, more = {}) =>
  whorl.gateway.chat({ messages: [{ role: "user", content }], ...more });

/** The questions that a page has asked, and what it is answered. */
export type Dialogs = { asked: string[]; accept: boolean };
type Use = (page: Page, dialogs: Dialogs) => Promise<unknown>;

/** Fails on a script's error, on a breach of the content security policy, and on a request to elsewhere. */
export async function withPage(origins: string[], options: BrowserContextOptions, use: Use) {
  const page = await browser.newPage({ viewport: { width: 1180, height: 720 }, ...options });
  const [problems, dialogs] = [[] as string[], { asked: [] as string[], accept: true }];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && problems.push(line.text()));
  page.on("request", (request) => origins.includes(new URL(request.url()).origin) || problems.push(request.url()));
  page.on("dialog", (dialog) => {
    (dialog.type() === "alert" ? problems : dialogs.asked).push(dialog.message());
    return dialogs.accept ? dialog.accept() : dialog.dismiss();
  });
  try {
    await use(page, dialogs);
  } catch (error) {
    throw new Error(`${error}\n${problems}\n${await page.locator("body").ariaSnapshot()}`, { cause: error });
  } finally {
    await page.close();
  }
  assert.deepEqual(problems, []);
}

/** Signs in at a place in the console, by keyboard. */
export const inConsole = (secret: string, place: string, use: Use, options: BrowserContextOptions = {}) =>
  withPage([url], options, async (page, dialogs) => {
    await page.goto(`${url}/console#${place}`);
    await page.getByLabel("Admin token").waitFor();
    await page.keyboard.type(`${secret}\n`);
    await use(page, dialogs);
  });

/** What `call`, the source of a function, makes of each input with one of the app's modules. */
export async function evaluated(module: string, call: string, inputs: unknown[]) {
  let results: unknown[] = [];
  await withPage([url], {}, async (page) => {
    await page.goto(`${url}/console/`);
    const each = `(module) => ${JSON.stringify(inputs)}.map((input) => (${call})(module, input))`;
    results = await page.evaluate(`import("${url}/${module}").then(${each})`);
  });
  return results;
}

type Scope = Page | ReturnType<Page["locator"]>;

export const see = (scope: Scope, text: string | RegExp) =>
  scope.getByText(text).filter({ visible: true }).first().waitFor();
export const button = (scope: Scope, name: string) => scope.getByRole("button", { name, exact: true }).first();
export const press = (scope: Scope, name: string) => button(scope, name).click();
export const open = (scope: Scope, name: string) => scope.getByRole("link", { name, exact: true }).first().click();
export const unfold = (scope: Scope, name: string) => scope.locator("summary", { hasText: name }).click();
export const field = (scope: Scope, label: string) =>
  scope.getByLabel(label, { exact: true }).filter({ visible: true }).first();
export const card = (page: Page, title: string) =>
  page.locator("section", { has: page.getByRole("heading", { name: title }) });
export const rowWith = (scope: Scope, text: string | RegExp) =>
  scope.getByRole("row").filter({ hasText: text }).first();
export const shoot = (page: Page, name: string) =>
  page.screenshot({ path: `../../target/screenshots/${name}.png`, fullPage: true });
