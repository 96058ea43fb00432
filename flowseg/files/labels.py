"""Label pictures: any tool's segmentations, and truths."""

from dataclasses import replace

import numpy as np

from flowseg.errors import InputError
from flowseg.files.raw import Raw
from flowseg.files.reading_options import Stored
from flowseg.values import Labels, Truth

_DARKEST_COLOURS = 64
"""Bare channels that all stay below this hold ids, not colours."""


def as_labels(raw: Raw) -> Labels:
    """Grey values or palette indices as ids. In a colour picture each colour is one, black 0."""
    raw = as_label_picture(raw)
    samples, mask = raw.samples, raw.shown()
    if (samples == samples[..., :1]).all():
        ids = samples[..., 0]
    else:
        colours, ids = np.unique(samples.reshape(-1, samples.shape[2]), axis=0, return_inverse=True)
        ids = ids.reshape(samples.shape[:2]) + int(colours[0].any())
    ids = ids if mask is None else np.where(mask, ids, False)
    if (lowest := ids.min()) < 0:
        raise InputError(
            f"labels cannot be negative. If {lowest:g} marks the pixels of a truth that are not "
            f"scored, give --ignore={lowest:g}."
        )
    return Labels(ids, mask)


def as_truth(raw: Raw, ignore: Stored | None = None) -> Truth:
    raw = as_label_picture(raw)
    raw = raw if ignore is None else raw.within(~raw.matching(ignore))
    return Truth.from_labels(as_labels(raw))


def without(truth: Truth, ignore: Stored | None) -> Truth:
    """The same for a truth that is ids already."""
    return truth.masked((truth.ids != ignore).all(axis=0)) if isinstance(ignore, int) else truth


def holds(truth: Raw | Truth, value: Stored) -> bool:
    if isinstance(truth, Truth):
        return isinstance(value, int) and bool((truth.ids == value).any())
    return bool(as_label_picture(truth).matching(value).any())


def as_label_picture(raw: Raw) -> Raw:
    if raw.is_lossy:
        raise InputError("a lossy format, such as JPEG, does not keep labels. Save them as PNG.")
    samples = raw.samples
    if raw.space != "unnamed" or samples.shape[2] == 1:
        return raw.named()
    is_bytes = samples.dtype.kind in "iu" and samples.min() >= 0 and samples.max() <= 255
    if samples.shape[2] > 2 and is_bytes and samples.max() >= _DARKEST_COLOURS:
        return raw.named()
    if len(samples) == 1 and raw.present is None:
        return Raw(samples[0, ..., None], "gray")
    if (samples == samples[..., :1]).all():
        return replace(raw, samples=samples[..., :1], space="gray")
    raise InputError(
        f"an array of shape {samples.shape} is neither one label map nor a colour picture. "
        "Give one plane of a volume at a time."
    )
