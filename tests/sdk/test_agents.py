"""The OpenAI Agents SDK, with its conversation kept by Whorl."""

import asyncio
import json
import os

import agents
import openai
import pytest

TARGET = json.loads(os.environ["SUITE_TARGET"])

# It would send its traces to OpenAI.
agents.set_tracing_disabled(True)


async def run(agent, text, stream, **options):
    if not stream:
        return await agents.Runner.run(agent, text, **options)
    result = agents.Runner.run_streamed(agent, text, **options)
    async for _ in result.stream_events():
        pass
    return result


@pytest.mark.parametrize("model", ["chat", "responses", "messages"])
@pytest.mark.parametrize("stream", [False, True])
def test_a_tool_loop_and_a_further_turn_send_only_what_is_new(model, stream):
    cities, sent = [], []

    @agents.function_tool
    def weather(city: str) -> str:
        """The weather in a city."""
        cities.append(city)
        return "sunny"

    async def note(request):
        sent.append(json.loads(request.content or "{}"))

    async def talk():
        http = openai.DefaultAsyncHttpxClient(event_hooks={"request": [note]})
        client = openai.AsyncOpenAI(base_url=f"{TARGET['url']}/v1", api_key=TARGET["key"], http_client=http)
        agent = agents.Agent(name="guide", tools=[weather], model=agents.OpenAIResponsesModel(model, client))
        first = await run(agent, "Oslo or Rome?", stream, auto_previous_response_id=True)
        second = await run(agent, "Sure?", stream, previous_response_id=first.last_response_id)
        stored = await client.responses.retrieve(second.last_response_id)
        await client.responses.delete(stored.id)
        with pytest.raises(openai.NotFoundError):
            await client.responses.retrieve(stored.id)
        return [first.final_output, second.final_output, stored.output_text]

    # The provider says this only if it is sent the tools' results and its own signed reasoning.
    assert asyncio.run(talk()) == ["Sunny in both."] * 3
    assert sorted(cities) == ["Oslo", "Rome"]
    assert [len(body["input"]) for body in sent[:3]] == [1, 2, 1]
