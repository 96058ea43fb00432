"""check_node, which draws the calls and runs all checks on them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import hypothesis
from hypothesis import strategies as st

from flowseg.errors import UsageError, suggest
from flowseg.graph.engine.observing import listener
from flowseg.graph.node import AnyNode, Node
from flowseg.testing import across_calls
from flowseg.testing.calls import Call, NodeCheckError
from flowseg.testing.checks import CHECKS
from flowseg.testing.copies import detached
from flowseg.testing.drawn_settings import as_strategy, settings_of
from flowseg.testing.laws import Law, suited_to
from flowseg.testing.scenes import scenes
from flowseg.testing.strategies import values
from flowseg.values import Features

_LARGE: list[dict[str, Any]] = [
    {"shape": (24, 300), "patches": 400, "noise": 0.02, "masked_share": 0},
    {"shape": (300, 24), "patches": 400, "noise": 0.003, "masked_share": 0.05},
    {"shape": (260, 270), "patches": 6, "noise": 0.02, "masked_share": 0},
]
"""Past what a byte can count, in width, height, labels and area."""
_ROOMY = {"shape": (130, 140), "patches": 12, "masked_share": 0}
"""For settings that do nothing in a tiny picture."""


def check_node(
    node: AnyNode,
    *,
    laws: Iterable[Law] = (),
    inputs: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    examples: int = 50,
) -> None:
    """Test a node on drawn inputs and settings. Raises NodeCheckError with a small example.

    `laws` are functions of a Call, beside those that suit the node's types. `inputs` and `settings`
    override what is drawn, by name, each with a strategy or a fixed value.
    """
    if not isinstance(node, Node):
        raise UsageError(f"{node!r} is not a node. Declare it with @flowseg.node.")
    node.require_installed()
    inputs, settings = inputs or {}, settings or {}
    for given, known in ((inputs, node.ports), (settings, node.defaults)):
        for name in given:
            if name not in known:
                raise UsageError(f'{node.name} has no "{name}" to override. {suggest(name, known)}')
    checks = list(dict.fromkeys([*CHECKS, *laws, *suited_to(node)]))
    pristine = detached(node.function)

    silence = listener.set(lambda note: None)
    try:
        small, declined = _checked(
            _pairs(node, inputs, settings, {}), checks, examples, shrinks=True
        )
        across_calls.accepts_most(node, len(small), declined, "inputs")
        large = []
        # Inputs that are given have sizes of their own, which the drawn ones must go on fitting.
        for changes in [] if inputs else _LARGE:
            accepted, count = _checked(
                _pairs(node, inputs, settings, changes), checks, 3, shrinks=False
            )
            large += accepted
            across_calls.accepts_most(node, len(accepted), count, "pictures over 256 pixels across")
        across_calls.keeps_no_state(pristine, small[:20])
        more = _pairs(node, inputs, settings, {} if inputs else _ROOMY)
        across_calls.settings_matter(
            node, small + large, settings, lambda: _checked(more, CHECKS[:1], 60, shrinks=False)[0]
        )
    finally:
        listener.reset(silence)


def _checked(
    pairs: st.SearchStrategy[tuple[Call, Call]],
    checks: Sequence[Law],
    examples: int,
    *,
    shrinks: bool,
) -> tuple[list[tuple[Call, Call]], int]:
    """The pairs whose second call passed the checks, and how many were declined."""
    accepted: list[tuple[Call, Call]] = []
    declined = 0

    @hypothesis.settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        phases=[hypothesis.Phase.generate, *[hypothesis.Phase.shrink] * shrinks],
    )
    @hypothesis.given(pairs)
    def check(pair: tuple[Call, Call]) -> None:
        nonlocal declined
        call = pair[1]
        for law in checks:
            try:
                law(call)
            except hypothesis.errors.UnsatisfiedAssumption:
                declined += law is checks[0]
                if shrinks:
                    raise
                return
            except NodeCheckError as error:
                error.call = call
                raise
            except AssertionError as error:
                raise NodeCheckError(call.node, law.__name__, str(error), call) from error
        accepted.append(pair)

    with suppress(hypothesis.errors.Unsatisfiable):
        check()
    return accepted, declined


@st.composite
def _pairs(
    draw: st.DrawFn,
    node: AnyNode,
    inputs: Mapping[str, Any],
    settings: Mapping[str, Any],
    changes: Mapping[str, Any],
) -> tuple[Call, Call]:
    """A call, after one that is like it but for its picture."""
    kinds = [port.type for port in node.ports.values() if issubclass(port.type, Features)]
    scene = draw(scenes(next((kind for kind in kinds if kind is not Features), Features)))
    scene = replace(scene, **changes)
    drawn, earlier = dict[str, Any](), dict[str, Any]()
    for name, port in node.ports.items():
        is_absent = port.optional and name not in inputs and draw(st.booleans())
        for found, each in ((drawn, scene), (earlier, replace(scene, seed=scene.seed + 4))):
            strategy = as_strategy(inputs[name]) if name in inputs else values(port.type, each)
            found[name] = None if is_absent else draw(strategy)
    chosen = draw(settings_of(node, scene.channels, settings))
    return Call(node, earlier, chosen), Call(node, drawn, chosen)
