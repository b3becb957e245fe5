// Whorl's own TypeScript client. This file is checked and run beside the installed package.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Whorl, WhorlError } from "whorl-client";

const { url, key, spent_key: spentKey, admin: adminToken } = JSON.parse(process.env.SUITE_TARGET as string);
const [whorl, admin] = [new Whorl(url, key), new Whorl(url, adminToken)];

async function names(client: Whorl, namespace: string, query: string) {
  const seen = new Set();
  for await (const { event } of client.stream({ namespace, query })) seen.add(event);
  return [...seen];
}

test("it stores, searches, answers and verifies", async () => {
  assert.equal((await whorl.store("ts", [{ id: "a/b", text: "Parcels ship on Fridays." }]))[0].status, "created");
  const fields = { url: "/b", tags: ["x, y"], user: null };
  const uploaded = await whorl.upload("ts-files", "a/b.md", new Blob(["## Days\n\nFridays."]), fields);
  assert.equal(uploaded.results[0].status, "created");
  const [hit] = await whorl.search("ts-files", "Fridays", { filter: { tags: ["x, y"] } });
  assert.deepEqual([hit.headings, hit.url], [["Days"], "/b#days"]);
  assert.equal((await whorl.search("ts", "parcels"))[0].document_id, "a/b");
  assert.equal(
    (await whorl.generate({ namespace: "ts", query: "When do parcels ship?", model: "extractive" })).status,
    "supported",
  );
  const browser = new Whorl(url, await whorl.mintToken({ user: "ann", namespaces: ["ts"] }));
  assert.deepEqual(await names(browser, "ts", "When do parcels ship?"), ["evidence", "chunk", "verification", "done"]);
  assert.equal((await whorl.verify("It takes 60 days.", ["It takes 30 days."])).claims[0].verdict, "contradicted");
});

test("it guards and runs", async () => {
  assert.equal((await whorl.guard("ann@example.com", [{ kind: "pii" }])).text, "[EMAIL]");
  const paused = await whorl.runAgent({ input: "Weather?", instructions: "Help.", tools: [{ name: "weather" }] });
  const results = paused.tool_calls?.map(({ id }) => ({ id, output: "sunny" }));
  assert.equal((await whorl.resume(paused.run_id, results)).answer, "Sunny in both.");
  assert.equal((await whorl.runWorkflow({ steps: [{ id: "a", kind: "ai", input: "Hi" }] })).status, "completed");
  assert.ok((await whorl.usage()).day.tokens > 0);
});

test("errors have their code, before and within a stream", async () => {
  await assert.rejects(whorl.search("absent", "x"), { status: 404, code: "NOT_FOUND" });
  await assert.rejects(names(whorl, "help", "Refunds? break off"), { status: 200, code: "PROVIDER_MALFORMED" });
});

test("a refusal says when its cap resets, whether to try again, and where its trace is", async () => {
  const spent = new Whorl(url, spentKey);
  const error = await spent.gateway.chat({ messages: [{ role: "user", content: "Hi" }] }).catch((it) => it);
  assert.ok(error instanceof WhorlError);
  assert.deepEqual([error.code, error.retryable, error.details.unit], ["TENANT_BUDGET_EXCEEDED", false, "tokens"]);
  assert.deepEqual(error.resetsAt, new Date((await spent.usage()).day.resets_at));
  assert.equal((await admin.traces.find(error.traceId ?? "")).tenant, "spent");
});

test("the admin pages through a tenant's documents, and bills it", async () => {
  await admin.acting({ actor: "Zoë" }).tenants.put("ts", { limits: { daily_usd: "1" }, if_absent: true });
  await assert.rejects(admin.tenants.put("ts", { if_absent: true }), { status: 409 });
  assert.equal((await admin.audit.list({ tenant: "ts" })).data[0].actor, "Zoë");

  const own = admin.acting({ tenant: "ts" });
  await own.store(
    "docs",
    ["a&b", "c", "d"].map((id) => ({ id, text: "Tea.", tags: [id] })),
  );
  const ids = [];
  for await (const { id } of own.documents.listAll("docs", { limit: 1, filter: { any_tags: ["a&b", "d"] } }))
    ids.push(id);
  assert.deepEqual(ids, ["a&b", "d"]);

  await own.gateway.chat({ messages: [{ role: "user", content: "Hi" }] });
  const { data } = await admin.billing.report({ tenant: "ts", by: "model" });
  assert.equal(data.find((line) => line.model === "chat")?.usd, "0.000054");
  assert.match(await admin.billing.reportCsv({ tenant: "ts", by: "model" }), /^ts,chat,1,40,/m);
});

test("a run's events are told apart by their names", async () => {
  const called: string[] = [];
  for await (const it of whorl.agents.runStream({
    input: "Weather?",
    instructions: "Help.",
    tools: [{ name: "weather" }],
  })) {
    if (it.event === "tool_call") called.push(it.name);
    if (it.event === "done") called.push(it.status);
  }
  assert.deepEqual(called, ["weather", "weather", "requires_action"]);
});

test("a misspelt field does not compile, an id cannot leave its route, and a call can be aborted", async () => {
  // @ts-expect-error
  await assert.rejects(whorl.traces.list({ usr: "ann" }), { status: 400 });
  await assert.rejects(whorl.gateway.chat({ stream: true }), TypeError);
  assert.throws(() => whorl.documents.delete("ts", ".."), RangeError);
  await assert.rejects(whorl.acting({ signal: AbortSignal.abort() }).usage(), { name: "AbortError" });
});
