"""The rules that a pipeline must meet before anything runs, one function a rule."""

import re
from collections.abc import Collection, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any

import pydantic

from flowseg.errors import Place, Problem, suggest
from flowseg.graph.node import AnyNode
from flowseg.graph.spec import Spec, Step
from flowseg.graph.value import Value

_MOST_CYCLES = 10


def problems_in(spec: Spec, nodes: Collection[AnyNode]) -> Iterator[Problem]:
    """`nodes` are those that a mend may suggest."""
    types: dict[str, type[Value] | None] = {}
    for name, step in spec.steps.items():
        found = list(_unknown_sources(spec, step))
        if name in spec.inputs:
            found.append(Problem(step.place(), "an input has the same name.", "Rename one."))
        if step.node is not None:
            found += _unknown_or_open_ports(name, step, step.node)
            found += _wrong_types(spec, step, step.node, types, nodes)
            found += _bad_settings(step, step.node)
        for problem in found:
            yield problem._replace(text=f'node "{name}": {problem.text}', node=name)
    yield from _cycles(spec)
    yield from _bad_outputs(spec)


def _unknown_sources(spec: Spec, step: Step) -> Iterator[Problem]:
    for port, source in step.wires.items():
        if fault := spec.missing(source):
            yield Problem(step.place("in", port), f'port "{port}": {fault[0]}', fault[1])


def _unknown_or_open_ports(name: str, step: Step, node: AnyNode) -> Iterator[Problem]:
    for port in step.wires:
        if port not in node.ports:
            mend = 'Settings go under "with".' if port in node.defaults else ""
            text = f'{node.name} has no port "{port}".'
            yield Problem(step.place("in", port), text, mend or suggest(port, node.ports))
    for port, declared in node.ports.items():
        if port in step.wires or declared.optional:
            continue
        if choices := step.choices.get(port):
            text = f'port "{port}" is not wired, and {len(choices)} sources fit. Add one of these:'
            lines = (f"in: {{{port}: {each}}}   (--set {name}.{port}={each})" for each in choices)
            yield Problem(step.place(), text, "\n  ".join(islice(lines, 12)))
        else:
            mend = f"Add in: {{{port}: SOURCE}}, from a node that gives {declared.type.__name__}."
            yield Problem(step.place(), f'port "{port}" is not wired.', mend)


def _wrong_types(
    spec: Spec,
    step: Step,
    node: AnyNode,
    types: dict[str, type[Value] | None],
    nodes: Collection[AnyNode],
) -> Iterator[Problem]:
    for port, source in step.wires.items():
        given = spec.type_of(source, types)
        if port in node.ports and given and not issubclass(given, wanted := node.ports[port].type):
            text = f'port "{port}" takes {wanted.__name__}, but "{source}" gives {given.__name__}.'
            yield Problem(step.place("in", port), text, _bridge(given, wanted, nodes))


def _bridge(given: type[Value], wanted: type[Value], nodes: Collection[AnyNode]) -> str:
    bridges = []
    for node in nodes:
        required = [port.type for port in node.ports.values() if not port.optional]
        gives = node.first_output.type
        if len(required) == 1 and issubclass(given, required[0]) and issubclass(gives, wanted):
            bridges.append(node.name)
    if bridges:
        return f"Put {' or '.join(sorted(bridges)[:3])} between them."
    return f"Wire it to a node that gives {wanted.__name__}."


def _bad_settings(step: Step, node: AnyNode) -> Iterator[Problem]:
    try:
        node.validate(step.settings)
    except pydantic.ValidationError as error:
        faults: dict[str, list[Any]] = {}
        for fault in error.errors():
            faults.setdefault(str(fault["loc"][0]) if fault["loc"] else "", []).append(fault)
        for key, found in faults.items():
            yield _bad_setting(step.place("with", key), node, key, step.settings.get(key), found)


def _bad_setting(place: Place, node: AnyNode, key: str, value: Any, faults: list[Any]) -> Problem:
    decimal_comma = "Write decimals with a point, as in 1.5."
    if key not in node.defaults:
        mend = 'Ports go under "in".' if key in node.ports else suggest(key, node.defaults)
        if key.isdigit() and value is None:  # {sigma: 1,5} reads as sigma: 1 and a key 5
            return Problem(place, f'the comma before "{key}" splits a number.', decimal_comma)
        return Problem(place, f'{node.name} has no setting "{key}".', mend)
    if faults[0]["type"] == "missing" and len(faults[0]["loc"]) == 1:
        return Problem(place, f'setting "{key}" has no default.', f"Add with: {{{key}: VALUE}}.")
    demands = ", or ".join(dict.fromkeys(fault["msg"].removeprefix("Input ") for fault in faults))
    mend = re.sub("^should", "It should", f"{demands}.").replace("a valid boolean", "true or false")
    if isinstance(value, str) and "," in value and value.replace(",", "").lstrip("-").isdigit():
        mend = decimal_comma
    return Problem(place, f'setting "{key}" cannot be {value!r:.60}.', mend)


def _cycles(spec: Spec) -> Iterator[Problem]:
    feeders = spec.feeders()
    for _ in range(_MOST_CYCLES):
        try:
            TopologicalSorter(feeders).prepare()
        except CycleError as error:
            names = error.args[1][:-1]
        else:
            return
        start = names.index(min(names))
        chain = " -> ".join([*names[start:], *names[: start + 1]])
        mend = "Wire one of them to an earlier node."
        text = f"the nodes form a cycle: {chain}."
        yield Problem(spec.steps[names[start]].place(), text, mend, names[start])
        feeders |= {name: [] for name in names}


def _bad_outputs(spec: Spec) -> Iterator[Problem]:
    for label, source in spec.outputs.items():
        if fault := spec.missing(source):
            place = spec.places["outputs", label]
            yield Problem(place, f'output "{label}": {fault[0]}', fault[1])
