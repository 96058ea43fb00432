"""Which pixels a mask keeps.

Alpha decides if there is any. Ids, which are flat over each object, keep all but 0. Anything else
is soft, and is cut at half. Where that could be the wrong way round, the user must say.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from flowseg.base.arrays import Mask
from flowseg.errors import InputError
from flowseg.files.flatness import are_ids
from flowseg.files.raw import Raw
from flowseg.files.reading_options import Keeps
from flowseg.values import codes


def as_mask(raw: Raw, keeps: Keeps | None = None) -> Mask:
    raw = raw.named()
    if raw.space in ("cmyk", "lab"):
        raise InputError(f"a mask cannot be in {raw.space.upper()}. Save it as grey or RGB.")
    if raw.samples.dtype.kind == "f":
        raw = replace(raw, samples=np.nan_to_num(raw.samples))
    if raw.present is not None:
        raw = replace(raw, samples=np.where(raw.present[..., None], raw.samples, False))
    kept = _by_rule(raw) if keeps is None else _as_told(raw, keeps)
    return np.asarray(kept if raw.present is None else kept & raw.present)


def _unclear(cause: str) -> InputError:
    return InputError(
        f"{cause}, so it is unclear what the mask keeps. Say so with --mask-keeps (mask_keeps= in "
        "Python): bright for what looks over half white, or by stored value with nonzero, zero, "
        "over:N, or a list such as 2,3."
    )


def _cut_out(raw: Raw) -> Mask | None:
    """What is opaque, if anything is not."""
    opaque = None if raw.alpha is None else codes.opaque(raw.alpha, raw.white)
    return None if opaque is None or opaque.all() else opaque


def _brightness(raw: Raw) -> tuple[NDArray[Any], float | None]:
    """Each pixel's as it is drawn, and the full scale if that can be told."""
    drawn = raw.drawn()
    level = drawn[..., 0] if drawn.shape[2] == 1 else drawn.max(axis=2)
    return level, codes.full_scale(level, None if raw.palette is not None else raw.white)


def _is_black_and_white(raw: Raw, opaque: Mask) -> bool:
    """Whether a mask was drawn within the opaque part, as when rotating left clear corners."""
    level, full = _brightness(raw)
    inside, full = level[opaque], full or level.max()
    black, white = np.count_nonzero(inside <= full / 50), np.count_nonzero(inside >= 0.98 * full)
    return bool(black and white and black + white > 0.9 * inside.size)


def _as_told(raw: Raw, keeps: Keeps) -> Mask:
    opaque = _cut_out(raw)
    if isinstance(keeps, tuple):
        kept = np.any([raw.matching(value) for value in keeps], axis=0)
    elif keeps == "bright":
        if opaque is not None and not _is_black_and_white(raw, opaque):
            return opaque
        level, full = _brightness(raw)
        kept = level > (full or level.max()) / 2
    else:
        stored = raw.samples if opaque is None or raw.alpha is None else raw.alpha[..., None]
        if isinstance(keeps, float):
            return np.asarray(stored.max(axis=2) > keeps)
        return np.asarray(stored.any(axis=2) == (keeps == "nonzero"))
    return np.asarray(kept if opaque is None else kept & opaque)


def _by_rule(raw: Raw) -> Mask:
    opaque = _cut_out(raw)
    if opaque is None or raw.alpha is None:
        return _by_values(raw)
    if not opaque.any() and raw.alpha.max() > (codes.full_scale(raw.alpha) or 0) / 10:
        raise _unclear("no pixel is even half opaque")
    if _is_black_and_white(raw, opaque):
        raise _unclear("it has transparency, and black and white within that")
    return opaque


def _by_values(raw: Raw) -> Mask:
    (level, full), drawn = _brightness(raw), raw.drawn()
    if drawn is not raw.samples and ((level == 0) != (raw.samples[..., 0] == 0)).any():
        raise _unclear("what it stores as 0 is not what it draws as black")
    low, top = level.min(), level.max()
    is_whole = level.dtype.kind != "f" or not (level % 1).any()
    if low < (0 if is_whole else -0.6 * (full or 0)):  # resampling undershoots
        raise _unclear(f"it has values down to {low:g}")
    has_colour = drawn.shape[2] > 1 and np.ptp(drawn, axis=2).max() > top / 4
    if is_whole and ((level == 0) | (level == top)).all():
        if low > 0 and (drawn != drawn[0, 0]).any():
            raise _unclear("it has several colours and no black")
        return np.asarray(level > 0)
    has_ids = is_whole and not raw.is_lossy and are_ids(level, bool(full and top > full / 2))
    if has_ids is None:
        raise _unclear("its values could be ids, or a fade")
    if has_ids:
        if low > 0:
            raise _unclear(f"its values run from {low:g} to {top:g}, and none is 0")
        return np.asarray(level > 0)
    if has_colour:
        return _cut_paint(level, full or top)
    # Only probabilities have a scale whatever their peak. Here a low one may be a grey object's.
    if not full or (full > 1 and top <= 0.6 * full):
        raise _unclear(f"its values are not flat like ids, and end at {top:g}")
    kept = np.asarray(level > full / 2)
    if is_whole and low == 0 and _flat_grey(level, full) > np.count_nonzero(kept) / 20:
        raise _unclear("it has soft edges, and flat areas of dark grey too")
    return kept


def _spread(level: NDArray[Any], side: int) -> NDArray[Any]:
    highest = scipy.ndimage.maximum_filter(level, side)
    return np.asarray(highest - scipy.ndimage.minimum_filter(level, side))


def _flat_grey(level: NDArray[Any], full: float) -> int:
    """The pixels that a cut at half would drop though they look like an object's."""
    is_grey = (level > full / 16) & (level <= full / 2)
    return int(np.count_nonzero(is_grey & (_spread(level, 9) == 0))) if is_grey.any() else 0


def _cut_paint(level: NDArray[Any], full: float) -> Mask:
    """Objects in colour are cut at half of the darkest paint, which is seldom at full scale."""
    paint = level[(_spread(level, 3) <= full / 100) & (level > full / 8)]
    kept = level > (np.percentile(paint, 2) if paint.size else level.max()) / 2
    if kept.mean() > 0.999:
        raise _unclear("it has several colours and no black")
    return np.asarray(kept)
