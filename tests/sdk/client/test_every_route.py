"""A call of every route through the Python client. Each reply must fit the description that its type comes from."""

import json
import os
import re
from contextlib import suppress

import pytest
import yaml
from jsonschema import Draft202012Validator
from whorl import Whorl, WhorlError
from whorl._transport import Transport

TARGET = json.loads(os.environ["SUITE_TARGET"])
admin = Whorl(TARGET["url"], TARGET["admin"])
DESCRIPTION = yaml.safe_load(admin.health.description())
OPERATIONS = {
    (method.upper(), path): operation
    for path, item in DESCRIPTION["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
}
HI = [{"role": "user", "content": "Hi"}]


def operation_of(call):
    fitting = [
        it for it in OPERATIONS if it[0] == call.method and re.fullmatch(re.sub("{.*?}", "[^/]+", it[1]), call.path)
    ]
    return OPERATIONS[min(fitting, key=lambda it: it[1].count("{"))]


def content_of(call):
    responses = operation_of(call)["responses"]
    response = responses.get("200") or responses["default"]
    if "$ref" in response:
        response = DESCRIPTION["components"]["responses"][response["$ref"].split("/")[-1]]
    return response["content"]


def check(value, schema):
    Draft202012Validator({"components": DESCRIPTION["components"], **schema}).validate(value)


@pytest.fixture
def called(monkeypatch):
    names, text, events = set(), Transport.text, Transport.events

    def checked_text(transport, call):
        names.add(operation_of(call)["operationId"])
        reply = text(transport, call)
        if "application/json" in content_of(call):
            check(json.loads(reply), content_of(call)["application/json"]["schema"])
        return reply

    def checked_events(transport, call):
        for name, data in events(transport, call):
            check(data, content_of(call)["text/event-stream"]["x-events"][name])
            yield name, data

    monkeypatch.setattr(Transport, "text", checked_text)
    monkeypatch.setattr(Transport, "events", checked_events)
    return names


def documents(whorl):
    whorl.namespaces.put("docs", language="en")
    for text in ["Refunds take 10 days.", "Refunds take 30 days."]:
        whorl.documents.store("docs", documents=[{"id": "refunds", "text": text}])
    whorl.documents.upload("docs", "days.md", b"# Days\n\nParcels ship on Fridays.", tags=["a"])
    whorl.documents.patch("docs", "refunds", title="Refunds")
    whorl.documents.restore("docs", "refunds", version=1, as_="old")
    whorl.documents.get("docs", "old")
    whorl.documents.versions("docs", "refunds")
    whorl.documents.list("docs", text=True)
    whorl.documents.search("docs", query="refunds", expand_parents=True)
    whorl.documents.delete("docs", "old")
    whorl.documents.delete_many("docs", ids=["days.md"])
    whorl.facts.remember("people", user="ann", facts=["Ann lives in Porto", "Ann lives in Graz"])
    whorl.namespaces.list()
    whorl.namespaces.reindex("docs")
    whorl.namespaces.compact("people")
    whorl.namespaces.delete("people")


def answers(whorl):
    asked = {"namespace": "docs", "query": "How long do refunds take?", "model": "extractive", "conversation": "c"}
    list(whorl.answers.create_stream(**asked))
    trace_id = whorl.answers.create(**asked)["trace_id"]
    whorl.feedback.create(trace_id=trace_id, rating="down", comment="Too slow.")
    whorl.gaps.get(whorl.gaps.list()["data"][0]["id"])
    whorl.traces.get(trace_id)
    admin.traces.find(trace_id)
    whorl.conversations.list()
    whorl.conversations.get("c")
    whorl.conversations.delete("c")
    whorl.answers.verify(answer="It takes 30 days.", evidence="It takes 30 days.")
    whorl.guardrails.check(texts=["ann@example.com"], guardrails=[{"kind": "pii"}])
    whorl.mcp.send(jsonrpc="2.0", id=1, method="tools/list")
    whorl.tokens.create(user="ann", namespaces=["docs"])
    whorl.users.erase("ann")


def prompts_and_evals(whorl):
    whorl.prompts.add_version("reply", template="Be warm.")
    whorl.prompts.put_version("reply", 2, template="Be {{how}}.", variables={"how": {"default": "brisk"}})
    for version in [1, 2]:
        whorl.prompts.set_label("reply", "live", version=version)
    whorl.prompts.roll_back("reply", "live", from_=2)
    whorl.prompts.list()
    whorl.prompts.get("reply")
    whorl.prompts.versions("reply")
    whorl.prompts.get_version("reply", 2)
    whorl.prompts.render("reply", label="live")
    whorl.gateway.chat(messages=HI, prompt="reply")

    suite = {
        "name": "s",
        "target": {"kind": "chat"},
        "cases": [{"id": "a", "input": "Hi", "expect": {"contains": "Bye"}}],
    }
    run = whorl.evals.begin(suite=suite, prompt="reply@2")["id"]
    whorl.evals.advance(run)
    whorl.evals.get(run)
    whorl.evals.begin(**whorl.evals.order(run))
    whorl.evals.list()
    whorl.evals.suites()
    whorl.evals.delete(run)
    whorl.prompts.delete_label("reply", "live")
    whorl.prompts.delete("reply")


def runs(whorl):
    whorl.agents.put("helper", instructions="Help.", tools=[{"name": "weather"}])
    whorl.agents.list()
    whorl.agents.get("helper")
    whorl.agents.run(input="Refunds?", instructions="Help.", namespace="docs", policy="annotate")
    _, paused = list(whorl.agents.run_stream(agent="helper", input="Weather?"))[-1]
    whorl.runs.get(paused["run_id"])
    whorl.runs.resume(paused["run_id"], results=[{"id": it["id"], "output": "sunny"} for it in paused["tool_calls"]])
    whorl.runs.delete(paused["run_id"])
    whorl.agents.delete("helper")

    whorl.workflows.put("greet", steps=[{"id": "a", "kind": "ai", "input": "Hi"}])
    whorl.workflows.list()
    whorl.workflows.get("greet")
    whorl.workflows.run(workflow="greet")
    list(whorl.workflows.run_stream(workflow="greet"))
    whorl.workflows.delete("greet")


def gateway(whorl):
    whorl.models.get(whorl.models.list()["data"][0]["id"])
    response = whorl.gateway.responses(input="Hi")["id"]
    whorl.gateway.get_response(response)
    whorl.gateway.delete_response(response)
    whorl.gateway.messages(messages=HI, max_tokens=50)
    whorl.gateway.count_tokens(model="messages", messages=HI)
    whorl.gateway.embeddings(model="embed", input="Hi")
    whorl.gateway.moderations(input="Hi", guardrails=[{"kind": "pii"}])
    whorl.gateway.rerank(model="chat", query="Hi", documents=["Hello"])
    whorl.gateway.rerank_v2(model="chat", query="Hi", documents=["Hello"])


def books(whorl):
    admin.tenants.patch("tour", limits={"daily_tokens": 0})
    with pytest.raises(WhorlError):
        whorl.gateway.chat(messages=HI)
    whorl.traces.list()
    whorl.billing.usage()
    admin.billing.caps()
    admin.billing.events(tenant="tour")
    admin.billing.report(by="day,month,model,provider,project,key,user,prompt,route,eval")
    admin.reservations.list("tour")
    with suppress(WhorlError):
        admin.reservations.release("tour", "none-is-open")
    admin.audit.list()
    admin.maintenance.run()


def test_every_route_has_a_method_whose_reply_fits_its_type(called):
    for probe in [admin.health.live, admin.health.ready, admin.health.metrics, admin.health.description]:
        probe()
    admin.tenants.defaults()
    admin.tenants.put("tour", traces={"text": True})
    key = admin.keys.create("tour", name="server")
    for part in [documents, answers, prompts_and_evals, runs, gateway, books]:
        part(Whorl(TARGET["url"], key["key"]))
    admin.keys.list("tour")
    admin.keys.revoke("tour", key["id"])
    admin.tenants.list()
    admin.tenants.get("tour")
    admin.tenants.delete("tour")

    assert called == {it["operationId"] for it in OPERATIONS.values()}
