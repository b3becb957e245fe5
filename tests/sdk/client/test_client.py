"""Whorl's own Python client, as it is installed."""

import json
import os
import pickle
from datetime import datetime

import pytest
from whorl import Whorl, WhorlError

TARGET = json.loads(os.environ["SUITE_TARGET"])
whorl, admin = Whorl(TARGET["url"], TARGET["key"]), Whorl(TARGET["url"], TARGET["admin"])
HI = [{"role": "user", "content": "Hi"}]


def test_it_stores_searches_answers_and_verifies():
    assert whorl.store("py", [{"id": "a/b", "text": "Parcels ship on Fridays."}])[0]["status"] == "created"
    uploaded = whorl.upload("py-files", "a/b.md", b"## Days\n\nFridays.", url="/b", tags=["x, y"], user=None)
    assert uploaded["results"][0]["status"] == "created"
    hit = whorl.search("py-files", "Fridays", filter={"tags": ["x, y"]})[0]
    assert (hit["headings"], hit["url"]) == (["Days"], "/b#days")
    assert whorl.search("py", "parcels")[0]["document_id"] == "a/b"
    assert whorl.generate("py", "When do parcels ship?", model="extractive")["status"] == "supported"
    browser = Whorl(TARGET["url"], whorl.mint_token("ann", ["py"]))
    assert [name for name, _ in browser.stream("py", "When do parcels ship?")][-2:] == ["verification", "done"]
    assert whorl.verify("It takes 60 days.", ["It takes 30 days."])["claims"][0]["verdict"] == "contradicted"


def test_it_guards_and_runs():
    assert whorl.guard("ann@example.com", [{"kind": "pii"}])["text"] == "[EMAIL]"
    paused = whorl.run_agent("Weather?", instructions="Help.", tools=[{"name": "weather"}])
    results = [{"id": call["id"], "output": "sunny"} for call in paused["tool_calls"]]
    assert whorl.resume(paused["run_id"], results)["answer"] == "Sunny in both."
    assert whorl.run_workflow({"steps": [{"id": "a", "kind": "ai", "input": "Hi"}]})["status"] == "completed"
    assert whorl.usage()["day"]["tokens"] > 0


def test_errors_have_their_code_before_and_within_a_stream():
    with pytest.raises(WhorlError) as refused:
        whorl.search("absent", "x")
    assert (refused.value.status, refused.value.code) == (404, "NOT_FOUND")
    with pytest.raises(WhorlError) as failed:
        list(whorl.stream("help", "Refunds? break off"))
    assert (failed.value.status, failed.value.code) == (200, "PROVIDER_MALFORMED")


def test_a_refusal_says_when_its_cap_resets_whether_to_try_again_and_where_its_trace_is():
    spent = Whorl(TARGET["url"], TARGET["spent_key"])
    with pytest.raises(WhorlError) as refused:
        spent.gateway.chat(messages=HI)
    error = pickle.loads(pickle.dumps(refused.value))
    assert (error.code, error.retryable, error.details["unit"]) == ("TENANT_BUDGET_EXCEEDED", False, "tokens")
    assert error.resets_at == datetime.fromisoformat(spent.usage()["day"]["resets_at"])
    assert admin.traces.find(error.trace_id)["tenant"] == "spent"


def test_a_rate_limit_says_how_long_to_wait():
    paced = Whorl(TARGET["url"], admin.keys.create("spent", limits={"requests_per_minute": 1})["key"])
    paced.usage()
    with pytest.raises(WhorlError) as refused:
        paced.usage()
    assert refused.value.retryable and 0 < refused.value.retry_after <= 60


def test_the_admin_pages_through_a_tenants_documents_and_bills_it():
    admin.acting(actor="Zoë").tenants.put("py", limits={"daily_usd": "1"}, if_absent=True)
    assert admin.audit.list(tenant="py")["data"][0]["actor"] == "Zoë"

    own = admin.acting(tenant="py")
    own.store("docs", [{"id": it, "text": "Tea.", "tags": [it]} for it in ["a&b", "c", "d"]])
    found = own.documents.list_all("docs", limit=1, filter={"any_tags": ["a&b", "d"]})
    assert [it["id"] for it in found] == ["a&b", "d"]

    own.gateway.chat(messages=HI)
    lines = admin.billing.report(tenant="py", by="model", from_="2020-01-01")["data"]
    assert {it["model"]: it["usd"] for it in lines}["chat"] == "0.000054"
    assert "py,chat,1,40," in admin.billing.report_csv(tenant="py", by="model")


def test_an_id_cannot_leave_its_route():
    with pytest.raises(ValueError, match="path"):
        whorl.documents.delete("py", "..")


def test_a_stream_is_refused_before_it_is_paid_for_where_the_method_cannot_give_one():
    with pytest.raises(ValueError, match="_stream"):
        whorl.gateway.chat(messages=HI, stream=True)
