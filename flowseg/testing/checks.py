"""The checks that every call of every node must pass."""

import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from flowseg.base import threads
from flowseg.graph.caching import codec
from flowseg.graph.caching.disk import Cache
from flowseg.graph.value import VALUE_TYPES, qualified_name
from flowseg.testing.calls import Call, arrays_in
from flowseg.testing.laws import Law
from flowseg.values import Labels, Table
from flowseg.values.raster import Raster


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


def _rasters(values: Any) -> list[Raster]:
    return [value for value in values if isinstance(value, Raster)]


def same_size(call: Call) -> None:
    sizes = {value.shape for value in _rasters(call.inputs.values())}
    for output in _rasters(call.outputs) if sizes and not call.node.resizes else ():
        mend = "If it means to, declare resizes=True."
        assert output.shape in sizes, f"it made {output.shape} from {min(sizes)}. {mend}"


def same_mask(call: Call) -> None:
    for output in () if call.node.masks else _rasters(call.outputs):
        given = [
            each.valid for each in _rasters(call.inputs.values()) if each.shape == output.shape
        ]
        is_lost = bool(given) and (np.all(given, axis=0) & ~output.valid).any()
        assert not is_lost, "it masked valid pixels. If it means to, declare masks=True."


def global_random_state(call: Call) -> None:
    """Hypothesis puts the state back after each example."""

    def state() -> Any:
        return random.random(), np.random.random()

    def seeded() -> None:
        random.seed(48611)
        np.random.seed(48611)

    seeded()
    expected = state()
    seeded()
    assert call.again().outputs
    mend = "Make a np.random.default_rng(seed) of its own."
    assert state() == expected, f"it drew from, or seeded, a global generator. {mend}"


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


CHECKS: list[Law] = [
    untouched_inputs,
    finite_output,
    same_size,
    same_mask,
    global_random_state,
    determinism,
    masked_pixels,
    cache_round_trip,
]
