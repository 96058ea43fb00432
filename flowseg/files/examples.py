"""Examples: label pictures of which some pixels, or all, have a class."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageColor
from numpy.typing import NDArray

from flowseg.base.arrays import Integers, Mask
from flowseg.drawing import rasters
from flowseg.errors import InputError
from flowseg.files.labels import as_label_picture, as_labels
from flowseg.files.raw import Raw
from flowseg.values import Examples, codes

MOST_CLASSES = 64
MARKER = ".flowseg-examples"
"""A file that tells a folder of saved examples from one of photographs."""
_ROUNDING = 4
"""How far a soft brush's rim may be from its colour, once its alpha is divided out."""
_SHIFTS = np.array([16, 8, 0])


def as_examples(raw: Raw) -> Examples:
    """Grey values and palette indices are ids. Colours are numbered."""
    raw = as_label_picture(raw)
    shown = raw.shown()
    if raw.palette is not None:
        return _in_a_palette(raw)
    is_grey = (raw.samples == raw.samples[..., :1]).all(axis=2)
    if is_grey.all(where=True if shown is None else shown):
        return _as_ids(raw)
    return _in_colours(raw)


def examples_file(examples: Examples) -> bytes:
    """A PNG of their ids. If they have colours, it shows those on a transparent ground."""
    if not 0 < len(examples.colours) < 256:
        return rasters.png(examples.ids.astype(np.uint16))
    picture, file = PIL.Image.fromarray(examples.ids.astype(np.uint8)), io.BytesIO()
    colours = map(PIL.ImageColor.getrgb, ("black", *examples.colours))
    picture.putpalette([level for colour in colours for level in colour])
    picture.save(file, "PNG", transparency=0)
    return file.getvalue()


def _as_ids(raw: Raw) -> Examples:
    ids = as_labels(Raw(raw.samples[..., :1], "gray", present=raw.shown())).ids
    if ids.max() >= 2**16:
        raise InputError("the ids of examples must be below 65,536.")
    if np.count_nonzero(np.bincount(ids.ravel())[1:]) > MOST_CLASSES:
        raise _too_many()
    return Examples(ids)


def _in_a_palette(raw: Raw) -> Examples:
    """A palette that a program made up, to save space, has the empty ground at any index."""
    assert raw.palette is not None
    examples, colours = _as_ids(raw), raw.palette[:, :3]
    indices, shown = raw.samples[..., 0], raw.shown()
    is_ground = ~colours[indices].any(axis=2) if shown is None else ~shown
    is_drawn_at_0 = ((indices == 0) & ~is_ground).any() and colours[0].any()
    if is_drawn_at_0 and is_ground.mean() > 0.5:
        return _in_colours(replace(raw, samples=raw.drawn()[..., :3], space="rgb", palette=None))
    names = tuple(
        f"#{bytes(colour).hex()}" for colour in colours[1 : examples.highest + 1].tolist()
    )
    return examples.replace(colours=names)


def _in_colours(raw: Raw) -> Examples:
    levels = raw.samples[..., :3]
    levels = levels >> 8 if levels.dtype == np.uint16 and levels.max() > 255 else levels
    packed = (levels.astype(np.int32) << _SHIFTS.astype(np.int32)).sum(axis=2, dtype=np.int32)
    is_drawn: Mask = np.ones(packed.shape, np.bool_) if raw.present is None else raw.present.copy()
    if raw.alpha is not None:  # a layer may be half transparent, to see the photograph through it
        is_drawn &= raw.alpha > (codes.full_scale(raw.alpha, raw.white) or raw.alpha.max()) / 4
    is_layer = is_drawn.mean() < 0.5
    is_drawn &= is_layer | (packed > 0)
    found, places, counts = np.unique(packed[is_drawn], return_inverse=True, return_counts=True)
    is_solid = np.isin(found, packed[1:-1, 1:-1][_is_amid_its_colour(packed)])
    owners = _owners(found[:, None] >> _SHIFTS & 255, counts, is_solid, _ROUNDING * is_layer)
    if counts[owners < 0].sum() > 0.7 * counts.sum():
        raise _too_many()
    kept = np.unique(owners[owners >= 0])
    ids = np.zeros(packed.shape, np.int32)
    ids[is_drawn] = np.where(owners < 0, 0, np.searchsorted(kept, owners) + 1)[places]
    return Examples(ids, colours=tuple(f"#{code:06x}" for code in found[kept]), are_ids=False)


def _is_amid_its_colour(packed: NDArray[Any]) -> Mask:
    """For all but the outermost pixels."""
    own = packed[1:-1, 1:-1]
    around = packed[:-2, 1:-1], packed[2:, 1:-1], packed[1:-1, :-2], packed[1:-1, 2:]
    return np.asarray(np.all([own == other for other in around], axis=0))


def _owners(colours: Integers, counts: Integers, is_solid: Mask, rounding: int) -> Integers:
    """For each colour, the place of the class's colour that it stands for, or -1 for a blend.

    Where a soft stroke meets black or another stroke, it leaves thin bands of colours between.
    """
    owners, is_open = np.full(len(colours), -1), np.ones(len(colours), np.bool_)
    ends = [np.zeros(3)]
    while is_open.any():
        if len(ends) > MOST_CLASSES:
            raise _too_many()
        first = int(np.argmax((counts + is_solid * counts.max()) * is_open))
        offsets = colours - colours[first]
        owners[is_open & (np.abs(offsets).max(axis=1) <= rounding)] = first
        is_open &= owners < 0
        thin = np.flatnonzero(is_open & ~is_solid)
        for end in ends:
            way = end - colours[first]
            shares = np.clip((offsets[thin] * way).sum(axis=1) / max((way * way).sum(), 1), 0, 1)
            misses = np.abs(offsets[thin] - shares[:, None] * way).max(axis=1)
            is_open[thin[(misses <= _ROUNDING) & (counts[thin] < counts[first] / 2)]] = False
        ends.append(colours[first])
    return owners


def _too_many() -> InputError:
    return InputError(
        f"as examples, it has over {MOST_CLASSES} classes. Draw on a transparent layer or "
        "with a hard pencil, and save the strokes without the photograph."
    )
