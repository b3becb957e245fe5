"""The official Python SDKs against a running Whorl. The end-to-end tests start it, with `tests/src/actor.rs`."""

import json
import os

import anthropic
import cohere
import openai
import pydantic
import pytest

TARGET = json.loads(os.environ["SUITE_TARGET"])
GREETING = "Hello é日🙂 world"
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
HI = [{"role": "user", "content": "Hi"}]

every_provider = pytest.mark.parametrize("model", ["chat", "responses", "messages"])
both_forms = pytest.mark.parametrize("stream", [False, True])


class Place(pydantic.BaseModel):
    city: str


def open_ai(key=TARGET["key"]):
    return openai.OpenAI(base_url=f"{TARGET['url']}/v1", api_key=key, max_retries=0, _strict_response_validation=True)


def claude(key=TARGET["key"]):
    return anthropic.Anthropic(base_url=TARGET["url"], api_key=key, max_retries=0)


def chat(stream, client=None, **request):
    completions = (client or open_ai()).chat.completions
    if not stream:
        return completions.create(**request)
    with completions.stream(stream_options={"include_usage": True}, **request) as events:
        return events.get_final_completion()


def respond(stream, client=None, **request):
    responses = (client or open_ai()).responses
    if not stream:
        return responses.create(**request)
    with responses.stream(**request) as events:
        return events.get_final_response()


def message(stream, client=None, **request):
    messages = (client or claude()).messages
    if not stream:
        return messages.create(max_tokens=100, **request)
    with messages.stream(max_tokens=100, **request) as events:
        return events.get_final_message()


@every_provider
@both_forms
def test_text_and_usage(model, stream):
    completion = chat(stream, model=model, messages=HI)
    assert (completion.choices[0].message.content, completion.usage.total_tokens) == (GREETING, 47)
    response = respond(stream, model=model, input="Hi")
    assert (response.output_text, response.usage.total_tokens) == (GREETING, 47)
    reply = message(stream, model=model, messages=HI)
    assert (reply.content[0].text, reply.usage.input_tokens, reply.usage.output_tokens) == (GREETING, 40, 7)


@every_provider
@both_forms
def test_a_chat_tool_loop(model, stream):
    tools = [openai.pydantic_function_tool(Place, name="weather")]
    choice = chat(stream, model=model, messages=HI, tools=tools).choices[0]
    calls = choice.message.tool_calls
    assert choice.finish_reason == "tool_calls"
    assert [json.loads(call.function.arguments) for call in calls] == [{"city": "Oslo"}, {"city": "Rome"}]
    results = [{"role": "tool", "tool_call_id": call.id, "content": "sunny"} for call in calls]
    final = chat(stream, model=model, messages=[*HI, choice.message, *results], tools=tools)
    assert final.choices[0].message.content == "Sunny in both."


@every_provider
@both_forms
def test_a_responses_tool_loop(model, stream):
    tools = [{"type": "function", "name": "weather", "parameters": SCHEMA, "strict": False}]
    output = respond(stream, model=model, input=HI, tools=tools).output
    calls = [item for item in output if item.type == "function_call"]
    assert output[0].summary[0].text == "Two cities."
    assert [json.loads(call.arguments) for call in calls] == [{"city": "Oslo"}, {"city": "Rome"}]
    results = [{"type": "function_call_output", "call_id": call.call_id, "output": "sunny"} for call in calls]
    assert respond(stream, model=model, input=[*HI, *output, *results], tools=tools).output_text == "Sunny in both."


@every_provider
@both_forms
def test_a_messages_tool_loop(model, stream):
    tools = [{"name": "weather", "input_schema": SCHEMA}]
    reply = message(stream, model=model, messages=HI, tools=tools)
    calls = [block for block in reply.content if block.type == "tool_use"]
    assert (reply.stop_reason, reply.content[0].thinking) == ("tool_use", "Two cities.")
    assert [call.input for call in calls] == [{"city": "Oslo"}, {"city": "Rome"}]
    results = [{"type": "tool_result", "tool_use_id": call.id, "content": "sunny"} for call in calls]
    turns = [*HI, {"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
    assert message(stream, model=model, messages=turns, tools=tools).content[0].text == "Sunny in both."


@every_provider
def test_structured_output(model):
    oslo = Place(city="Oslo")
    completion = open_ai().chat.completions.parse(model=model, messages=HI, response_format=Place)
    assert completion.choices[0].message.parsed == oslo
    assert open_ai().responses.parse(model=model, input="Hi", text_format=Place).output_parsed == oslo
    assert claude().messages.parse(model=model, messages=HI, max_tokens=100, output_format=Place).parsed_output == oslo


@every_provider
@both_forms
@pytest.mark.parametrize(
    ("key", "text", "error"),
    [
        ("wrong", "Hi", "AuthenticationError"),
        (TARGET["spent_key"], "Hi", "RateLimitError"),
        (TARGET["key"], "say 429", "RateLimitError"),
        (TARGET["key"], "say 400", "BadRequestError"),
    ],
    ids=["wrong key", "spent budget", "limited provider", "rejected"],
)
def test_errors_raise_their_class(model, stream, key, text, error):
    turns = [{"role": "user", "content": text}]
    with pytest.raises(getattr(openai, error)):
        chat(stream, open_ai(key), model=model, messages=turns)
    with pytest.raises(getattr(openai, error)):
        respond(stream, open_ai(key), model=model, input=turns)
    with pytest.raises(getattr(anthropic, error)):
        message(stream, claude(key), model=model, messages=turns)


@every_provider
def test_a_stream_that_breaks_off_raises(model):
    turns = [{"role": "user", "content": "break off"}]
    with pytest.raises(openai.APIError, match="before it was complete"):
        chat(True, model=model, messages=turns)
    with pytest.raises(openai.APIError, match="before it was complete"):
        respond(True, model=model, input=turns)
    with pytest.raises(anthropic.APIError, match="before it was complete"):
        message(True, model=model, messages=turns)


def test_embeddings_models_and_counting():
    # The SDK asks for base64 and decodes it itself, which its strict validation does not allow for.
    embeddings = openai.OpenAI(base_url=f"{TARGET['url']}/v1", api_key=TARGET["key"]).embeddings
    assert embeddings.create(model="embed", input=["ab"]).data[0].embedding == [2.0, 0.5, -0.25]
    for client in (open_ai(), claude()):
        assert [model.id for model in client.models.list()] == ["chat", "embed", "messages", "responses"]
    assert claude().messages.count_tokens(model="messages", messages=HI).input_tokens == 12


@both_forms
def test_a_call_that_names_a_namespace_has_citations_in_its_own_protocol(stream):
    sentence, url = "Refunds take 30 days.", "https://shop.example/refunds"
    asked = [{"role": "user", "content": "How long do refunds take?"}]
    grounded = {"model": "extractive", "extra_body": {"namespace": "help"}}

    said = chat(stream, messages=asked, **grounded).choices[0].message
    cited = said.annotations[0].url_citation
    assert (said.content[cited.start_index : cited.end_index], cited.url) == (sentence, url)

    part = respond(stream, input=asked, **grounded).output[0].content[0]
    cited = part.annotations[0]
    assert (part.text[cited.start_index : cited.end_index], cited.url) == (sentence, url)

    block = message(stream, messages=asked, **grounded).content[0]
    cited = block.citations[0]
    assert (block.text, cited.cited_text, cited.start_char_index, cited.end_char_index) == (sentence, sentence, 17, 38)


@pytest.mark.parametrize("client", [cohere.Client, cohere.ClientV2])
def test_cohere_reranks(client):
    reranker = client(api_key=TARGET["key"], base_url=TARGET["url"])
    reply = reranker.rerank(model="chat", query="Which?", documents=["a", "longest", "long"], top_n=2)
    assert [result.index for result in reply.results] == [1, 2]
