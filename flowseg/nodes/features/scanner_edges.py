"""The strips along a scan's sides, where the glass or the paper ends."""

import numpy as np
import scipy

from flowseg.base.arrays import Floats, Integers, Mask
from flowseg.values import Lab

_NEUTRAL = 20
"""The most chroma that paper, glass and a lid have."""


def margin_of(shape: tuple[int, int]) -> int:
    """How far into a picture such a strip may reach."""
    return min(max(round(0.08 * min(shape)), 4), (min(shape) - 1) // 2)


def is_neutral(colours: Floats) -> bool:
    """Whether most of some colours, as channels × pixels, are near grey."""
    return bool(2 * np.count_nonzero(np.hypot(*colours[1:]) < _NEUTRAL) > colours.shape[1])


def edge_strips(lab: Lab, is_unlike: Mask) -> Mask:
    """Of what is unlike the backdrop, the thin grey strips along a third of a side or more."""
    margin = margin_of(is_unlike.shape)
    edges = np.zeros_like(is_unlike)
    for turns in range(4):
        side = np.rot90(is_unlike, turns)[: margin + 1]
        depths = _depths(side, margin)
        outermost = np.rot90(lab.data, turns, axes=(1, 2))[:, 0]
        if is_neutral(outermost[:, (depths > 0) & ~side.all(axis=0)]):
            np.rot90(edges, turns)[:margin] |= np.arange(margin)[:, None] < depths
    return edges


def _depths(side: Mask, margin: int) -> Integers:
    """How many rows from the top of each column belong to a strip."""
    length = side.shape[1]
    runs = np.logical_and.accumulate(side, axis=0).sum(axis=0)
    # Where an object touches the side, the strip's depth does not show.
    shown = np.flatnonzero(runs <= margin)
    if np.count_nonzero(runs[shown]) < length / 3:
        return np.zeros(length, np.int64)
    smoothed = scipy.ndimage.median_filter(runs[shown], 2 * (length // 6) + 1, mode="mirror")
    usual = np.rint(np.interp(np.arange(length), shown, smoothed)).astype(np.int64)
    return np.where(runs <= np.minimum(2 * usual, margin), runs, usual)
