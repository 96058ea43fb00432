"""check_node, and the checks that every node must pass."""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import hypothesis
import numpy as np
from hypothesis import strategies as st

from flowseg.base import threads
from flowseg.errors import UsageError, suggest
from flowseg.graph.caching import codec
from flowseg.graph.caching.disk import Cache
from flowseg.graph.engine.observing import listener
from flowseg.graph.node import AnyNode, Node
from flowseg.graph.value import VALUE_TYPES, qualified_name
from flowseg.testing.calls import Call, NodeCheckError, arrays_in
from flowseg.testing.drawn_settings import as_strategy, settings_of
from flowseg.testing.scenes import scenes
from flowseg.testing.strategies import values
from flowseg.values import Features, Labels, Table
from flowseg.values.raster import Raster

Law = Callable[[Call], None]


def check_node(
    node: AnyNode,
    *,
    laws: Iterable[Law] = (),
    inputs: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    examples: int = 50,
) -> None:
    """Test a node on drawn inputs and settings. Raises NodeCheckError with a small example.

    `laws` are further functions of a Call, such as `flowseg.testing.laws.DENSITY`. `inputs` and
    `settings` override what is drawn, by name, each with a strategy or a fixed value.
    """
    if not isinstance(node, Node):
        raise UsageError(f"{node!r} is not a node. Declare it with @flowseg.node.")
    node.require_installed()
    for given, known in ((inputs, node.ports), (settings, node.defaults)):
        for name in given or ():
            if name not in known:
                raise UsageError(f'{node.name} has no "{name}" to override. {suggest(name, known)}')
    checks = [*CHECKS, *laws]

    @hypothesis.settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
    )
    @hypothesis.given(_calls(node, inputs or {}, settings or {}))
    def check(call: Call) -> None:
        for law in checks:
            try:
                law(call)
            except NodeCheckError as error:
                error.call = call
                raise
            except AssertionError as error:
                raise NodeCheckError(node, law.__name__, str(error), call) from error

    silence = listener.set(lambda note: None)
    try:
        check()
    except hypothesis.errors.Unsatisfiable:
        detail = "it declined every input. Narrow them with inputs= or settings=."
        raise NodeCheckError(node, "running", detail) from None
    finally:
        listener.reset(silence)


@st.composite
def _calls(
    draw: st.DrawFn, node: AnyNode, inputs: Mapping[str, Any], settings: Mapping[str, Any]
) -> Call:
    kinds = [port.type for port in node.ports.values() if issubclass(port.type, Features)]
    scene = draw(scenes(next((kind for kind in kinds if kind is not Features), Features)))
    drawn = {}
    for name, port in node.ports.items():
        strategy = as_strategy(inputs[name]) if name in inputs else values(port.type, scene)
        is_absent = port.optional and name not in inputs and draw(st.booleans())
        drawn[name] = None if is_absent else draw(strategy)
    return Call(node, drawn, draw(settings_of(node, scene.channels, settings)))


def _under_mask(value: Any, fill: Callable[[Any], Any]) -> Any:
    """A raster with `fill(array)` at its masked pixels. Anything else is returned as it is."""
    if not isinstance(value, Raster) or isinstance(value, Labels) or value.mask is None:
        return value
    valid = value.mask
    filled = value.with_planes(lambda part: np.where(valid, part, fill(part)).astype(part.dtype))
    return filled.replace(mask=valid)


def untouched_inputs(call: Call) -> None:
    before = [array.tobytes() for array in arrays_in(dict(call.inputs))]
    assert call.outputs
    after = [array.tobytes() for array in arrays_in(dict(call.inputs))]
    assert before == after, "an input was changed in place"


def finite_output(call: Call) -> None:
    """A table's blank cells, which are NaN, are allowed."""
    visible = tuple(
        tuple(column[column == column] for column in output.columns.values())
        if isinstance(output, Table)
        else _under_mask(output, np.zeros_like)
        for output in call.outputs
    )
    floats = [array for array in arrays_in(visible) if array.dtype.kind == "f"]
    assert all(np.isfinite(array).all() for array in floats), "it gave NaN or infinity"


def determinism(call: Call) -> None:
    with threads.limit(1):
        assert call.again().outputs == call.outputs, "a second call gave another result"


def masked_pixels(call: Call) -> None:
    def other(array: Any) -> Any:
        if array.dtype.kind == "b":
            return ~array
        return 77 - array[..., ::-1] if array.dtype.kind == "f" else array ^ 85

    repainted = call.again(**{name: _under_mask(v, other) for name, v in call.inputs.items()})
    found, expected = (
        [_under_mask(output, np.zeros_like) for output in each.outputs]
        for each in (repainted, call)
    )
    given = next((value for value in call.inputs.values() if isinstance(value, Raster)), None)
    for output in call.outputs:
        if given is not None and isinstance(output, Raster) and output.shape == given.shape:
            assert not (output.valid & ~given.valid).any(), "the output has lost the input's mask"
    assert found == expected, "what lies under the mask changed the result"


def cache_round_trip(call: Call) -> None:
    blobs: list[codec.Blob] = []
    try:
        tree = codec.encode(call.outputs, blobs)
    except codec.UnstorableError as error:
        raise AssertionError(str(error)) from None
    with tempfile.TemporaryDirectory() as folder:
        cache = Cache(Path(folder), limit=10**12)
        cache.write("0" * 64, tree, blobs)
        entry = cache.read("0" * 64)
    types = VALUE_TYPES | {qualified_name(type(output)): type(output) for output in call.outputs}
    assert entry, "it could not be written"
    assert codec.decode(*entry, types) == call.outputs, "it came back changed"


CHECKS: list[Law] = [untouched_inputs, finite_output, determinism, masked_pixels, cache_round_trip]
