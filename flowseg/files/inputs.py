"""Whatever a caller gives for a pipeline's input, as the type that the pipeline declares."""

import copy
import os
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import PIL.Image

from flowseg.errors import InputError, UsageError, suggest
from flowseg.files import reading
from flowseg.files.file import File
from flowseg.files.models import read_model
from flowseg.graph.codec import digest_json
from flowseg.graph.recipes import identify
from flowseg.graph.run import Input
from flowseg.values import Depth, Image, Labels, Model, Truth, Value
from flowseg.values.raster import Raster


class Reader(NamedTuple):
    from_file: Callable[[File], Value]
    from_array: Callable[[Any], Value] | None


READERS: dict[type[Value], Reader] = {
    Image: Reader(reading.read_image, Image.from_array),
    Depth: Reader(reading.read_depth, Depth.from_array),
    Truth: Reader(reading.read_truth, reading.truth_from_array),
    Model: Reader(read_model, None),
    Labels: Reader(reading.read_labels, reading.labels_from_array),
}


def check_names(
    given: Mapping[str, Any], needed: Mapping[str, Any], declared: Mapping[str, Any]
) -> None:
    for name in given:
        if name not in declared and name != "mask":
            raise UsageError(f'The pipeline has no input "{name}". {suggest(name, declared)}')
    for name, kind in needed.items():
        if name not in given:
            raise UsageError(
                f'The pipeline needs the input "{name}" ({kind.__name__}). '
                f"Give it with --input {name}=PATH, or in Python as {name}=..."
            )


def prepare(given: Mapping[str, Any], types: Mapping[str, type[Value]]) -> dict[str, Input]:
    """The inputs of a run. A `mask` that is not itself an input masks the first one given."""
    inputs = {name: _as_input(name, given[name], kind) for name, kind in types.items()}
    if given.get("mask") is not None and "mask" not in types and inputs:
        first = next(name for name in given if name in inputs)
        inputs[first] = _masked(inputs[first], given["mask"])
    return inputs


def _as_input(name: str, given: Any, kind: type[Value]) -> Input:
    reader = READERS.get(kind)
    if reader and isinstance(given, File | str | os.PathLike):
        file = reading.as_file(given)
        return Input(str(file), lambda: reader.from_file(file), lambda: _identity(file, kind))
    if isinstance(given, PIL.Image.Image) and kind is Image:
        given = reading.image_from_pillow(given)
    if isinstance(given, kind):
        value = copy.copy(given)  # the caller may have written to its arrays since their last use
        value.check()
    elif reader and reader.from_array and not isinstance(given, Value):
        value = reader.from_array(np.asanyarray(given))
    else:
        raise UsageError(f'Input "{name}" takes {kind.__name__}, not {type(given).__name__}.')
    return Input(f'input "{name}"', lambda: value, cache(lambda: identify(value)))


def _identity(file: File, kind: type) -> str:
    """The bytes, and how they are read. Every recipe covers the readers' code and libraries."""
    return digest_json([file.sha256, kind.__name__, file.page, file.max_megapixels])


def _masked(original: Input, given: Any) -> Input:
    file = reading.as_file(given) if isinstance(given, File | str | os.PathLike) else None
    array = None if file else reading.mask_from_array(np.asarray(given))

    def load() -> Value:
        value, mask = original.load(), reading.read_mask(file) if file else array
        if not isinstance(value, Raster) or mask is None:
            raise UsageError(f"{type(value).__name__} cannot be masked.")
        if mask.shape != value.shape:
            sizes = [f"{columns}×{rows}" for rows, columns in (mask.shape, value.shape)]
            raise InputError(f"{original.name}: {file or 'the mask'} is {', not '.join(sizes)}.")
        return value.masked(mask)

    def identity() -> str | None:
        mask = _identity(file, np.bool_) if file else identify(Labels(np.asarray(array)))
        return (inner := original.identify()) and digest_json([inner, mask])

    return Input(original.name, load, identity)
