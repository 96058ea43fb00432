"""A pipeline as written: flat, and not yet checked."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from flowseg.errors import Place, suggest
from flowseg.graph.node import AnyNode, Port
from flowseg.graph.value import Value


@dataclass(frozen=True)
class Step:
    """One use of a node. A source is "name", or "name.output" for one of several outputs."""

    node: AnyNode | None
    """None if it could not be found, which has been reported already."""
    wires: Mapping[str, str]
    settings: Mapping[str, Any]
    places: Mapping[tuple[str, ...], Place] = field(compare=False)
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict, compare=False)
    """The sources that would fit each port that a swap left open."""

    def place(self, *address: str) -> Place:
        return self.places.get(address) or self.places[()]


@dataclass
class Spec:
    description: str = ""
    inputs: dict[str, type[Value] | None] = field(default_factory=dict)
    steps: dict[str, Step] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    optional: frozenset[str] = frozenset()
    """The inputs that need not be given."""
    places: dict[tuple[str, ...], Place] = field(default_factory=dict, compare=False)
    forwards: dict[str, str] = field(default_factory=dict, compare=False)
    """The sources that stand for skipped nodes and for pipelines used as nodes."""
    nested: dict[str, Mapping[str, str]] = field(default_factory=dict, compare=False)
    """The wires of each pipeline that is used as a node, for when it is swapped."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """What swaps did beyond what was asked."""

    def copy(self) -> "Spec":
        parts = vars(self).items()
        return Spec(**{name: part.copy() if type(part) is dict else part for name, part in parts})  # type: ignore[arg-type]

    def follow(self, source: str) -> str:
        for _ in self.forwards:  # bounded, since forwards may form a cycle
            if source not in self.forwards:
                break
            source = self.forwards[source]
        return source

    def output_port(self, source: str) -> Port | None:
        """The declared output that a source names. A bare name means a node's first output."""
        name, _, output = source.partition(".")
        node = self.steps[name].node if name in self.steps else None
        if node is None:
            return None
        return node.outputs.get(output) if output else node.first_output

    def type_of(self, source: str, known: dict[str, type[Value] | None]) -> type[Value] | None:
        """The type that a source gives, or None if a mistake hides it. `known` is a memo."""
        trail: dict[str, None] = {}
        while source not in known and source not in trail:
            trail[source] = None
            output = self.output_port(source)
            if output is None or output.variable is None:
                known[source] = output.type if output else self.inputs.get(source)
                break
            step = self.steps[owner(source)]
            assert step.node is not None
            ports = step.node.ports.items()
            bound = next(n for n, p in ports if p.variable == output.variable and not p.optional)
            source = step.wires.get(bound, "")
        known.update(dict.fromkeys(trail, known.get(source)))
        return known[source]

    def gives(self, source: str, kind: type[Value]) -> bool:
        """Whether a source is known to give this type."""
        return issubclass(self.type_of(source, {}) or object, kind)

    def typed(self, sources: Iterable[str]) -> dict[str, type[Value]]:
        """Those whose types are known, in order."""
        known: dict[str, type[Value] | None] = {}
        return {source: kind for source in sources if (kind := self.type_of(source, known))}

    def sources_of(self, name: str) -> list[str]:
        """Every source that a node or an input provides."""
        node = self.steps[name].node if name in self.steps else None
        return [f"{name}.{output}".rstrip(".") for output in (node.outputs if node else [""])]

    def in_full(self, source: str) -> str:
        """A node's name alone stands for its first output."""
        return source if "." in source else self.sources_of(source)[0]

    def feeders(self) -> dict[str, list[str]]:
        """The nodes and inputs that each node takes."""
        return {name: list(map(owner, step.wires.values())) for name, step in self.steps.items()}

    def upstream(self, *names: str) -> Iterator[str]:
        """The nodes and inputs that feed these nodes, nearest first."""

        def feeders_of(name: str) -> Iterable[str]:
            return map(owner, self.steps[name].wires.values()) if name in self.steps else ()

        return _reached(names, feeders_of)

    def downstream(self, name: str) -> Iterator[str]:
        """The nodes that a node or an input feeds, nearest first."""
        feeders = self.feeders()
        return _reached([name], lambda given: (n for n in feeders if given in feeders[n]))

    def suggest(self, wrong: str) -> str:
        """A mend for a name that is no node's here. It is often the name of a node's type."""
        for name, step in islice(self.steps.items(), 200):
            if step.node and step.node.name == wrong:
                return f'Did you mean "{name}", which uses {wrong}?'
        return suggest(wrong, [*self.steps, *self.inputs])

    def missing(self, source: str) -> tuple[str, str] | None:
        """What is wrong with a source, and the mend, if it names nothing."""
        name = owner(source)
        if name not in self.steps and name not in self.inputs:
            several = [other for other in self.forwards if owner(other) == name]
            mend = suggest(source, several) if several else self.suggest(source)
            return f'there is no node or input "{source}".', mend
        is_unknown = name in self.steps and self.steps[name].node is None
        if source != name and not is_unknown and source not in self.sources_of(name):
            return f'there is no output "{source}".', suggest(source, self.sources_of(name))
        return None


def owner(source: str) -> str:
    """The node or input that a source belongs to."""
    return source.partition(".")[0]


def _reached(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> Iterator[str]:
    queue = list(starts)
    seen = set(queue)
    for current in queue:
        for other in neighbours(current):
            if other not in seen:
                seen.add(other)
                queue.append(other)
                yield other
