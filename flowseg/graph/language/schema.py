"""A JSON Schema of pipeline files, with which editors complete node names, ports and settings."""

from typing import Any

from flowseg.graph.language.loader import NodeEntry, PipelineFile
from flowseg.graph.language.vocabulary import Vocabulary
from flowseg.graph.node import AnyNode


def pipeline_schema(vocabulary: Vocabulary) -> dict[str, Any]:
    nodes = dict(sorted(vocabulary.nodes.items()))
    definitions: dict[str, Any] = {}
    named = [{"enum": list(vocabulary.pipelines)}, {"type": "string", "pattern": "[./]"}]
    entry = NodeEntry.model_json_schema()
    entry["type"] = ["object", "null"]
    entry["properties"]["use"]["anyOf"] = [
        *({"const": name, "description": node.summary} for name, node in nodes.items()),
        *named,
    ]
    entry["allOf"] = [_rule(node, definitions) for node in nodes.values()]
    schema = PipelineFile.model_json_schema()
    parts = schema["properties"]
    parts["extends"]["anyOf"] = named
    types = [name + mark for name in sorted(vocabulary.types) for mark in ("", "?")]
    parts["inputs"]["anyOf"][0]["additionalProperties"] = {"enum": [*types, None]}
    parts["nodes"]["anyOf"][0]["additionalProperties"] = entry
    dialect = "http://json-schema.org/draft-07/schema#"
    return {"$schema": dialect, **schema, "title": "flowseg pipeline", "definitions": definitions}


def _rule(node: AnyNode, definitions: dict[str, Any]) -> dict[str, Any]:
    template = f"#/definitions/{node.name}.{{model}}"
    settings = node.settings_model.model_json_schema(ref_template=template)
    definitions |= {f"{node.name}.{name}": part for name, part in settings.pop("$defs", {}).items()}
    settings.pop("required", None)  # a file that it extends may have given them
    ports = {
        name: {"type": ["string", "null"], "description": port.type.__name__}
        for name, port in node.ports.items()
    }
    return {
        "if": {"type": "object", "properties": {"use": {"const": node.name}}, "required": ["use"]},
        "then": {
            "properties": {
                "in": {"properties": ports, "additionalProperties": False},
                "with": settings | {"type": ["object", "null"]},
            }
        },
    }
