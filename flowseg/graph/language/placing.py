"""Where a node may go in a pipeline, and the patches that put it there or take it away."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

from flowseg.graph.language.edits import are_related, stand_ins
from flowseg.graph.node import AnyNode
from flowseg.graph.spec import Spec, owner
from flowseg.graph.value import Value
from flowseg.graph.wiring import wire_by_type

Patch = dict[str, Any]


def addition(spec: Spec, node: AnyNode, after: str | None) -> Patch:
    nearest = [after, *spec.upstream(after)] if after else []
    offers = _sources_of(spec, [*nearest, *reversed(spec.steps), *spec.inputs])
    return {"nodes": {free_name(spec, node.name): _entry(spec, node, offers)}}


def insertion(spec: Spec, node: AnyNode, source: str, name: str | None, port: str) -> Patch:
    """The new node's other ports take the nearest sources before the wire's end."""
    earlier = [*(spec.upstream(name) if name else ()), owner(source), *spec.upstream(owner(source))]
    entry = _entry(spec, node, _sources_of(spec, earlier))
    ports = sorted(node.ports, key=lambda key: node.ports[key].optional)
    if taker := next((key for key in ports if spec.gives(source, node.ports[key].type)), None):
        entry["in"][taker] = source
    added = free_name(spec, node.name)
    nodes = {added: entry}
    if name is None:
        return {"nodes": nodes, "outputs": {port: added}}
    return {"nodes": nodes | {name: {"in": {port: added}}}}


def removal(spec: Spec, name: str) -> Patch:
    """An output that nothing can stand for stays, as a problem to mend."""
    passing = stand_ins(spec, name)
    heirs = {spec.in_full(name): passing[0]} if len(passing) == 1 else {}

    def rewired(wires: Mapping[str, str]) -> dict[str, str | None]:
        return {key: heirs.get(spec.in_full(to)) for key, to in wires.items() if owner(to) == name}

    later = {other: {"in": rewired(step.wires)} for other, step in spec.steps.items()}
    outputs = {label: source for label, source in rewired(spec.outputs).items() if source}
    return {"nodes": later | {name: None}, "outputs": outputs}


def free_name(spec: Spec, stem: str) -> str:
    taken = {*spec.steps, *spec.inputs, *spec.nested, *map(owner, spec.forwards)}
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([stem], numbered) if name not in taken)


def needed_by(spec: Spec, name: str | None, port: str) -> type[Value]:
    """The type that a node's port takes. An output, with no name, is to keep its type."""
    if name is None:
        return spec.type_of(spec.outputs.get(port, ""), {}) or Value
    node = spec.steps[name].node
    return node.ports[port].type if node and port in node.ports else Value


def givers(kind: type[Value], nodes: Mapping[str, AnyNode]) -> list[str]:
    """The nodes that may give this type, or one like it."""
    return sorted(use for use, node in nodes.items() if are_related(node.first_output.type, kind))


def sources_for(spec: Spec, name: str | None, port: str) -> list[str]:
    later = {name, *spec.downstream(name)} if name else set()
    offers = _sources_of(spec, [each for each in [*spec.inputs, *spec.steps] if each not in later])
    wanted = needed_by(spec, name, port)
    return [source for source, kind in spec.typed(offers).items() if issubclass(kind, wanted)]


def can_be_wired(spec: Spec, name: str) -> bool:
    """Whether each port of a node has a source that fits, or a choice of them, if it needs one."""
    step = spec.steps[name]
    assert step.node
    return all(
        spec.gives(step.wires[key], port.type)
        if key in step.wires
        else port.optional or step.choices.get(key)
        for key, port in step.node.ports.items()
    )


def _sources_of(spec: Spec, names: Iterable[str]) -> list[str]:
    return [source for name in names for source in spec.sources_of(name)]


def _entry(spec: Spec, node: AnyNode, offers: Iterable[str]) -> dict[str, Any]:
    required = {name: port for name, port in node.ports.items() if not port.optional}
    return {"use": node, "in": wire_by_type(required, spec.typed(offers)).wires}
