"""Writes docs/api-reference.md from schema/openapi.yaml."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parent.parent
SOURCE = ROOT / "schema" / "openapi.yaml"
TARGET = ROOT / "docs" / "api-reference.md"

Node = dict[str, Any]
Row = tuple[str, str, str]

LIMITS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "minLength": "length at least {}",
    "maxLength": "length at most {}",
    "maxItems": "at most {} items",
    "pattern": "matches `{}`",
    "default": "`{}` by default",
}


def resolved(spec: Node, node: Node) -> Node:
    if "$ref" not in node:
        return node
    *_, section, name = node["$ref"].split("/")
    return dict(spec["components"][section][name])


def type_of(schema: Node) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        link = f"[{name}](#{name.lower()})"
        return f"{link} of {type_of(schema['properties']['items']['items'])}" if is_page(schema) else link
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(map(type_of, choices))
    if values := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return ", ".join(f"`{json.dumps(value)}`" for value in values)
    if "items" in schema:
        return f"list of {type_of(schema['items'])}"
    if "additionalProperties" in schema:
        return f"map to {type_of(schema['additionalProperties'])}"
    kinds = schema.get("type", "anything")
    text = " or ".join(kinds) if isinstance(kinds, list) else str(kinds)
    form = schema.get("format") or schema.get("contentEncoding")
    return f"{text} ({form})" if form else text


def is_page(schema: Node) -> bool:
    return str(schema.get("$ref")).endswith("/Page") and "properties" in schema


def notes_on(schema: Node, required: bool = False) -> str:
    facts = ["required"] if required else []
    for keyword, wording in LIMITS.items():
        if keyword in schema:
            facts.append(wording.format(json.dumps(schema[keyword]).strip('"')))
    if examples := schema.get("examples"):
        facts.append("such as " + ", ".join(f"`{example}`" for example in examples))
    sentence = "; ".join(facts)
    return f"{schema.get('description', '')} {sentence[:1].upper()}{sentence[1:]}{'.' * bool(facts)}".strip()


def members_of(schema: Node, prefix: str = "") -> Iterator[Row]:
    """Those of objects without a name of their own follow their parent."""
    if "items" in schema:
        yield from members_of(schema["items"], prefix.removesuffix(".") + "[].")
    for name, member in ({} if is_page(schema) else schema.get("properties", {})).items():
        yield f"`{prefix}{name}`", type_of(member), notes_on(member, name in schema.get("required", ()))
        yield from members_of(member, f"{prefix}{name}.")


def table(heading: str, rows: list[Row]) -> Iterator[str]:
    if rows:
        cells = [(heading, "Type", "Notes"), ("---",) * 3, *rows]
        yield "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in cells)


def body(lead: str, node: Node) -> Iterator[str]:
    content = node["content"]
    if schema := content.get("application/json", {}).get("schema"):
        kind = type_of(schema)
        yield f"{lead} {'an object' if kind == 'object' else kind}."
        yield from table("Member", list(members_of(schema)))
    else:
        yield f"{lead} {' or '.join(f'`{kind}`' for kind in content)}."


def operation(spec: Node, path: str, method: str) -> Iterator[str]:
    item = spec["paths"][path]
    details = item[method]
    yield f"### `{method.upper()} {path}`"
    yield details["summary"] + (". It needs no token." if details.get("security") == [] else ".")
    if "description" in details:
        yield details["description"].strip()
    parameters = [resolved(spec, each) for each in item.get("parameters", []) + details.get("parameters", [])]
    rows = [
        (f"`{each['name']}` ({each['in']})", type_of(each["schema"]), notes_on(each["schema"] | each))
        for each in parameters
        if each["in"] != "path" or "description" in each
    ]
    yield from table("Parameter", rows)
    if "requestBody" in details:
        yield from body("Takes", resolved(spec, details["requestBody"]))
    status, response = next(iter(details["responses"].items()))
    response = resolved(spec, response)
    lead = f"{status}: {response['description']}"
    yield from body(f"{lead}, as", response) if "content" in response else [f"{lead}."]


def named_type(name: str, schema: Node) -> Iterator[str]:
    yield f"### {name}"
    members = list(members_of(schema))
    if "$ref" in schema:
        yield f"{type_of(schema)}, and these members. {notes_on(schema)}".strip()
    elif schema.get("type") != "object" or not members:
        kind = type_of(schema)
        yield f"{kind[0].upper()}{kind[1:]}. {notes_on(schema)}".strip()
    elif notes := notes_on(schema):
        yield notes
    yield from table("Member", members)


def paragraphs(spec: Node) -> Iterator[str]:
    yield "# API reference"
    yield "<!-- Written by scripts/api_reference.py from schema/openapi.yaml. -->"
    yield spec["info"]["description"].strip()
    yield "[The API](api.md) has examples. Each route may answer with a [Problem](#problem)."
    yield "## Routes"
    for path, item in spec["paths"].items():
        for method in item:
            if method != "parameters":
                yield from operation(spec, path, method)
    yield "## Types"
    for name, schema in sorted(spec["components"]["schemas"].items()):
        yield from named_type(name, schema)


def reference() -> str:
    return "\n\n".join(paragraphs(yaml.safe_load(SOURCE.read_text()))) + "\n"


if __name__ == "__main__":
    TARGET.write_text(reference())
