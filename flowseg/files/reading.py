"""Files, arrays and Pillow's images as values."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageOps
import scipy

from flowseg.base.arrays import Mask
from flowseg.errors import InputError
from flowseg.files import labels
from flowseg.files.colours import as_image
from flowseg.files.examples import as_examples
from flowseg.files.file import File
from flowseg.files.formats.pillow import from_pillow
from flowseg.files.masks import as_mask
from flowseg.files.raw import Raw
from flowseg.files.reading_options import Reading, Stored
from flowseg.values import Depth, Examples, Features, Image, Labels, Truth

Source = File | str | os.PathLike[str]

_PLAIN_MODES = "1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I", "I;16", "I;16B", "F"


def as_file(source: Source) -> File:
    return source if isinstance(source, File) else File(source)


@contextmanager
def _decoded(source: Source) -> Iterator[tuple[Raw, Reading]]:
    file = as_file(source)
    with file.blamed():
        yield file.decode(), file.reading


def in_memory(given: Any) -> Raw:
    """From an array or a Pillow image."""
    if not isinstance(given, PIL.Image.Image):
        return Raw.of_array(np.asanyarray(given))
    try:
        upright = PIL.ImageOps.exif_transpose(given)
    except Exception:  # Pillow has several errors for these, some without text
        raise InputError(
            "the Pillow image cannot be loaded: its file is closed or damaged."
        ) from None
    return from_pillow(upright if upright.mode in _PLAIN_MODES else upright.convert("RGBA"))


def read_image(source: Source) -> Image:
    """A picture as it looks: upright, in its profile's colours, and masked where it is absent."""
    with _decoded(source) as (raw, reading):
        return as_image(raw, reading.bits)


def read_depth(source: Source) -> Depth:
    """One channel of depth at its full precision, or three of x, y and z in floats."""
    with _decoded(source) as (raw, _):
        return as_depth(raw)


def as_depth(raw: Raw) -> Depth:
    if raw.palette is not None:
        raise InputError("a palette picture holds colours, not depth.")
    return Depth.from_array(raw.samples).masked(raw.shown())


def read_bands(source: Source) -> Features:
    """Any number of channels in the file's own units, under its names, and masked at its nodata."""
    file = as_file(source)
    with file.blamed():
        return file.decode_bands().as_features()


def read_labels(source: Source) -> Labels:
    """Grey values or palette indices as ids. In an RGB picture each colour is one, black 0."""
    with _decoded(source) as (raw, _):
        return labels.as_labels(raw)


def read_examples(source: Source) -> Examples:
    """A label picture in which 0, black or transparency is unlabelled."""
    with _decoded(source) as (raw, _):
        return as_examples(raw)


def read_truth(source: Source) -> Truth:
    """A Berkeley .mat file, or a label picture in which transparent pixels are ignored."""
    file = as_file(source)
    stored = _stored_truth(file)
    with file.blamed():
        if isinstance(stored, Truth):
            return labels.without(stored, file.reading.ignore)
        return labels.as_truth(stored, file.reading.ignore)


def truth_holds(given: Any, value: Stored) -> bool:
    """Whether a truth in any form has this label or colour anywhere."""
    if isinstance(given, File | str | os.PathLike):
        given = _stored_truth(as_file(given))
    return labels.holds(given if isinstance(given, Raw | Truth) else in_memory(given), value)


def _stored_truth(file: File) -> Raw | Truth:
    if not file.read().startswith(b"MATLAB"):
        return file.decode()
    try:
        stream: Any = io.BytesIO(file.read())
        people = scipy.io.loadmat(stream)["groundTruth"].ravel()
        return Truth(np.stack([person["Segmentation"][0, 0] for person in people]))
    except Exception as error:
        raise InputError(f"{file}: it holds no Berkeley groundTruth ({error!r}).") from None


def read_mask(source: Source) -> Mask:
    """True where it is opaque if it has alpha, else where it has an id or is over half bright."""
    with _decoded(source) as (raw, reading):
        return as_mask(raw, reading.mask_keeps)
