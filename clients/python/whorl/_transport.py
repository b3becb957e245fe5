"""Requests and replies over HTTP."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from email.message import Message
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

from ._error import WhorlError

TRACE_ID = "x-whorl-trace-id"
CUT_OFF = {"code": "CUT_OFF", "message": "the reply ended before it was whole"}

# The fields whose names Python reserves.
RENAMED = {"from_": "from", "as_": "as"}


def segment(value: str | int) -> str:
    """A value as one part of a path."""
    if value in ("", ".", ".."):
        raise ValueError(f"{value!r} cannot be a part of a URL's path")
    return quote(str(value), safe="")


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    params: Mapping[str, object] = field(default_factory=dict)
    query: tuple[str, ...] = ()
    """Those of `params` that go in the query. Without a body of JSON, all do."""
    file: bytes | None = None

    def given(self, **more: object) -> "Call":
        return replace(self, params={**self.params, **more})

    def encoded(self) -> tuple[str, bytes | None]:
        """The query and the body."""
        params = {RENAMED.get(name, name): value for name, value in self.params.items()}
        has_json = self.method in ("POST", "PUT", "PATCH") and self.file is None
        in_query = {name: params.pop(name) for name in list(params) if name in self.query or not has_json}
        texts = {name: it if isinstance(it, str) else json.dumps(it) for name, it in in_query.items() if it is not None}
        return urlencode(texts), json.dumps(params).encode() if has_json else self.file


@dataclass(frozen=True)
class Transport:
    url: str
    headers: Mapping[str, str] = field(repr=False)
    timeout: float

    def text(self, call: Call) -> str:
        if call.params.get("stream"):
            raise ValueError("this method gives a whole reply: use its `_stream` form, or a vendor's SDK for chat")
        with self._open(call) as reply:
            return reply.read().decode()

    def json(self, call: Call) -> Any:
        # An MCP notification gets no body.
        return json.loads(self.text(call) or "{}")

    def csv(self, call: Call) -> str:
        return self.text(call.given(format="csv"))

    def items(self, call: Call) -> Iterator[Any]:
        while True:
            page = self.json(call)
            yield from page["data"]
            if page["next_cursor"] is None:
                return
            call = call.given(after=page["next_cursor"])

    def events(self, call: Call) -> Iterator[Any]:
        name = ""
        with self._open(call.given(stream=True)) as reply:
            trace_id = reply.headers[TRACE_ID]
            # A line without its end was cut off.
            for line in (it for it in reply if it.endswith(b"\n")):
                label, _, value = line.decode().rstrip("\r\n").partition(": ")
                if label == "event":
                    name = value
                elif label == "data" and name == "error":
                    raise WhorlError(200, json.loads(value)["error"], trace_id)
                elif label == "data":
                    yield name, json.loads(value)
                    if name == "done":
                        return
        raise WhorlError(200, CUT_OFF, trace_id)

    @contextmanager
    def _open(self, call: Call) -> Iterator[HTTPResponse]:
        query, body = call.encoded()
        kind = "application/json" if call.file is None else "application/octet-stream"
        url = self.url + call.path + ("?" + query if query else "")
        request = Request(url, body, {"content-type": kind}, method=call.method)
        for name, value in self.headers.items():
            # Whorl reads a header as UTF-8, and urllib writes one as Latin-1.
            request.add_unredirected_header(name, value.encode().decode("latin-1"))

        try:
            reply = urlopen(request, timeout=self.timeout)
        except HTTPError as refused:
            with refused:
                raise refusal(refused.code, refused.headers, refused.read()) from None
        except (OSError, HTTPException) as cause:
            raise WhorlError(0, {"code": "UNREACHABLE", "message": f"Whorl did not answer: {cause}"}) from cause

        with reply:
            try:
                yield reply
            except (OSError, HTTPException) as cause:
                raise WhorlError(reply.status, CUT_OFF, reply.headers[TRACE_ID]) from cause


def refusal(status: int, headers: Message, body: bytes) -> WhorlError:
    # A proxy's own page has no trace id, and may be anything.
    is_whorls = TRACE_ID in headers and headers.get_content_type() == "application/json"
    wait = headers.get("retry-after", "")
    error = json.loads(body).get("error", {}) if is_whorls else {}
    return WhorlError(status, error, headers.get(TRACE_ID), float(wait) if wait.isdecimal() else None)


class Group:
    """The routes on one subject."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
