// The official TypeScript SDKs against a running Whorl. The end-to-end tests start it, with `tests/src/actor.rs`.

import assert from "node:assert/strict";
import { test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { greet } from "../../examples/frameworks/vercel-ai.js";

const target = JSON.parse(process.env.SUITE_TARGET ?? "");
const greeting = "Hello é日🙂 world";
const cities = [{ city: "Oslo" }, { city: "Rome" }];
const schema = { type: "object" as const, properties: { city: { type: "string" } }, required: ["city"] };
const say = (content: string) => [{ role: "user" as const, content }];

const openAi = (apiKey = target.key) => new OpenAI({ baseURL: `${target.url}/v1`, apiKey, maxRetries: 0 });
const claude = (apiKey = target.key) => new Anthropic({ baseURL: target.url, apiKey, maxRetries: 0 });

type Fields<T> = Omit<T, "model" | "stream" | "max_tokens">;

function clients(model: string, stream: boolean, key = target.key) {
  return {
    chat: (fields: Fields<OpenAI.ChatCompletionCreateParamsNonStreaming>): Promise<OpenAI.ChatCompletion> => {
      const [api, request] = [openAi(key).chat.completions, { model, ...fields }];
      const stream_options = { include_usage: true };
      return stream ? api.stream({ ...request, stream_options }).finalChatCompletion() : api.create(request);
    },
    respond: (
      fields: Fields<OpenAI.Responses.ResponseCreateParamsNonStreaming>,
    ): Promise<OpenAI.Responses.Response> => {
      const [api, request] = [openAi(key).responses, { model, ...fields }];
      return stream ? api.stream(request).finalResponse() : api.create(request);
    },
    message: (fields: Fields<Anthropic.MessageCreateParamsNonStreaming>): Promise<Anthropic.Message> => {
      const [api, request] = [claude(key).messages, { model, max_tokens: 100, ...fields }];
      return stream ? api.stream(request).finalMessage() : api.create(request);
    },
  };
}

const textOf = (reply: Anthropic.Message) => reply.content.map((block) => ("text" in block ? block.text : "")).join("");

for (const model of ["chat", "responses", "messages"]) {
  for (const stream of [false, true]) {
    const { chat, respond, message } = clients(model, stream);
    const via = `on ${model}, ${stream ? "streamed" : "whole"}`;

    test(`text and usage ${via}`, async () => {
      const completion = await chat({ messages: say("Hi") });
      assert.deepEqual([completion.choices[0]?.message.content, completion.usage?.total_tokens], [greeting, 47]);
      const response = await respond({ input: "Hi" });
      assert.deepEqual([response.output_text, response.usage?.total_tokens], [greeting, 47]);
      const reply = await message({ messages: say("Hi") });
      assert.deepEqual([textOf(reply), reply.usage.input_tokens, reply.usage.output_tokens], [greeting, 40, 7]);
    });

    test(`a chat tool loop ${via}`, async () => {
      const tools = [{ type: "function" as const, function: { name: "weather", parameters: schema } }];
      const turn = (await chat({ messages: say("Hi"), tools })).choices[0]?.message;
      assert.ok(turn);
      const calls = (turn.tool_calls ?? []).filter((call) => call.type === "function");
      assert.deepEqual(
        calls.map((call) => JSON.parse(call.function.arguments)),
        cities,
      );
      const results = calls.map((call) => ({ role: "tool" as const, tool_call_id: call.id, content: "sunny" }));
      const final = await chat({ messages: [...say("Hi"), turn, ...results], tools });
      assert.equal(final.choices[0]?.message.content, "Sunny in both.");
    });

    test(`a Responses tool loop ${via}`, async () => {
      const tools = [{ type: "function" as const, name: "weather", parameters: schema, strict: false }];
      const { output } = await respond({ input: say("Hi"), tools });
      const calls = output.filter((item) => item.type === "function_call");
      assert.deepEqual(
        calls.map((call) => JSON.parse(call.arguments)),
        cities,
      );
      const results = calls.map(({ call_id }) => ({ type: "function_call_output" as const, call_id, output: "sunny" }));
      const input = [...say("Hi"), ...(output as OpenAI.Responses.ResponseInput), ...results];
      assert.equal((await respond({ input, tools })).output_text, "Sunny in both.");
    });

    test(`a Messages tool loop ${via}`, async () => {
      const tools = [{ name: "weather", input_schema: schema }];
      const { content } = await message({ messages: say("Hi"), tools });
      const calls = content.filter((block) => block.type === "tool_use");
      assert.deepEqual(
        calls.map((call) => call.input),
        cities,
      );
      const results = calls.map((call) => ({ type: "tool_result" as const, tool_use_id: call.id, content: "sunny" }));
      const messages: Anthropic.MessageParam[] = [
        ...say("Hi"),
        { role: "assistant", content },
        { role: "user", content: results },
      ];
      assert.equal(textOf(await message({ messages, tools })), "Sunny in both.");
    });

    test(`errors raise their class ${via}`, async () => {
      for (const [key, text, error] of [
        ["wrong", "Hi", "AuthenticationError"],
        [target.spent_key, "Hi", "RateLimitError"],
        [target.key, "say 429", "RateLimitError"],
        [target.key, "say 400", "BadRequestError"],
      ] as const) {
        const failing = clients(model, stream, key);
        await assert.rejects(failing.chat({ messages: say(text) }), OpenAI[error]);
        await assert.rejects(failing.respond({ input: text }), OpenAI[error]);
        await assert.rejects(failing.message({ messages: say(text) }), Anthropic[error]);
      }
    });
  }

  test(`a stream that breaks off raises on ${model}`, async () => {
    const { chat, respond, message } = clients(model, true);
    await assert.rejects(chat({ messages: say("break off") }), /before it was complete/);
    await assert.rejects(respond({ input: "break off" }), /before it was complete/);
    await assert.rejects(message({ messages: say("break off") }), /before it was complete/);
  });
}

test("embeddings, models and counting", async () => {
  const embedded = await openAi().embeddings.create({ model: "embed", input: ["ab"] });
  assert.deepEqual(embedded.data[0]?.embedding, [2, 0.5, -0.25]);
  for (const page of [await openAi().models.list(), await claude().models.list()]) {
    assert.deepEqual(
      page.data.map((model) => model.id),
      ["chat", "embed", "messages", "responses"],
    );
  }
  assert.equal((await claude().messages.countTokens({ model: "messages", messages: say("Hi") })).input_tokens, 12);
});

for (const stream of [false, true]) {
  test(`a call that names a namespace has citations in its own protocol, stream: ${stream}`, async () => {
    const { chat, respond, message } = clients("extractive", stream);
    const [messages, grounded] = [say("How long do refunds take?"), { namespace: "help" }];
    const said = (await chat({ messages, ...grounded })).choices[0]?.message;
    assert.equal(said?.annotations?.[0]?.url_citation.url, "https://shop.example/refunds");
    assert.match(JSON.stringify((await respond({ input: messages, ...grounded })).output), /url_citation/);
    const [block] = (await message({ messages, ...grounded })).content;
    assert.equal(block?.type === "text" && block.citations?.[0]?.cited_text, "Refunds take 30 days.");
  });
}

test("the Vercel AI SDK streams from every provider protocol", async () => {
  for (const model of ["chat", "responses", "messages"])
    assert.equal(await greet(target.url, target.key, model), "Hello é日🙂 world");
});
