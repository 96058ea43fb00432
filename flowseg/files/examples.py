"""Examples: label pictures of which some pixels, or all, have a class."""

import numpy as np

from flowseg.base.arrays import Mask
from flowseg.errors import InputError
from flowseg.files.labels import as_label_picture, as_labels
from flowseg.files.raw import Raw
from flowseg.values import Examples

MOST_CLASSES = 64
_ROUNDING = 3
"""How far a soft brush's rim may be from its colour, once its alpha is divided out."""


def as_examples(raw: Raw) -> Examples:
    """Grey values and palette indices are ids. Colours are numbered, and are kept beside them."""
    raw = as_label_picture(raw)
    shown = raw.shown()
    is_grey = (raw.samples == raw.samples[..., :1]).all(axis=2)
    if raw.palette is not None or is_grey.all(where=True if shown is None else shown):
        ids = as_labels(Raw(raw.samples[..., :1], "gray", present=shown)).ids
        if ids.max() >= 2**16:
            raise InputError("the ids of examples must be below 65,536.")
        _require_few(len(np.flatnonzero(np.bincount(ids.ravel())[1:])))
        return Examples(ids)
    return _in_colours(raw, shown)


def _in_colours(raw: Raw, shown: Mask | None) -> Examples:
    levels = raw.samples[..., :3]
    levels = levels >> 8 if levels.dtype == np.uint16 and levels.max() > 255 else levels
    is_drawn = levels.any(axis=2) & (True if shown is None else shown)
    codes = (levels[is_drawn].astype(np.int32) << [16, 8, 0]).sum(axis=1)
    found, places, counts = np.unique(codes, return_inverse=True, return_counts=True)
    colours = found[:, None] >> [16, 8, 0] & 255
    is_open = np.ones(len(found), np.bool_)
    kept, labels = [], np.zeros(len(found), np.int32)
    while is_open.any():
        commonest = np.argmax(counts * is_open)
        is_alike = np.abs(colours - colours[commonest]).max(axis=1) <= _ROUNDING * (
            shown is not None
        )
        kept.append(f"#{found[commonest]:06x}")
        labels[is_open & is_alike] = len(kept)
        is_open &= ~is_alike
        _require_few(len(kept))
    ids = np.zeros(is_drawn.shape, np.int32)
    ranks = np.append(0, np.argsort(np.argsort(kept)) + 1)
    ids[is_drawn] = ranks[labels[places]]
    return Examples(ids, colours=tuple(sorted(kept)))


def _require_few(classes: int) -> None:
    if classes > MOST_CLASSES:
        raise InputError(
            f"as examples, it has over {MOST_CLASSES} classes. Draw on a transparent layer or "
            "with a hard pencil, and save the strokes without the photograph."
        )
