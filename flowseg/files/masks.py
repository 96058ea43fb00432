"""Which pixels a mask keeps.

Alpha decides if there is any. Ids, which are flat over each object, keep all but 0. Anything else
is soft, and is cut at half. Where that could be the wrong way round, the user must say.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy
import skimage
from numpy.typing import NDArray

from flowseg.arrays import Mask
from flowseg.errors import InputError
from flowseg.files.options import Keeps
from flowseg.files.raw import Raw
from flowseg.values import codes

_FEW_VALUES = 16
"""A soft edge that is several pixels wide has more."""


def as_mask(raw: Raw, keeps: Keeps | None = None) -> Mask:
    raw = raw.named()
    if raw.space in ("cmyk", "lab"):
        raise InputError(f"a mask cannot be in {raw.space.upper()}. Save it as grey or RGB.")
    if raw.samples.dtype.kind == "f":
        raw = replace(raw, samples=np.nan_to_num(raw.samples))
    if raw.present is not None:
        raw = replace(raw, samples=np.where(raw.present[..., None], raw.samples, False))
    if isinstance(keeps, tuple):
        kept = np.any([raw.matching(value) for value in keeps], axis=0)
        shown = raw.shown()
        return np.asarray(kept if shown is None else kept & shown)
    if raw.alpha is not None and not (opaque := codes.opaque(raw.alpha, raw.white)).all():
        kept = _by_alpha(raw.alpha, opaque, keeps)
    elif keeps in ("nonzero", "zero"):
        kept = raw.samples.any(axis=2) == (keeps == "nonzero")
    elif keeps == "bright":
        level = raw.drawn().max(axis=2)
        kept = level > (codes.full_scale(level, raw.white) or level.max()) / 2
    else:
        kept = _by_values(raw)
    return np.asarray(kept if raw.present is None else kept & raw.present)


def _unclear(cause: str) -> InputError:
    return InputError(
        f"{cause}, so it is unclear what the mask keeps. Say so with --mask-keeps nonzero, zero, "
        "bright, or a list of values (mask_keeps= in Python)."
    )


def _by_alpha(alpha: NDArray[Any], opaque: Mask, keeps: Keeps | None) -> Mask:
    if keeps in ("nonzero", "zero"):
        return np.asarray((alpha > 0) == (keeps == "nonzero"))
    if keeps is None and not opaque.any() and alpha.max() > (codes.full_scale(alpha) or 0) / 10:
        raise _unclear("no pixel is even half opaque")
    return opaque


def _by_values(raw: Raw) -> Mask:
    drawn = raw.drawn()
    level = drawn[..., 0] if drawn.shape[2] == 1 else drawn.max(axis=2)
    if drawn is not raw.samples and ((level == 0) != (raw.samples[..., 0] == 0)).any():
        raise _unclear("what it stores as 0 is not what it draws as black")
    low, top = level.min(), level.max()
    is_whole = level.dtype.kind != "f" or not (level % 1).any()
    if is_whole and low >= 0 and ((level == 0) | (level == top)).all():
        is_coloured = drawn.shape[2] > 1 and (drawn != drawn[0, 0]).any()
        if low > 0 and is_coloured:
            raise _unclear("it has several colours and no black")
        return np.asarray(level > 0)
    full = codes.full_scale(level, None if raw.palette is not None else raw.white)
    if low < -(full or 0) / 4 or (is_whole and low < 0):
        raise _unclear(f"it has values down to {low:g}")
    if is_whole and not raw.is_lossy and _are_ids(level, full):
        if low > 0:
            raise _unclear(f"its values run from {low:g} to {top:g}, and none is 0")
        return np.asarray(level > 0)
    if drawn.shape[2] > 1 and np.ptp(drawn, axis=2).max() > top / 4:
        return _cut_paint(level, full or top)
    # Below a tenth is an empty mask's noise. A peak not far above half may be a grey object.
    is_clear = full and (full == 1 or top > 0.6 * full or (full == 255 and top < full / 10))
    if not full or not is_clear or (raw.is_lossy and top < full / 10):
        raise _unclear(f"it has soft edges, but its values end at {top:g}")
    return np.asarray(level > full / 2)


def _cut_paint(level: NDArray[Any], full: float) -> Mask:
    """Objects in colour are cut at half of the darkest paint, which is seldom at full scale."""
    spread = scipy.ndimage.maximum_filter(level, 3) - scipy.ndimage.minimum_filter(level, 3)
    paint = level[(spread <= full / 100) & (level > full / 8)]
    kept = level > (np.percentile(paint, 2) if paint.size else level.max()) / 2
    if kept.mean() > 0.999:
        raise _unclear("it has several colours and no black")
    return np.asarray(kept)


def _are_ids(level: NDArray[Any], full: float | None) -> bool:
    """Whether the values name objects, rather than fade from the ground to the top value."""
    values, ranks = np.unique(level, return_inverse=True)
    ranks = ranks.reshape(level.shape).astype(np.int32)
    pieces = int(skimage.measure.label(ranks, connectivity=2).max())
    pieces_per_value = pieces / max(len(values) - 1, 1)
    is_solid = _solid_share(ranks) > 0.75
    sloping, abrupt = _slopes(ranks)
    # Objects that touch, numbered in reading order, slope too. But each has a value of its own.
    if is_solid and (len(values) <= _FEW_VALUES or (pieces_per_value < 1.05 and abrupt > 0.25)):
        return True
    if sloping > 0.75 and full and values[-1] > full / 2:
        return False
    return is_solid or pieces_per_value <= 2


def _solid_share(ranks: NDArray[Any]) -> float:
    """Of the pixels on borders, ground and top aside, the share that lie in a flat 2 × 2 block."""
    padded = np.pad(ranks, 1, mode="edge")
    across, down = padded[:, 1:] == padded[:, :-1], padded[1:] == padded[:-1]
    flat = across[1:] & across[:-1] & down[:, 1:]
    blocks = flat[1:, 1:], flat[1:, :-1], flat[:-1, 1:], flat[:-1, :-1]
    counted = ~np.all(blocks, axis=0) & (ranks > 0) & (ranks < ranks.max())
    return float(np.any(blocks, axis=0)[counted].mean()) if counted.any() else 1.0


def _slopes(ranks: NDArray[Any]) -> tuple[float, float]:
    """Along rows and columns: the share of the runs, ground and top aside, that lie between their
    neighbours; and the share of the steps that skip a value."""
    sloping, abrupt = [np.zeros(0, np.bool_)], [np.zeros(0, np.bool_)]
    for lines in (ranks, ranks.T):
        line, place = np.nonzero(lines[:, 1:] != lines[:, :-1])
        after = lines[line, place + 1]
        steps = after - lines[line, place]
        is_counted = (line[1:] == line[:-1]) & (after[:-1] > 0) & (after[:-1] < ranks.max())
        sloping.append(((steps[1:] > 0) == (steps[:-1] > 0))[is_counted])
        abrupt.append(np.abs(steps) > 1)
    found = np.concatenate(sloping), np.concatenate(abrupt)
    return found[0].sum() / max(found[0].size, 1), found[1].sum() / max(found[1].size, 1)
