"""Holds OTLP exports to OpenTelemetry's own definitions, and prints their spans as JSON.

Each argument is a file with one request's body, whose extension is `json` or `pb`.
"""

import base64
import importlib
import json
import sys
from pathlib import Path

from google.protobuf import json_format, unknown_fields
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.semconv._incubating.attributes.gen_ai_attributes import (
    GenAiOperationNameValues,
    GenAiProviderNameValues,
)

GROUPS = ["gen_ai", "http", "error", "enduser", "service", "server", "telemetry"]
MODULES = [importlib.import_module(f"opentelemetry.semconv._incubating.attributes.{it}_attributes") for it in GROUPS]
NAMES = {value for module in MODULES for name, value in vars(module).items() if name.isupper()}
VALUES = {"gen_ai.operation.name": GenAiOperationNameValues, "gen_ai.provider.name": GenAiProviderNameValues}


def with_base64_ids(fields):
    """OTLP's JSON differs from Protobuf's own only in that ids are hex."""
    for name in fields.keys() & {"traceId", "spanId", "parentSpanId"}:
        fields[name] = base64.b64encode(bytes.fromhex(fields[name])).decode()
    return fields


def read(path):
    if path.suffix == ".pb":
        return ExportTraceServiceRequest.FromString(path.read_bytes())
    fields = json.loads(path.read_bytes(), object_hook=with_base64_ids)
    return json_format.ParseDict(fields, ExportTraceServiceRequest())


def plain(value):
    held = getattr(value, value.WhichOneof("value"))
    return [plain(item) for item in held.values] if value.HasField("array_value") else held


def checked_attributes(holder):
    assert not unknown_fields.UnknownFieldSet(holder)
    found = {pair.key: plain(pair.value) for pair in holder.attributes}
    assert len(found) == len(holder.attributes)
    for name, value in found.items():
        assert name in NAMES or name.startswith("whorl."), name
        if name in VALUES:
            VALUES[name](value)
    return found


def checked(span):
    assert (len(span.trace_id), len(span.span_id)) == (16, 8)
    assert 0 < span.start_time_unix_nano <= span.end_time_unix_nano
    ids = {"trace": span.trace_id.hex(), "id": span.span_id.hex(), "parent": span.parent_span_id.hex()}
    return {"name": span.name, "kind": span.SpanKind.Name(span.kind), **ids, **checked_attributes(span)}


spans = []
for argument in sys.argv[1:]:
    for batch in read(Path(argument)).resource_spans:
        assert "service.name" in checked_attributes(batch.resource)
        spans += [checked(span) for scope in batch.scope_spans for span in scope.spans]
print(json.dumps(spans))
