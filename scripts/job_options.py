"""Writes the job options of common/protocol/job_options.cpp into the API's schema and the Python client.

Run it after scripts/build, and then api_reference.py.
"""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SCHEMA = ROOT / "schema" / "openapi.yaml"
PYTHON = ROOT / "python" / "src" / "traygrid" / "_submit" / "option_table.py"

Option = dict[str, Any]

SCHEMAS: dict[str, dict[str, object]] = {
    "text": {"type": "string"},
    "integer": {"type": "integer"},
    "size": {"type": "integer", "minimum": 0},
    "duration": {"type": "number", "exclusiveMinimum": 0},
    "flag": {"type": "boolean"},
    "texts": {"$ref": "#/components/schemas/Texts"},
    "variables": {"type": "object", "additionalProperties": {"type": "string"}},
    "jobs": {"type": ["array", "integer", "null"], "items": {"type": "integer"}},
    "shares": {"$ref": "#/components/schemas/Shares"},
}
ANNOTATIONS = {
    "text": "str",
    "integer": "int",
    "size": "Size",
    "duration": "Time",
    "flag": "bool",
    "texts": "Texts",
    "variables": "Mapping[str, object]",
    "jobs": "Jobs",
    "shares": "Paths",
}


def schema_of(option: Option) -> str:
    schema = dict(SCHEMAS[option["type"]])
    if option["choices"]:
        schema = {"enum": [*option["choices"], "", None]}
    elif option["type"] in ("integer", "duration") and not option["fallback"]:
        schema["type"] = [schema["type"], "null"]
    if option["least"] is not None:
        schema |= {"minimum": option["least"], "maximum": option["most"]}
    scope = "" if option["scope"] == "any" else f" It is only for {option['scope']}s."
    default = f" The default is {option['fallback']}." if option["fallback"] else ""
    schema["description"] = f"{option['help']}.{scope}{default}"
    return json.dumps(schema)


def schema_text(options: list[Option]) -> str:
    """The schema as it is, but for the lines between the two marks."""
    members = {option["member"]: schema_of(option) for option in options}
    lines = [f"{name}: {schema}" for name, schema in members.items() if "." not in name]
    lines += ["needs:", "  type: object", "  properties:"]
    lines += [f"    {name.partition('.')[2]}: {schema}" for name, schema in members.items() if "." in name]
    block = "".join(f"        {line}\n" for line in lines)
    marks = r"(# scripts/job_options.py writes the lines from here\.\n).*?( *# It ends here\.)"
    return re.sub(marks, lambda found: found[1] + block + found[2], SCHEMA.read_text(), flags=re.S)


def python_text(options: list[Option]) -> str:
    rows, arguments = [], []
    for option in options:
        keyword = option["name"].replace("-", "_")
        annotation = f"Literal{option['choices']}" if option["choices"] else ANNOTATIONS[option["type"]]
        row = (keyword, *(option[key] for key in ("member", "type", "scope", "help")))
        rows.append(f"    JobOption{row!r},\n")
        if option["scope"] != "app":
            arguments.append(f"    {keyword}: {annotation} | None\n")
    return f'''"""scripts/job_options.py writes this file."""
# fmt: off
# ruff: noqa: E501

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypedDict

from .._quantities import Size, Time
from .option_types import JobOption, Jobs, Paths, Texts

JOB_OPTIONS = (
{"".join(rows)})


class CommandOptions(TypedDict, total=False):
{"".join(arguments)}'''


def texts(program: Path) -> dict[Path, str]:
    options = json.loads(subprocess.check_output([program, "--job-options"]))
    return {SCHEMA: schema_text(options), PYTHON: python_text(options)}


if __name__ == "__main__":
    for path, text in texts(ROOT / "build" / "bin" / "traygrid").items():
        path.write_text(text)
