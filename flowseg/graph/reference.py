"""Descriptions of nodes, made from their declarations."""

import json
from collections.abc import Sequence
from typing import Any

from flowseg.graph.node import AnyNode, as_json
from flowseg.graph.settings import Useful

_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_TYPES = {"string": "text", "boolean": "true or false", "array": "list", "object": "mapping"}


def settings_table(node: AnyNode) -> list[list[str]]:
    """A header, then each setting's name, default, values and meaning."""
    schemas = node.settings_model.model_json_schema()["properties"]
    rows = [
        [
            name,
            "required" if default is ... else json.dumps(as_json(default)).replace('"', ""),
            _values(schemas[name]),
            _useful(node.useful.get(name)),
            schemas[name].get("description", ""),
        ]
        for name, default in node.defaults.items()
    ]
    return [["Setting", "Default", "Values", "Useful", "Meaning"], *rows] if rows else []


_DECLARED = {
    "prefilter": "It is a prefilter.",
    "resizes": "It changes the size.",
    "masks": "It may mask pixels.",
    "rejects": "It may take labels away.",
}


def description(node: AnyNode) -> str:
    """Its docstring, and what it declares."""
    declared = [f"`{name}` is {role.value}." for name, role in node.roles.items()]
    declared += [text for name, text in _DECLARED.items() if getattr(node, name)]
    declared += [f"It needs {remedy}." for remedy in dict.fromkeys(node.needs.values())]
    return f"{node.doc}\n\n{' '.join(declared)}".strip()


def _useful(useful: Useful | None) -> str:
    if useful is None:
        return ""
    span = f"{useful.low:.10g} to {useful.high:.10g}"
    return f"{span}, log" if useful.log else span


def _values(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_values, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return ", ".join(map(str, schema.get("enum") or [schema["const"]]))
    bounds = ", ".join(f"{sign} {schema[key]:g}" for key, sign in _BOUNDS.items() if key in schema)
    kind = "path" if schema.get("format") == "path" else str(schema.get("type", "any"))
    return f"{_TYPES.get(kind, kind)} {bounds}".strip()


def markdown(nodes: Sequence[AnyNode]) -> str:
    parts = [
        "# Node reference",
        "Written by `flowseg nodes --markdown`. A `?` marks an optional port.",
        'Useful values are those worth trying; with "log", their ratios matter.',
        "A resolution is the smallest difference in a channel that matters: 1 ΔE in CIELAB.",
    ]
    for node in nodes:
        parts += [f"## {node.name}", f"`{node!r}`", description(node).replace("*", r"\*")]
        if table := settings_table(node):
            table.insert(1, ["---"] * len(table[0]))
            parts.append("\n".join(f"| {' | '.join(row)} |".replace("*", r"\*") for row in table))
    return "\n\n".join(parts) + "\n"
