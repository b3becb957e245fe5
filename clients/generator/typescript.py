"""The TypeScript client's types and routes."""

import json
import re

from .description import Choice, Constant, Container, Description, Named, Record, Route, Type, capitalised

NOTICE = "Generated from docs/openapi.yaml by `python -m clients.generator`."
SCALARS = {"integer": "number", "any": "unknown"}

TYPES = f"""// What Whorl takes and gives. {NOTICE}

export type Page<Item> = {{ data: Item[]; next_cursor: string | null; warnings?: string[] }};"""

ROUTES = f"""// A method for each route. {NOTICE}

import {{ Group, segment, type Transport }} from "./transport.js";
import type * as types from "./types.js";"""


def spelled(kind: Type, module: str = "") -> str:
    match kind:
        case Constant(value):
            return json.dumps(value)
        case Named(name):
            return module + name
        case Container("list", item):
            return f"({spelled(item, module)})[]"
        case Container(container, item):
            opening = "Record<string, " if container == "map" else f"{module}Page<"
            return f"{opening}{spelled(item, module)}>"
        case Choice(options):
            return " | ".join(dict.fromkeys(spelled(it, module) for it in options))
        case _:
            return SCALARS.get(kind, kind)


def comment(text: str) -> str:
    return f"/** {text} */\n" if text else ""


def record(it: Record) -> str:
    fields = "".join(
        f"{comment(field.doc)}{field.name}{'' if field.is_required else '?'}: {spelled(field.type)};\n"
        for field in it.fields
    )
    return f"{comment(it.doc)}export type {it.name} = {{\n{fields}}};"


def methods(route: Route) -> list[str]:
    signature = [f"{name}: {spelled(kind)}" for name, kind in route.path_params]
    path = re.sub(r"{(\w+)}", r"${segment(\1)}", route.path)
    call = [f'method: "{route.method}"', f"path: `{path}`" if route.path_params else f'path: "{path}"']
    if route.takes_file:
        signature.append("file: Blob")
        call.append("file")
    if route.params:
        signature.append(f"params: {spelled(route.params, 'types.')}{'' if route.needs_params else ' = {}'}")
        call.append("params")
    if route.query_beside_body:
        call.append(f"query: {json.dumps(route.query_beside_body)}")

    def method(suffix: str, doc: str, reply: str, how: str) -> str:
        return (
            f"{comment(doc)}{route.name}{suffix}({', '.join(signature)}): {reply} {{\n"
            f"return this.transport.{how}({{ {', '.join(call)} }});\n}}"
        )

    if route.reply is None:
        return [method("", route.doc, "Promise<string>", "text")]
    found = [method("", route.doc, f"Promise<{spelled(route.reply, 'types.')}>", "json")]
    if route.page_item:
        items = f"AsyncGenerator<{spelled(route.page_item, 'types.')}>"
        found.append(method("All", "The items of every page, from `after` on", items, "items"))
    if route.has_csv:
        found.append(method("Csv", "The same as CSV", "Promise<string>", "csv"))
    if route.events:
        events = " | ".join(f'({{ event: "{name}" }} & {spelled(it, "types.")})' for name, it in route.events.items())
        found.append(method("Stream", "Each event. Leaving the loop stops it", f"AsyncGenerator<{events}>", "events"))
    return found


def types(description: Description) -> str:
    return "\n\n".join([TYPES, *map(record, description.records.values())])


def routes(description: Description) -> str:
    parts = [ROUTES]
    for name, group in description.groups().items():
        parts.append(f"export class {capitalised(name)} extends Group {{")
        parts += [*(it for route in group for it in methods(route)), "}"]
    fields = "".join(f"readonly {it}: {capitalised(it)};\n" for it in description.groups())
    made = "".join(f"this.{it} = new {capitalised(it)}(transport);\n" for it in description.groups())
    parts.append(f"export class Routes {{\n{fields}\nconstructor(transport: Transport) {{\n{made}}}\n}}")
    return "\n\n".join(parts)
