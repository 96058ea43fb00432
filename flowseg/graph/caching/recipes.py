"""What a result is made from, and so its cache key."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

from flowseg.base import source
from flowseg.graph.caching import codec, libraries, named_files, purity
from flowseg.graph.caching.fingerprint import Fingerprint, fingerprint, fingerprint_of_patches
from flowseg.graph.node import AnyNode
from flowseg.graph.plan import Plan, Task
from flowseg.graph.value import Value

Recipe = dict[str, Any]
_UNWATCHED = nullcontext()


class UncacheableError(Exception):
    """No key can be trusted to stand for this result."""


class Recipes:
    """The recipes of one run. Code is fingerprinted afresh for each run, as it may have changed."""

    def __init__(self, outlive_process: bool = True) -> None:
        """Keys that do not outlive the process are of flowseg as it is loaded, not as on disk."""
        self._outlive_process = outlive_process
        self._watches: dict[str, purity.Watch] = {}
        self._fingerprints: dict[AnyNode, Fingerprint] = {}
        self._files: dict[str, dict[str, Any]] = {}

    @cached_property
    def _source(self) -> str | None:
        return source.digest() if self._outlive_process else source.digest_as_first_read()

    @cached_property
    def _base(self) -> str:
        return codec.digest_json(libraries.base_versions())

    @cached_property
    def _patches(self) -> Fingerprint:
        """What users' code has replaced in the libraries that built-in nodes call."""
        return fingerprint_of_patches(source.library_names())

    def fingerprint(self, node: AnyNode) -> Fingerprint:
        if node not in self._fingerprints:
            self._fingerprints[node] = fingerprint_of(node)
        return self._fingerprints[node]

    def watch(self, task: Task) -> AbstractContextManager[None]:
        """For a task to run within. What it is seen to do counts against its recipe."""
        if task.node.built_in:
            return _UNWATCHED
        self._watches[task.name] = purity.Watch(task, self.fingerprint(task.node))
        return self._watches[task.name]

    def key_of_input(self, identity: str) -> str:
        return codec.digest_json(["input", identity, self._patches.code])

    def of(self, task: Task, identities: Mapping[str, str | None]) -> Recipe:
        found = self.fingerprint(task.node)
        if self._source is None:
            raise UncacheableError("flowseg's source has changed since it was loaded")
        if not task.node.built_in and (outside := purity.outside_input(task, found)):
            raise UncacheableError(outside)
        if (watch := self._watches.get(task.name)) and watch.doubt:
            raise UncacheableError(watch.doubt)
        if obstacle := found.obstacle or self._patches.obstacle:
            raise UncacheableError(obstacle)
        files = named_files.identities(task)
        if self._files.setdefault(task.name, files) != files:
            raise UncacheableError("a file that it reads changed during the run")
        for wired in task.wires.values():
            if identities[wired] is None:
                raise UncacheableError(f'"{wired}" cannot be identified')
        return {
            "node": task.node.name,
            "settings": task.settings_json | files,
            "inputs": {port: identities[wired] for port, wired in task.wires.items()},
            "code": {"flowseg": self._source, **self._patches.code, **found.code},
            "base": self._base,
            "libraries": self._patches.libraries | found.libraries,
        }

    def signature(self, plan: Plan, inputs: Mapping[str, str | None]) -> str | None:
        """One digest of all that a plan's results depend on, found without running it."""
        if not self._outlive_process and source.digest() is None:  # signatures go to disk
            return None
        identities = dict(inputs)
        try:
            for task in plan.tasks.values():
                key = codec.digest_json(self.of(task, identities))
                identities |= identities_by_recipe(task, key)
        except UncacheableError:
            return None
        return codec.digest_json({label: identities[each] for label, each in plan.wanted.items()})


def fingerprint_of(node: AnyNode) -> Fingerprint:
    """What a node adds to flowseg's own source and libraries."""
    if not node.built_in:
        return fingerprint(node)
    return Fingerprint(libraries=libraries.optional_versions(*node.needs))


def identities_by_recipe(task: Task, key: str) -> dict[str, str]:
    return {given: f"{key}.{index}" for index, given in enumerate(task.gives)}


def identify(value: Value) -> str | None:
    """A value's identity by content, with the code of any user's types in it."""
    found = [fingerprint(kind) for kind in dict.fromkeys(_users_types(value))]
    try:
        content = codec.digest(value)
    except codec.UnstorableError:
        return None
    if any(each.obstacle for each in found):
        return None
    parts = [[each.code, each.libraries] for each in found]
    return codec.digest_json([content, parts]) if parts else content


def _users_types(content: Any) -> Iterator[type]:
    if isinstance(content, Value):
        home = sys.modules.get(type(content).__module__)
        if not (home and source.covers(vars(home))):
            yield type(content)
        content = content.contents()
    if isinstance(content, dict | tuple):
        for part in content.values() if isinstance(content, dict) else content:
            yield from _users_types(part)
