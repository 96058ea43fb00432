"""Checks that no single call can fail."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import pydantic
from hypothesis.errors import UnsatisfiedAssumption

from flowseg.graph.engine.observing import listener
from flowseg.graph.node import AnyNode
from flowseg.graph.settings import Role
from flowseg.testing.calls import Call, NodeCheckError
from flowseg.testing.copies import detached
from flowseg.values.raster import Raster

Pairs = Sequence[tuple[Call, Call]]
"""Each call, after one that is like it but for its picture."""

_FEWEST_ACCEPTED = 0.2
_FAR: dict[type, list[Any]] = {int: [1, 10], float: [0.01, 1.0]}


def outputs_of(call: Call) -> Any:
    """None if it declines."""
    try:
        return call.outputs
    except UnsatisfiedAssumption:
        return None


def accepts_most(node: AnyNode, accepted: int, declined: int, what: str) -> None:
    if accepted == 0 and what == "inputs":
        detail = "it declined every input. Narrow them with inputs= or settings=."
        raise NodeCheckError(node, "running", detail)
    if accepted < _FEWEST_ACCEPTED * (accepted + declined) and not node.selective:
        detail = f"it declined {declined} of {accepted + declined} {what}."
        raise NodeCheckError(
            node, "accepts_most", f"{detail} If it means to, declare selective=True."
        )


def keeps_no_state(pristine: Any, pairs: Pairs) -> None:
    """`pristine` is a copy of the function from before its first call."""
    for earlier, call in pairs:
        used = detached(pristine)
        outputs_of(replace(earlier, function=used))
        after, alone = (replace(call, function=each) for each in (used, detached(pristine)))
        if outputs_of(after) != outputs_of(alone):
            detail = "an earlier call changed its result. Pass what it needs through a port."
            raise NodeCheckError(call.node, "keeps_no_state", detail, call)


def settings_matter(
    node: AnyNode, pairs: Pairs, fixed: Iterable[str], more: Callable[[], Pairs]
) -> None:
    """Each setting changes the result of some call, when it takes a value that another call had."""
    more = cache(more)
    for name in node.defaults:
        if name in fixed or node.roles.get(name) is Role.NO_EFFECT:
            continue
        values = _extremes(node, name, [call.settings[name] for _, call in pairs])
        if len(values) < 2 or any(_changes(call, name, values) for _, call in pairs):
            continue
        # Caps, sizes and tolerances seldom bind near their defaults.
        far = _FAR.get(type(values[0]), [])
        if not any(_changes(call, name, values + far) for call in _varied(more())):
            detail = (
                f'"{name}" changed no result, with values such as {values[0]!r} and {values[1]!r}. '
                "If it needs special inputs, give them with inputs=. If it is not meant to, mark "
                "it with Role.NO_EFFECT."
            )
            raise NodeCheckError(node, "settings_matter", detail)


def _varied(pairs: Pairs) -> Iterator[Call]:
    """Also with pictures that do not agree, as labels and truths seldom do."""
    for earlier, call in pairs:
        yield call
        pictures = [name for name, value in call.inputs.items() if isinstance(value, Raster)]
        if len(pictures) == len(call.inputs) > 1:
            yield replace(call, inputs={**call.inputs, pictures[0]: earlier.inputs[pictures[0]]})


def _extremes(node: AnyNode, name: str, seen: list[Any]) -> list[Any]:
    """A few distinct values, the lowest and the highest first."""
    numbers = [value for value in seen if type(value) in (int, float)]
    if numbers and (useful := node.useful.get(name)):
        numbers += [type(numbers[0])(end) for end in (useful.low, useful.high)]
    distinct: list[Any] = []
    for value in [*([min(numbers), max(numbers)] if numbers else []), *seen]:
        if value not in distinct:
            distinct.append(value)
    return distinct[:6]


def _result(call: Call) -> Any:
    """Its outputs and its notes."""
    notes: list[str] = []
    token = listener.set(notes.append)
    try:
        return outputs_of(call), notes
    finally:
        listener.reset(token)


def _changes(call: Call, name: str, values: list[Any]) -> bool:
    usual = _result(call.again())
    for value in values:
        try:
            settings = call.node.validate({**call.settings, name: value})
        except pydantic.ValidationError:
            continue
        if _result(replace(call, settings=settings)) != usual:
            return True
    return False
