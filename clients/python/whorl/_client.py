"""The client: every route in its group, and short forms of the commonest."""

from collections.abc import Iterator
from typing import Any, Self, cast

from . import types
from ._routes import Routes
from ._transport import Call, Transport, segment

Json = dict[str, Any]


class Whorl(Routes):
    """`key` is a tenant's key, a browser token or the admin token. `timeout` is the longest silence, in seconds."""

    def __init__(self, url: str, key: str, timeout: float = 600, headers: dict[str, str] | None = None) -> None:
        self._key, self._headers = key, headers or {}
        sent = {"authorization": f"Bearer {key.strip()}", **self._headers}
        self._transport = Transport(url.rstrip("/"), sent, timeout)
        super().__init__(self._transport)

    def acting(
        self,
        *,
        tenant: str | None = None,
        user: str | None = None,
        actor: str | None = None,
        idempotency_key: str | None = None,
    ) -> Self:
        """A client whose calls name the admin's tenant, an end user, who makes a change, or their one request."""
        named = {
            "x-whorl-tenant": tenant,
            "x-whorl-user": user,
            "x-whorl-actor": actor,
            "idempotency-key": idempotency_key,
        }
        headers = self._headers | {name: value for name, value in named.items() if value is not None}
        return type(self)(self._transport.url, self._key, self._transport.timeout, headers)

    def store(self, namespace: str, documents: list[types.Document]) -> list[types.DocumentResult]:
        return self.documents.store(namespace, documents=documents)["results"]

    def upload(self, namespace: str, name: str, file: bytes, **fields: Any) -> types.DocumentsUploadReply:
        """The extension of `name` tells the format. `None` lifts a restriction."""
        given: Json = {field: "" if value is None else value for field, value in fields.items()}
        return self.documents.upload(namespace, name, file, **given)

    def search(self, namespace: str, query: str, **options: Any) -> list[types.Hit]:
        return self.documents.search(namespace, query=query, **options)["hits"]

    def generate(self, namespace: str, query: str, **options: Any) -> types.Answer:
        return self.answers.create(namespace=namespace, query=query, **options)

    def stream(self, namespace: str, query: str, **options: Any) -> Iterator[tuple[str, Any]]:
        return self.answers.create_stream(namespace=namespace, query=query, **options)

    def verify(self, answer: str, evidence: list[str]) -> types.AnswersVerifyReply:
        return self.answers.verify(answer=answer, evidence=evidence)

    def guard(self, text: str, guardrails: list[types.Guardrail] | None = None) -> types.GuardVerdict:
        reply = self.guardrails.check(text=text, guardrails=guardrails)
        return cast(types.GuardVerdict, reply)

    def run_agent(self, input: str | list[Json], **agent: Any) -> types.Run:
        return self.agents.run(input=input, **agent)

    def run_workflow(
        self, workflow: str | types.Workflow, inputs: Json | None = None, run_id: str | None = None
    ) -> types.Run:
        named: Json = {} if run_id is None else {"run_id": run_id}
        return self.workflows.run(workflow=workflow, inputs=inputs or {}, **named)

    def resume(self, run_id: str, results: list[types.ResumptionResult] | None = None) -> types.Run:
        return self.runs.resume(run_id, results=results or [])

    def mint_token(self, user: str, namespaces: list[str], **claims: Any) -> str:
        return self.tokens.create(user=user, namespaces=namespaces, **claims)["token"]

    def usage(self) -> types.BillingUsageReply:
        return self.billing.usage()

    def call(self, route: list[str], body: Json | None = None, method: str | None = None) -> Json:
        """Any route under `/v1`, by its segments. For a GET, `body` is the query."""
        path = "/".join(["/v1", *map(segment, route)])
        return dict(self._transport.json(Call(method or ("GET" if body is None else "POST"), path, body or {})))
