"""The strips along a scan's sides, where the glass or the paper ends."""

import numpy as np
import scipy

from flowseg.base.arrays import Integers, Mask


def margin_of(shape: tuple[int, int]) -> int:
    """How far into a picture such a strip may reach."""
    return min(max(round(0.08 * min(shape)), 4), (min(shape) - 1) // 2)


def scanner_edges(is_unlike: Mask) -> Mask:
    """Of what is unlike the backdrop, the thin strips that run along a third of a side or more."""
    margin = margin_of(is_unlike.shape)
    edges = np.zeros_like(is_unlike)
    for turns in range(4):
        side = np.rot90(is_unlike, turns)[: margin + 1]
        np.rot90(edges, turns)[:margin] |= np.arange(margin)[:, None] < _depths(side, margin)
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
