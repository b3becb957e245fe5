// The help widget on a site of its own, with the example's page and token endpoint.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import type { BrowserContextOptions, Page } from "playwright-core";
import worker from "../../../examples/help-widget/worker.js";
import {
  ANSWER,
  admin,
  button,
  field,
  newTenant,
  PHONE,
  press,
  QUESTION,
  see,
  shoot,
  url,
  withPage,
} from "./support.js";

type Site = Awaited<ReturnType<typeof newTenant>> & { minted: number; spoilsNextToken: boolean };

async function onSite(use: (page: Page, site: Site) => Promise<void>, options: BrowserContextOptions = {}) {
  const site = { ...(await newTenant()), minted: 0, spoilsNextToken: false };
  const html = readFileSync("../../examples/help-widget/index.html", "utf8").replace("http://127.0.0.1:3000", url);
  const server = createServer(async ({ url: path, method, headers }, response) => {
    if (method === "GET") {
      const policy = `default-src 'none'; img-src 'self'; script-src ${url}; connect-src 'self' ${url}`;
      return response.writeHead(200, { "content-type": "text/html", "content-security-policy": policy }).end(html);
    }
    const request = new Request(origin + path, { method, headers: { cookie: headers.cookie ?? "" } });
    const reply = await worker.fetch(request, { WHORL_URL: url, WHORL_KEY: site.key });
    const grant = await reply.json();
    if (site.spoilsNextToken) grant.token += "x";
    Object.assign(site, { minted: site.minted + 1, spoilsNextToken: false });
    response.writeHead(200, Object.fromEntries(reply.headers)).end(JSON.stringify(grant));
  });
  await new Promise<void>((ready) => server.listen(0, "127.0.0.1", ready));
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  await admin.tenants.patch(site.id, { allowed_origins: [origin] });

  await withPage([origin, url], options, async (page) => {
    await page.goto(origin);
    await use(page, site);
  }).finally(() => server.close());
}

async function ask(page: Page, question: string) {
  await field(page, "Your question").fill(question);
  await press(page, "Ask");
  await page.locator(".answer[aria-busy=true]").waitFor({ state: "detached" });
  return page.locator(".answer").last();
}

for (const [width, options] of Object.entries({ wide: {}, phone: PHONE })) {
  test(`the widget shows a list with its linked source, and takes a rating: ${width}`, () =>
    onSite(async (page, { whorl }) => {
      await press(page, "Help");
      const answer = await ask(page, `${QUESTION} as a list`);
      assert.equal(await answer.locator(".markdown li strong").textContent(), "10 business days");
      const source = answer.getByRole("link", { name: "Refunds" });
      assert.equal(await source.getAttribute("href"), "https://shop.example/refunds");

      await press(answer, "Not helpful");
      await field(answer, "What was wrong?").fill("It took 40 days.");
      await shoot(page, `widget-${width}`);
      await press(answer, "Send");
      await see(answer, "Thank you.");
      assert.equal((await whorl.traces.list({ rating: "down" })).data[0].feedback?.comment, "It took 40 days.");
    }, options));
}

test("a double click asks once, and the conversation outlives the page for its own visitor alone", () =>
  onSite(async (page, { whorl }) => {
    await press(page, "Help");
    await field(page, "Your question").fill(`${QUESTION} slowly`);
    await button(page, "Ask").dblclick();
    await button(page, "Helpful").waitFor();
    assert.deepEqual(await page.locator(".markdown").allTextContents(), [ANSWER.replace(/\.$/, "[1].")]);
    assert.equal((await whorl.traces.list()).data.length, 1);

    await page.reload();
    await press(page, "Help");
    await see(page, "slowly");
    const [sent] = await Promise.all([page.waitForRequest("**/v1/generate"), ask(page, "And for gift cards?")]);
    assert.doesNotMatch(sent.postData() ?? "", /business days/);
    const { user } = (await whorl.traces.list()).data[0];
    const { turns } = await whorl.conversations.get(sent.postDataJSON().conversation, { user: user ?? "" });
    assert.deepEqual(
      turns.map((turn) => turn.query),
      [`${QUESTION} slowly`, "And for gift cards?"],
    );

    await page.keyboard.press("Escape");
    await page.locator(".launcher:focus").waitFor();
    await page.context().clearCookies();
    await page.reload();
    await press(page, "Help");
    await ask(page, QUESTION);
    assert.deepEqual(await page.locator(".question").allTextContents(), [QUESTION]);
  }));

test("the widget renews a refused token, and tells of what is withheld, broken off or over a cap", () =>
  onSite(async (page, site) => {
    await button(page, "Help").waitFor();
    assert.equal(site.minted, 0);
    site.spoilsNextToken = true;
    await press(page, "Help");
    const partial = await ask(page, `${QUESTION} make things up`);
    await see(partial, "Part of this answer was left out");
    assert.doesNotMatch(await partial.innerText(), /mug|are refundable/);
    assert.equal(site.minted, 2);

    await see(await ask(page, `${QUESTION} break off`), "No answer could be given");
    await admin.tenants.patch(site.id, { limits: { daily_tokens: 0 } });
    await see(await ask(page, QUESTION), "too many questions");
    await admin.tenants.patch(site.id, { limits: { daily_tokens: null } });
    await press(page.locator(".answer").last(), "Try again");
    await see(page.locator(".answer").last(), "10 business days");
  }));

test("when a new token is another user's, the earlier turns are neither shown nor sent", () =>
  onSite(async (page) => {
    await press(page, "Help");
    const [first] = await Promise.all([page.waitForRequest("**/v1/generate"), ask(page, `${QUESTION} as a list`)]);
    await page.context().clearCookies();
    const expired = { status: 401, headers: { "access-control-allow-origin": "*" }, json: {} };
    await page.route("**/v1/generate", (route) => route.fulfill(expired), { times: 1 });
    const served = page.waitForResponse((it) => it.url().endsWith("/v1/generate") && it.status() === 200);
    await ask(page, QUESTION);
    assert.notEqual((await served).request().postDataJSON().conversation, first.postDataJSON().conversation);
    assert.deepEqual(await page.locator(".question").allTextContents(), [QUESTION]);
  }));

test("a question whose page is left before its answer is offered again on the next", () =>
  onSite(async (page) => {
    await press(page, "Help");
    await page.route("**/v1/generate", () => {}, { times: 1 });
    await field(page, "Your question").fill(QUESTION);
    await Promise.all([page.waitForRequest("**/v1/generate"), press(page, "Ask")]);

    await page.reload();
    await press(page, "Help");
    await press(page, "Try again");
    await button(page, "Helpful").waitFor();
    await page.reload();
    await press(page, "Help");
    await see(page, "10 business days");
    assert.deepEqual(await page.locator(".question").allTextContents(), [QUESTION]);
  }));

test("a page's styles and shortcuts do not reach the widget", () =>
  onSite(async (page) => {
    await page.evaluate(`
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(":empty, :not(:defined) { display: none } body { transform: scale(1); height: 3000px }");
      document.adoptedStyleSheets = [sheet];
      document.addEventListener("keypress", (event) => event.preventDefault());
    `);
    assert.ok(((await button(page, "Help").boundingBox())?.y ?? 3000) < 720);
    await press(page, "Help");
    await page.keyboard.type("a/b");
    assert.equal(await field(page, "Your question").inputValue(), "a/b");
  }));
