"""The API's description, as the types and the routes that a client has."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

Schema = dict[str, Any]
Scalar = Literal["string", "integer", "number", "boolean", "null", "any"]


@dataclass(frozen=True)
class Constant:
    value: str | bool


@dataclass(frozen=True)
class Named:
    name: str


@dataclass(frozen=True)
class Container:
    kind: Literal["list", "map", "page"]
    item: "Type"


@dataclass(frozen=True)
class Choice:
    options: tuple["Type", ...]


Type = Scalar | Constant | Named | Container | Choice


@dataclass
class Field:
    name: str
    type: Type
    is_required: bool
    doc: str


@dataclass
class Record:
    name: str
    doc: str
    fields: list[Field]
    is_params: bool = False
    """It holds the named arguments of one route."""


@dataclass
class Route:
    group: str
    name: str
    doc: str
    method: str
    path: str
    path_params: list[tuple[str, Type]]
    query: list[str]
    """Those of `params` that go in the query. The others are the body."""
    params: Type | None
    needs_params: bool
    takes_file: bool
    reply: Type | None
    """Absent for a text."""
    has_csv: bool
    events: dict[str, Type] = field(default_factory=dict)

    @property
    def query_beside_body(self) -> list[str]:
        """Those of `params` that a transport must keep out of a JSON body."""
        return [] if self.method == "GET" or self.takes_file else self.query

    @property
    def page_item(self) -> Type | None:
        """What the route lists, if it replies a page at a time."""
        return self.reply.item if isinstance(self.reply, Container) and self.reply.kind == "page" else None


def capitalised(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[._]", name))


def choice(options: list[Type]) -> Type:
    flat = [it for option in options for it in (option.options if isinstance(option, Choice) else [option])]
    distinct = tuple(dict.fromkeys(flat))
    return distinct[0] if len(distinct) == 1 else Choice(distinct)


class Description:
    def __init__(self, document: Schema) -> None:
        self._document = document
        self.records: dict[str, Record] = {}
        """Each comes after those that it uses."""
        self.routes = [
            self._route(path, method, operation, item.get("parameters", []))
            for path, item in document["paths"].items()
            for method, operation in item.items()
            if method != "parameters"
        ]

    def groups(self) -> dict[str, list[Route]]:
        names = sorted({route.group for route in self.routes})
        return {name: [route for route in self.routes if route.group == name] for name in names}

    def _follow(self, node: Schema) -> Schema:
        if "$ref" not in node:
            return node
        _, _, kind, name = node["$ref"].split("/")
        found = dict(self._document["components"][kind][name])
        if kind == "schemas" and "properties" in found:
            # Its parts keep their names in every type that builds on it.
            parts = found["properties"].items()
            found["properties"] = {key: {"title": name + capitalised(key)} | part for key, part in parts}
        return found

    def _merged(self, schema: Schema) -> Schema:
        """One schema that says all that its `$ref` and its `allOf` do."""
        bases = [self._follow(schema)] if "$ref" in schema else schema.get("allOf", [])
        merged: Schema = {"properties": {}, "required": []}
        for part in [*map(self._merged, bases), schema]:
            properties, required = part.get("properties", {}), part.get("required", [])
            merged |= part | {
                "properties": merged["properties"] | properties,
                "required": merged["required"] + required,
            }
        return {key: value for key, value in merged.items() if key not in ("$ref", "allOf")}

    def _type(self, schema: Schema, name: str) -> Type:
        """`name` is for an object that has no name of its own."""
        if "$ref" in schema and "properties" not in schema:
            return self._type(self._follow(schema), schema["$ref"].split("/")[-1])

        name, schema = schema.get("title", name), self._merged(schema)
        if "enum" in schema or "const" in schema:
            values = schema.get("enum", [schema.get("const")])
            return choice(["null" if value is None else Constant(value) for value in values])

        kinds = schema.get("type", "object" if schema["properties"] else None)
        if kinds is None:
            options = schema.get("anyOf", schema.get("oneOf"))
            return choice([self._type(it, name + "Option") for it in options]) if options else "any"
        return choice([self._of_kind(it, schema, name) for it in (kinds if isinstance(kinds, list) else [kinds])])

    def _of_kind(self, kind: Scalar | Literal["array", "object"], schema: Schema, name: str) -> Type:
        if kind == "array":
            singular = name.removesuffix("s") if name.endswith("s") else name + "Item"
            return Container("list", self._type(schema.get("items", {}), singular))
        if kind != "object":
            return kind

        properties, others = schema["properties"], schema.get("additionalProperties")
        if {"data", "next_cursor"} <= properties.keys():
            return Container("page", self._type(properties["data"]["items"], name))
        if not properties or others is True:
            return Container("map", self._type(others if isinstance(others, dict) else {}, name))

        fields = [
            Field(
                key, self._type(value, name + capitalised(key)), key in schema["required"], value.get("description", "")
            )
            for key, value in properties.items()
        ]
        record = Record(name, schema.get("description", ""), fields)
        if self.records.setdefault(name, record).fields != fields:
            raise ValueError(f"two types would have the name {name}")
        return Named(name)

    def _route(self, path: str, method: str, operation: Schema, shared: list[Schema]) -> Route:
        group, name = operation["operationId"].split(".")
        title = capitalised(operation["operationId"])
        parameters = [self._follow(it) for it in shared + operation.get("parameters", [])]
        bodies = self._follow(operation.get("requestBody", {})).get("content", {})
        responses = operation["responses"]
        replies = self._follow(responses.get("200") or responses["default"])["content"]

        # A method of its own asks for each other form of a reply.
        query = [it for it in parameters if it["in"] == "query" and it["name"] != "format"]
        params = self._params(title + "Params", query, bodies.get("application/json", {}).get("schema"))
        fields = self.records[params.name].fields if isinstance(params, Named) else []
        reply = replies.get("application/json")
        events = replies.get("text/event-stream", {}).get("x-events", {})
        return Route(
            group=group,
            name=name,
            doc=operation["summary"],
            method=method.upper(),
            path=path,
            path_params=[(it["name"], self._type(it["schema"], title)) for it in parameters if it["in"] == "path"],
            query=[it["name"] for it in query],
            params=params,
            needs_params=any(it.is_required for it in fields),
            takes_file="application/octet-stream" in bodies,
            reply=reply and self._type(reply["schema"], title + "Reply"),
            has_csv="text/csv" in replies,
            events={event: self._type(data, capitalised(event) + "Event") for event, data in events.items()},
        )

    def _params(self, name: str, query: list[Schema], body: Schema | None) -> Type | None:
        """The fields of a body and the parameters of its query, as one object."""
        if body is None and not query:
            return None
        whole = self._type(self._merged(body or {}), name)
        own = self.records.pop(name).fields if isinstance(whole, Named) else []
        if body and not own:
            return whole

        fields = [it for it in own if it.name != "stream"]
        for it in query:
            schema = it.get("schema") or it["content"]["application/json"]["schema"]
            kind = self._type(schema, name + capitalised(it["name"]))
            fields.append(Field(it["name"], kind, False, it.get("description", "")))
        self.records[name] = Record(name, "", fields, is_params=True)
        return Named(name)
