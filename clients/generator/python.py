"""The Python client's types and routes."""

import json
import keyword
import re
import textwrap

from .description import Choice, Constant, Container, Description, Named, Record, Route, Type, capitalised

NOTICE = "Generated from docs/openapi.yaml by `python -m clients.generator`."
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None", "any": "Any"}

TYPES = f'''"""What Whorl takes and gives. {NOTICE}"""

from typing import Any, Generic, Literal, NotRequired, TypedDict, TypeVar

Item = TypeVar("Item")

class Page(TypedDict, Generic[Item]):
    data: list[Item]
    next_cursor: str | None
    warnings: NotRequired[list[str]]
'''

ROUTES = f'''"""A method for each route. {NOTICE}"""

from collections.abc import Iterator
from typing import Any, Literal, Unpack, cast

from . import types
from ._transport import Call, Group, Transport, segment
'''


def snake_case(name: str) -> str:
    return re.sub(r"[A-Z]", lambda letter: "_" + letter[0].lower(), name)


def spelled(kind: Type, module: str = "") -> str:
    match kind:
        case Constant(value):
            return f"Literal[{value!r}]"
        case Named(name):
            return module + name
        case Container(container, item):
            opening = {"list": "list[", "map": "dict[str, ", "page": f"{module}Page["}[container]
            return f"{opening}{spelled(item, module)}]"
        case Choice(options):
            constants = ", ".join(repr(it.value) for it in options if isinstance(it, Constant))
            others = [spelled(it, module) for it in options if not isinstance(it, Constant)]
            return " | ".join([f"Literal[{constants}]", *others] if constants else others)
        case _:
            return SCALARS[kind]


def comment(text: str) -> list[str]:
    return textwrap.wrap(text, 116, initial_indent="    # ", subsequent_indent="    # ")


def record(it: Record) -> str:
    # As an argument's name, a keyword such as `from` gets an underscore.
    names = [field.name + "_" * (it.is_params and keyword.iskeyword(field.name)) for field in it.fields]
    kinds = [spelled(field.type) if field.is_required else f"NotRequired[{spelled(field.type)}]" for field in it.fields]
    if any(map(keyword.iskeyword, names)):
        fields = ", ".join(f"{name!r}: {kind}" for name, kind in zip(names, kinds, strict=True))
        return f"{it.name} = TypedDict({it.name!r}, {{{fields}}})"

    lines = [f"class {it.name}(TypedDict):", *([f'    """{it.doc}"""'] if it.doc else [])]
    for field, name, kind in zip(it.fields, names, kinds, strict=True):
        lines += [*comment(field.doc), f"    {name}: {kind}"]
    return "\n".join(lines)


def methods(route: Route) -> list[str]:
    signature = ["self", *(f"{name}: {spelled(kind)}" for name, kind in route.path_params)]
    path = json.dumps(re.sub(r"{(\w+)}", r"{segment(\1)}", route.path))
    call = [json.dumps(route.method), "f" + path if route.path_params else path]
    if route.takes_file:
        signature.append("file: bytes")
    if len(signature) > 1:
        signature.append("/")
    if route.params:
        is_typed = isinstance(route.params, Named)
        signature.append(f"**params: Unpack[{spelled(route.params, 'types.')}]" if is_typed else "**params: Any")
        call.append("params")
    if route.query_beside_body:
        call.append(f"query={tuple(route.query_beside_body)!r}")
    if route.takes_file:
        call.append("file=file")

    def method(suffix: str, doc: str, reply: str, how: str) -> str:
        sent = f"self._transport.{how}(Call({', '.join(call)}))"
        return (
            f"    def {snake_case(route.name)}{suffix}({', '.join(signature)}) -> {reply}:\n"
            f'        """{doc} """\n'
            f"        return {f'cast({reply}, {sent})' if how == 'json' else sent}"
        )

    if route.reply is None:
        return [method("", route.doc, "str", "text")]
    found = [method("", route.doc, spelled(route.reply, "types."), "json")]
    if route.page_item:
        items = f"Iterator[{spelled(route.page_item, 'types.')}]"
        found.append(method("_all", "The items of every page, from `after` on", items, "items"))
    if route.has_csv:
        found.append(method("_csv", "The same as CSV", "str", "csv"))
    if route.events:
        events = " | ".join(f"tuple[Literal[{name!r}], {spelled(it, 'types.')}]" for name, it in route.events.items())
        found.append(method("_stream", "The name and the data of each event", f"Iterator[{events}]", "events"))
    return found


def types(description: Description) -> str:
    return "\n\n".join([TYPES, *map(record, description.records.values())])


def routes(description: Description) -> str:
    parts = [ROUTES]
    for name, group in description.groups().items():
        parts += [f"class {capitalised(name)}(Group):", *(it for route in group for it in methods(route))]
    parts += ["class Routes:", "    def __init__(self, transport: Transport) -> None:"]
    parts.append("\n".join(f"        self.{it} = {capitalised(it)}(transport)" for it in description.groups()))
    return "\n\n".join(parts)
