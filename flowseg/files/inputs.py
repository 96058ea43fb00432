"""Whatever a caller gives for a pipeline's input, as the type that the pipeline declares."""

import copy
import os
from collections.abc import Callable, Mapping
from dataclasses import astuple, replace
from functools import cache
from typing import Any

import numpy as np
import PIL.Image

from flowseg.errors import InputError, UsageError, suggest
from flowseg.files import labels, reading
from flowseg.files.colours import as_image
from flowseg.files.cubes import Cube
from flowseg.files.examples import as_examples
from flowseg.files.file import File
from flowseg.files.hierarchies import read_hierarchy
from flowseg.files.masks import as_mask
from flowseg.files.model_files import read_model
from flowseg.files.reading_options import Reading
from flowseg.graph.caching.codec import digest_json
from flowseg.graph.caching.recipes import identify
from flowseg.graph.engine.executor import Input
from flowseg.values import Depth, Examples, Features, Hierarchy, Image, Labels, Model, Truth, Value
from flowseg.values.raster import Raster

READERS: dict[type[Value], Callable[[File], Value]] = {
    Image: reading.read_image,
    Depth: reading.read_depth,
    Features: reading.read_bands,
    Truth: reading.read_truth,
    Model: read_model,
    Labels: reading.read_labels,
    Examples: reading.read_examples,
    Hierarchy: read_hierarchy,
}


def check_names(
    given: Mapping[str, Any], needed: Mapping[str, Any], declared: Mapping[str, Any]
) -> None:
    for name in given:
        if name not in declared and name != "mask":
            mend = suggest(name, [*declared, "mask"])
            raise UsageError(f'The pipeline has no input "{name}". {mend}')
    for name, kind in needed.items():
        if name not in given:
            raise UsageError(
                f'The pipeline needs the input "{name}" ({kind.__name__}). '
                f"Give it with --input {name}=PATH, or in Python as {name}=..."
            )


def picture_among(types: Mapping[str, type[Value]]) -> str | None:
    """The input that a mask applies to: the first Image or Depth, else Features, else on a grid."""
    for kinds in (Image | Depth, Features, Raster):
        for name, kind in types.items():
            if issubclass(kind, kinds):
                return name
    return None


def prepare(
    given: Mapping[str, Any],
    types: Mapping[str, type[Value]],
    picture: str | None,
    how: Reading,
    title: str | None = None,
) -> dict[str, Input]:
    """The inputs of a run. A `mask` that is not itself an input masks `picture`.

    `how` is for paths and arrays. A File has its own options. `title` is the picture's name.
    """
    given = {
        name: File.under(how, each, is_partner=name != picture)
        if isinstance(each, str | os.PathLike)
        else each
        for name, each in given.items()
    }
    inputs = {name: _as_input(name, given[name], kind, how) for name, kind in types.items()}
    if title and picture in inputs:
        inputs[picture] = inputs[picture]._replace(name=title)
    if given.get("mask") is not None and "mask" not in types:
        if picture not in inputs:
            raise UsageError("The pipeline has no picture to mask.")
        inputs[picture] = _masked(inputs[picture], given["mask"], how)
    return inputs


def _as_input(name: str, given: Any, kind: type[Value], how: Reading) -> Input:
    if kind in READERS and isinstance(given, File):
        return Input(str(given), lambda: READERS[kind](given), lambda: _identity(given, kind))
    if kind is Truth and isinstance(given, Labels):
        given = Truth.from_labels(given)
    if kind is Examples and type(given) is Labels:
        given = given.ids
    if isinstance(given, kind):
        value = copy.copy(given)  # the caller may have written to its arrays since their last use
        value.check()
        value = labels.without(value, how.ignore) if isinstance(value, Truth) else value
    elif kind in READERS and kind not in (Model, Hierarchy) and not isinstance(given, Value):
        value = _from_memory(given, kind, how)
    else:
        raise UsageError(f'Input "{name}" takes {kind.__name__}, not {type(given).__name__}.')
    return Input(f'input "{name}"', lambda: value, cache(lambda: identify(value)))


def _from_memory(given: Any, kind: type[Value], how: Reading) -> Value:
    if not isinstance(given, PIL.Image.Image):
        if kind is Image:
            return Image.from_array(given, how.bits)
        if kind is Depth:
            return Depth.from_array(given)
        if kind is Features:
            return Cube.of_array(np.asanyarray(given), how.band_axis).as_features()
    raw = reading.in_memory(given)
    if kind is Features:
        return Cube.of_picture(raw).as_features()
    if kind is Image:
        return as_image(raw, how.bits)
    if kind is Depth:
        return reading.as_depth(raw)
    if kind is Examples:
        return as_examples(raw)
    return labels.as_truth(raw, how.ignore) if kind is Truth else labels.as_labels(raw)


def _identity(file: File, kind: type) -> str:
    """The bytes, and how they are read. Every recipe covers the readers' code and libraries."""
    how = file.reading if kind is Truth else replace(file.reading, ignore=None)
    return digest_json([file.sha256, kind.__name__, astuple(how), file.is_partner])


def _masked(original: Input, given: Any, how: Reading) -> Input:
    file = given if isinstance(given, File) else None
    array = None if file else _mask_in_memory(given, how)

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


def _mask_in_memory(given: Any, how: Reading) -> Any:
    if isinstance(given, Labels) and how.mask_keeps is None:
        return given.ids > 0
    try:
        return as_mask(reading.in_memory(given), how.mask_keeps)
    except InputError as error:
        raise InputError(f"the mask: {error}") from None
