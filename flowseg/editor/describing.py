"""The graph and the nodes' declarations, as the page needs them."""

from functools import cache
from typing import Any

from flowseg.draft import Draft
from flowseg.editor.outbox import Message
from flowseg.graph import reference
from flowseg.graph.language.restating import settings_of
from flowseg.graph.node import AnyNode
from flowseg.graph.settings import Useful
from flowseg.graph.spec import Spec


def graph_of(draft: Draft) -> Message:
    spec = draft.spec
    inputs = [
        {"name": name, "gives": kind.__name__, "isOptional": name in spec.optional}
        for name, kind in spec.typed(spec.inputs).items()
    ]
    problems = [
        {"node": each.node, "text": each.text, "mend": each.mend} for each in draft.problems
    ]
    nodes = [_node(draft, name) for name in _reading_order(spec)]
    return {"inputs": inputs, "nodes": nodes, "outputs": spec.outputs, "problems": problems}


def _node(draft: Draft, name: str) -> Message:
    step = draft.spec.steps[name]
    return {
        "name": name,
        "use": step.node and step.node.name,
        "wires": dict(step.wires),
        "settings": settings_of(step),
        "defaults": draft.defaults(name),
        "isSkipped": name in draft.skipped,
    }


def _reading_order(spec: Spec) -> list[str]:
    """As written, but with each node just after any later ones that it takes. It bears cycles."""
    feeders, order = spec.feeders(), []
    stack = [(name, False) for name in reversed(spec.steps)]
    while stack:
        name, is_ready = stack.pop()
        if is_ready:
            order.append(name)
        elif name in feeders:
            stack += [(name, True), *((other, False) for other in reversed(feeders.pop(name)))]
    return order


def summary_of(node: AnyNode) -> Message:
    return {"name": node.name, "summary": node.summary, "signature": repr(node)[len(node.name) :]}


@cache
def declaration_of(node: AnyNode) -> Message:
    schema = node.settings_model.model_json_schema()
    settings = [
        {"name": name, **_control(own, schema.get("$defs", {}), node.useful.get(name))}
        for name, own in schema["properties"].items()
    ]
    ports = [
        {"name": name, "type": port.type.__name__, "isOptional": port.optional}
        for name, port in node.ports.items()
    ]
    more = reference.description(node).partition("\n\n")[2]
    return summary_of(node) | {"more": more, "ports": ports, "settings": settings}


def _control(schema: dict[str, Any], shared: dict[str, Any], useful: Useful | None) -> Message:
    """A number, a switch, a choice, text, or else anything that YAML can hold."""
    members = [
        shared[each["$ref"].rpartition("/")[2]] if "$ref" in each else each
        for each in schema.get("anyOf", [schema])
    ]
    own = [each for each in members if each.get("type") != "null"]
    types = {str(each.get("type")) for each in own}
    control = {"help": schema.get("description", ""), "isNullable": len(own) < len(members)}
    if all("enum" in each or "const" in each for each in own):
        choices = [choice for each in own for choice in each.get("enum") or [each["const"]]]
        return control | {"kind": "choice", "choices": choices}
    if types == {"boolean"} and control["isNullable"]:
        return control | {"kind": "choice", "choices": [True, False]}
    if types <= {"integer", "number"}:
        low, high = own[0].get("minimum"), own[0].get("maximum")
        if not useful and None not in (low, high) and low < high:
            useful = Useful(low, high)
        span = useful and vars(useful)
        return control | {"kind": "number", "isWhole": types == {"integer"}, "useful": span}
    kinds = {"boolean": "switch", "string": "text", "array": "list"}
    return control | {"kind": kinds.get(types.pop(), "any") if len(types) == 1 else "any"}
