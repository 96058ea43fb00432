"""Swapping and skipping nodes, for `extends`, the command line and Python alike."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from flowseg.errors import Place, Problem
from flowseg.graph.language.vocabulary import Vocabulary
from flowseg.graph.node import AnyNode
from flowseg.graph.spec import Spec, Step, owner
from flowseg.graph.wiring import wire_by_type


def swapped(spec: Spec, name: str, node: AnyNode, place: Place, given: Step) -> Step:
    """The step `name` with another node.

    It keeps the wires and settings that the new node has too. A required port that is left open,
    and that `given` does not wire, takes a source upstream that fits, if only one is singled out.
    """
    old = spec.steps[name]
    wires = {port: source for port, source in old.wires.items() if port in node.ports}
    settings = {key: value for key, value in old.settings.items() if key in node.defaults}
    notes = []
    if dropped := [f"{key}={old.settings[key]}" for key in old.settings if key not in settings]:
        notes.append(f"drops {', '.join(dropped)}, which it has no setting for")
    kept = {**wires, **given.wires}
    unwired = {key: port for key, port in node.ports.items() if not (key in kept or port.optional)}
    upstream = (source for feeder in spec.upstream(name) for source in spec.sources_of(feeder))
    inferred = wire_by_type(unwired, spec.typed(upstream), partial(_singled_out, spec, name, kept))
    notes += [f'takes "{port}" from "{source}"' for port, source in inferred.wires.items()]
    if notes:
        origin = Path(place.origin)  # notes go into reports, which people pass on
        where = place._replace(origin=origin.name) if origin.is_absolute() else place
        spec.notes += (f'{where}: "{name}" is now {node.name}, and {" and ".join(notes)}.',)
    return Step(node, wires | inferred.wires, settings, {(): place}, inferred.open)


def _singled_out(
    spec: Spec, name: str, kept: Mapping[str, str], port: str, fitting: list[str]
) -> str | None:
    """The one source that the first of these signs points to. `kept` are the node's other wires."""
    # A node that gives what fits, such as a filter, takes an earlier form of it and is no witness.
    givers = set(map(owner, fitting))
    witnesses = {n: step.wires for n, step in spec.steps.items() if n not in givers and n != name}
    old = spec.steps[name].wires
    feeders = [witnesses[n] for n in map(owner, (kept or old).values()) if n in witnesses]
    usual = {spec.in_full(wires[port]) for wires in witnesses.values() if port in wires}
    at_feeders = {spec.in_full(wires[port]) for wires in feeders if port in wires}
    named_alike = {source for source in fitting if port in re.split("[./]", source)[-2:]}
    at_all_others = usual if len(usual) == 1 else set()
    set_free = {spec.in_full(source) for dropped, source in old.items() if dropped not in kept}
    for sign in (at_feeders, named_alike, at_all_others, set_free):
        fitting = [source for source in fitting if source in sign] or fitting
        if len(fitting) == 1:
            return fitting[0]
    return None


def misfits(spec: Spec, swaps: Mapping[str, Any], vocabulary: Vocabulary) -> Iterator[Problem]:
    """The swaps to a node that gives something else, each with the nodes that would fit."""
    for name, use in swaps.items():
        node = vocabulary.node(use)
        old = spec.output_port(name)
        if node and old and not are_related(given := node.first_output.type, old.type):
            fitting = [
                n for n, each in vocabulary.nodes.items() if each.first_output.type is old.type
            ]
            text = f"{node.name} gives {given.__name__}, where {old.type.__name__} is needed."
            yield Problem(
                Place(f"swap {name}"), text, f"These give it: {', '.join(sorted(fitting))}."
            )


def are_related(one: type, other: type) -> bool:
    return issubclass(one, other) or issubclass(other, one)


def stand_ins(spec: Spec, name: str) -> list[str]:
    """A node's inputs of its output's type. It can be skipped if there is exactly one."""
    step, output = spec.steps[name], spec.output_port(name)
    if step.node is None or output is None:
        return []
    wired = {port: declared for port, declared in step.node.ports.items() if port in step.wires}
    if output.variable:
        alike = [port for port, declared in wired.items() if declared.variable == output.variable]
    else:
        alike = [port for port, declared in wired.items() if issubclass(declared.type, output.type)]
    return [spec.follow(step.wires[port]) for port in alike]


def skip(spec: Spec, name: str, place: Place) -> Problem | None:
    """Remove a node, and let its one input of its output's type stand for it."""
    output, passing = spec.output_port(name), stand_ins(spec, name)
    if output is None:
        return None
    if len(passing) != 1:
        count = "several" if passing else "no"
        text = f'node "{name}" cannot be skipped: it has {count} {output.type.__name__} inputs.'
        return Problem(place, text, "Swap it, or wire the nodes after it to another source.", name)
    spec.forwards |= {name: passing[0], spec.sources_of(name)[0]: passing[0]}
    del spec.steps[name]
    spec.outputs = {
        label: source
        for label, source in spec.outputs.items()
        if owner(source) != name or source in spec.forwards
    }
    return None


def without_inputs(spec: Spec, names: Collection[str]) -> Spec:
    """Without these, and the nodes and outputs that need them. Optional ports are left open."""
    if not names:
        return spec
    spec, gone = spec.copy(), set(names)
    spec.inputs = {name: kind for name, kind in spec.inputs.items() if name not in gone}
    spec.optional -= gone
    while gone:
        spec.outputs = {key: to for key, to in spec.outputs.items() if owner(to) not in gone}
        lost, gone = gone, set()
        for name, step in list(spec.steps.items()):
            wires = {port: to for port, to in step.wires.items() if owner(to) not in lost}
            opened = [step.node.ports.get(p) for p in step.wires if step.node and p not in wires]
            spec.steps[name] = replace(step, wires=wires)
            if not all(port and port.optional for port in opened):
                del spec.steps[name]
                gone.add(name)
    return spec


def follow_forwards(spec: Spec) -> None:
    """Rewire whatever names a skipped node or an inner pipeline."""
    for name, step in spec.steps.items():
        if any(source in spec.forwards for source in step.wires.values()):
            wires = {port: spec.follow(source) for port, source in step.wires.items()}
            spec.steps[name] = replace(step, wires=wires)
    spec.outputs = {label: spec.follow(source) for label, source in spec.outputs.items()}
