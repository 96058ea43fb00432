"""The recipes of earlier runs, from which to say why a node ran."""

from collections.abc import Mapping
from functools import cached_property

from flowseg.graph.caching import libraries
from flowseg.graph.caching.codec import digest_json
from flowseg.graph.caching.recipes import Recipe
from flowseg.graph.caching.store import Store
from flowseg.graph.plan import Task

_BASE = ""
"""Under this name are the versions that every recipe has only as a digest."""


class History:
    """Of the runs under one name. The last on the same inputs explains best, else one on any."""

    def __init__(self, store: Store, name: str, inputs: Mapping[str, str | None]) -> None:
        self._store, self._name = store, name
        self._keys = [digest_json(["history", name, scope]) for scope in (inputs, None)]
        self._on_these = self._read(self._keys[0])

    def _read(self, key: str) -> dict[str, Recipe]:
        return (self._store.peek(key) or {}) if self._name else {}

    @cached_property
    def _on_any(self) -> dict[str, Recipe]:
        return self._read(self._keys[1])

    def explain(self, task: Task, new: Recipe) -> str:
        earlier = self._on_these or self._on_any
        old = earlier.get(task.name)
        if old and old.get("base") != new["base"]:
            old = old | {"libraries": earlier.get(_BASE, {}) | old["libraries"]}
            new = new | {"libraries": libraries.base_versions() | new["libraries"]}
        return _difference(task, old, new)

    def record(self, used: Mapping[str, Recipe]) -> None:
        current = (self._on_these or self._on_any) | dict(used) | {_BASE: libraries.base_versions()}
        if self._name and current != self._on_these:
            self._store.write(self._keys[0], current)
            if _without_inputs(current) != _without_inputs(self._on_any):
                self._store.write(self._keys[1], current)


def _without_inputs(recipes: Mapping[str, Recipe]) -> dict[str, Recipe]:
    return {name: recipe | {"inputs": None} for name, recipe in recipes.items()}


def _difference(task: Task, old: Recipe | None, new: Recipe) -> str:
    """Why a task had to run, given the recipe that it had last time."""
    if old is None:
        return "no earlier run of this node is on record"
    if old["node"] != new["node"]:
        return f"node changed from {old['node']} to {new['node']}"

    def changed(part: str) -> list[str]:
        return [key for key in old[part] | new[part] if old[part].get(key) != new[part].get(key)]

    def from_to(part: str, key: str) -> str:
        return f"{key} changed from {old[part].get(key)} to {new[part].get(key)}"

    reasons = [f"setting {from_to('settings', key)}" for key in changed("settings")]
    reasons += [
        f'input {port} ("{task.wires[port]}") changed' if port in task.wires else f"{port} unwired"
        for port in changed("inputs")
    ]
    if code := changed("code"):
        reasons.append(f"code changed: {', '.join(code[:6])}")
    reasons += [f"library {from_to('libraries', key)}" for key in changed("libraries")]
    return "; ".join(reasons) or "its result was evicted from the cache, or damaged"
