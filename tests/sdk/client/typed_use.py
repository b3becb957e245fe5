"""What a user's type checker must make of the installed Python client. It is checked, and not run."""

from datetime import datetime
from typing import assert_type

from whorl import Whorl, WhorlError


def use(whorl: Whorl, error: WhorlError) -> None:
    for line in whorl.billing.report(by="model", from_="2027-01-01")["data"]:
        assert_type(line["usd"], str)
    for trace in whorl.acting(tenant="acme").traces.list_all(rating="down"):
        assert_type(trace["duration_ms"], int)
    for event in whorl.answers.create_stream(namespace="help", query="Refunds?"):
        if event[0] == "chunk":
            assert_type(event[1]["text"], str)
    assert_type(error.resets_at, datetime | None)

    whorl.traces.list(usr="ann")  # type: ignore[call-arg]
    whorl.feedback.create(trace_id="a", rating="fine")  # type: ignore[arg-type]
