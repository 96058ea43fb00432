"""The least change to a pipeline file's data with which it gives another Spec."""

import copy
from collections.abc import Callable, Collection, Mapping
from typing import Any

from flowseg.graph.node import as_json
from flowseg.graph.spec import Spec, Step

Data = dict[str, Any]

_ROUNDS = 5
"""A swap may infer wires, and dropping a key may bare an inherited one. The next round sees it."""


def restated(data: Data, wanted: Spec, base: Spec, read: Callable[[Data], Spec]) -> Data:
    """`base` is what the file extends, and `read` gives its Spec. Inputs cannot be changed."""
    data = copy.deepcopy(data)
    for _ in range(_ROUNDS):
        present = read(data)
        for name in {**present.steps, **wanted.steps}:
            _restate_node(data, name, *(spec.steps.get(name) for spec in (present, wanted, base)))
        _restate(data, ["outputs"], present.outputs, wanted.outputs, base.outputs)
    return data


def _restate_node(
    data: Data, name: str, present: Step | None, wanted: Step | None, inherited: Step | None
) -> None:
    entry = (data.get("nodes") or {}).get(name)
    if wanted is None:
        if entry is None:
            _put(data, ["nodes", name], None)
        else:
            _drop(data, ["nodes", name])
        return
    assert wanted.node
    if present is None or present.node is not wanted.node:
        _put(data, ["nodes", name, "use"], wanted.node.name)
        if inherited and inherited.node is wanted.node:
            _drop(data, ["nodes", name, "use"])
        return
    wires = inherited.wires if inherited else {}
    _restate(data, ["nodes", name, "in"], present.wires, wanted.wires, wires)
    _restate(data, ["nodes", name, "with"], *map(settings_of, (present, wanted, inherited)))


def settings_of(step: Step | None) -> Data:
    """As a file would hold them, with the defaults."""
    if not (step and step.node):
        return {}
    defaults = {key: value for key, value in step.node.defaults.items() if value is not ...}
    return {**as_json(defaults), **step.settings}


def _restate(
    data: Data,
    trail: list[str],
    present: Mapping[str, Any],
    wanted: Mapping[str, Any],
    inherited: Mapping[str, Any],
) -> None:
    for key in {**present, **wanted}:
        if key in present and key in wanted and present[key] == wanted[key]:
            continue
        is_needless = key not in wanted or (key in inherited and inherited[key] == wanted[key])
        if not (is_needless and _drop(data, [*trail, key])):
            _put(data, [*trail, key], wanted.get(key))


def skips_in(data: Data) -> list[str]:
    return [
        name for name, entry in (data.get("nodes") or {}).items() if entry and entry.get("skip")
    ]


def with_skips(data: Data, names: Collection[str]) -> Data:
    """With these nodes skipped, and no others."""
    data = copy.deepcopy(data)
    for name in set(skips_in(data)) - set(names):
        _drop(data, ["nodes", name, "skip"])
    for name in names:
        _put(data, ["nodes", name, "skip"], True)
    return data


def _put(data: Data, trail: list[str], value: Any) -> None:
    *way, last = trail
    for key in way:
        data[key] = data.get(key) or {}
        data = data[key]
    data[last] = value


def _drop(data: Data | None, trail: list[str]) -> bool:
    """Whether it was there. What it leaves empty goes too."""
    first, *rest = trail
    if not data or first not in data or (rest and not _drop(data[first], rest)):
        return False
    if not (rest and data[first]):
        del data[first]
    return True
