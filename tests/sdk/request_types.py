"""Prints a small request for each key, type and listed value in the SDKs' request types.

Each line is JSON: the API, the keys that lead to what is probed, and the body. Every object also
gets a probe with a key that no SDK has.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from anthropic.types import message_create_params as messages
from anthropic.types.beta import message_create_params as beta_messages
from openai.types import embedding_create_params as embeddings
from openai.types.chat import completion_create_params as chat
from openai.types.responses import response_create_params as responses
from typing_extensions import TypeAliasType, get_type_hints, is_typeddict

REQUESTS = [
    ("chat", chat.CompletionCreateParamsStreaming),
    ("embeddings", embeddings.EmbeddingCreateParams),
    ("responses", responses.ResponseCreateParamsStreaming),
    ("messages", messages.MessageCreateParamsStreaming),
    ("messages", beta_messages.MessageCreateParamsStreaming),
]

# The SDK sends these as headers.
HEADERS = {"betas", "user_profile_id", "workspace_id"}

# The SDK takes any text as the `type` of these.
TYPES = {"ContextManagement": "compaction", "HostedToolReference": "web_search"}

Probe = tuple[list[str], Any]


def probes(hint: Any, key: str, outer: tuple[Any, ...]) -> Iterator[Probe]:
    """Values of this type, the simplest first. `outer` holds the objects around it."""
    origin, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, TypeAliasType):
        yield from probes(hint.__value__, key, outer)
    elif origin in (Union, UnionType):
        for member in arguments:
            yield from probes(member, key, outer)
    elif origin is Literal:
        yield from (([], value) for value in arguments)
    elif origin in (list, Iterable, Sequence):
        yield from ((keys, [item]) for keys, item in probes(arguments[0], key, outer))
    elif is_typeddict(hint):
        if hint not in outer:
            yield from objects(hint, (*outer, hint))
    elif origin is dict or hint is object:
        yield [], {"type": "function"}
    elif hint in (int, float, bool):
        yield [], hint(1)
    elif hint is not type(None):
        yield [], "https://files.example/a" if key.endswith("url") else "text"


def objects(hint: Any, outer: tuple[Any, ...]) -> Iterator[Probe]:
    fields = {key: it for key, it in get_type_hints(hint).items() if key not in HEADERS}
    if hint.__name__ in TYPES:
        fields["type"] = Literal[TYPES[hint.__name__]]
    written = get_type_hints(hint, include_extras=True)
    least = {
        key: next(probes(it, key, outer), ([], None))[1]
        for key, it in fields.items()
        if key == "type" or "Required[" in repr(written[key])[:30]
    }
    yield [], least
    yield ["unheard_of"], {**least, "unheard_of": 1}
    for key, it in fields.items():
        for keys, value in probes(it, key, outer):
            yield [key, *keys], {**least, key: value}


if __name__ == "__main__":
    for api, request in REQUESTS:
        for keys, body in probes(request, "", ()):
            print(json.dumps({"api": api, "keys": keys, "body": body}))
