"""A checked pipeline, cut down to what was asked for and put in running order."""

import copy
import heapq
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from flowseg.graph.node import AnyNode, as_json
from flowseg.graph.settings import paths_in
from flowseg.graph.spec import Spec, owner
from flowseg.graph.value import Value


@dataclass(frozen=True)
class Task:
    name: str
    node: AnyNode
    wires: Mapping[str, str]
    settings: Mapping[str, Any]
    """Validated, with defaults filled in."""
    gives: Mapping[str, type[Value]]
    """The type of each output, by source."""
    label: str = ""
    """Its name in its own pipeline, which is not its name in a merged plan."""

    @cached_property
    def feeders(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(owner, self.wires.values())))

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        """The files and folders that its settings name."""
        return tuple(paths_in([self.settings[name] for name in self.node.path_settings]))

    def fetched(self) -> Sequence[Path]:
        """The files that its node finds for itself, downloaded if need be."""
        return self.node.fetches(self.settings) if self.node.fetches else ()

    def fresh_settings(self) -> Mapping[str, Any]:
        """For a call that might change them. Numbers and text need no copy."""
        is_plain = all(
            isinstance(each, int | float | str | None) for each in self.settings.values()
        )
        return self.settings if is_plain else copy.deepcopy(self.settings)

    def covers(self, name: str) -> bool:
        """Whether a file is one of its paths, or lies within one."""
        if not self.paths or "\0" in name:
            return False
        file = Path(os.path.realpath(name))
        return any(file.is_relative_to(os.path.realpath(path)) for path in self.paths)

    def __getstate__(self) -> dict[str, Any]:
        # Without what was worked out from the settings, since a worker has its own paths.
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def settings_json(self) -> dict[str, Any]:
        found = {name: as_json(value) for name, value in self.settings.items()}
        for name, value in self.settings.items():
            if isinstance(value, set | frozenset):
                found[name].sort(key=repr)
        return found


@dataclass(frozen=True)
class Plan:
    inputs: Mapping[str, type[Value]]
    tasks: Mapping[str, Task]
    wanted: Mapping[str, str]
    """The sources to return, by the names that they are returned under."""

    @property
    def users_nodes(self) -> set[AnyNode]:
        return {task.node for task in self.tasks.values() if not task.node.built_in}

    @cached_property
    def users(self) -> Mapping[str, int]:
        """For each task and input, how many tasks and wanted values need it."""
        feeders = [feeder for task in self.tasks.values() for feeder in task.feeders]
        return Counter([*feeders, *map(owner, self.wanted.values())])

    def require_installed(self) -> None:
        """Raise UsageError if a node needs a module that is missing."""
        for task in self.tasks.values():
            if task.node.needs:
                task.node.require_installed()

    def prepare(self) -> None:
        """Download what is missing, so that a batch does so once, or fails before it starts."""
        self.require_installed()
        for task in self.tasks.values():
            if task.node.fetches:
                task.fetched()


def make_plan(spec: Spec, wanted: Mapping[str, str]) -> Plan:
    """Plan a Spec in which `problems_in` found nothing."""
    ends = set(map(owner, wanted.values()))
    needed = {*ends, *spec.upstream(*ends)}
    types: dict[str, type[Value] | None] = {}
    tasks = {}
    for name in _running_order(spec):
        if name in needed and (step := spec.steps.get(name)) and step.node:
            wires = {port: spec.in_full(step.wires[port]) for port in sorted(step.wires)}
            gives = {out: spec.type_of(out, types) or Value for out in spec.sources_of(name)}
            settings = step.node.validate(step.settings)
            tasks[name] = Task(name, step.node, wires, settings, gives, label=name)
    inputs = {name: kind for name, kind in spec.inputs.items() if kind and name in needed}
    return Plan(inputs, tasks, {label: spec.in_full(source) for label, source in wanted.items()})


def _running_order(spec: Spec) -> Iterator[str]:
    """As written, except that each node waits for those that it takes."""
    position = {name: index for index, name in enumerate([*spec.inputs, *spec.steps])}
    sorter = TopologicalSorter(spec.feeders())
    sorter.prepare()
    ready: list[tuple[int, str]] = []
    while sorter.is_active():
        for name in sorter.get_ready():
            heapq.heappush(ready, (position[name], name))
        _, first = heapq.heappop(ready)
        sorter.done(first)
        yield first
