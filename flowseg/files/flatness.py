"""Telling a map of ids, whose values are flat over each object, from a mask with soft edges."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_FEW_VALUES = 16
"""A soft edge that is several pixels wide has more."""


class _Flatness(NamedTuple):
    """Shares of what is neither the ground nor the top value, which both kinds have flat."""

    bulk: float
    """Of the pixels, those in a flat block of 2 × 2."""
    borders: float
    """The same of the pixels on borders."""


def are_ids(level: NDArray[Any], could_be_soft: bool) -> bool | None:
    """None if it could be either. `could_be_soft` says that the values reach past half."""
    count, ranks = _ranks(level)
    flat, (sloping, abrupt) = _flatness(ranks), _slopes(ranks)
    is_solid = flat.borders > 0.75
    if count <= _FEW_VALUES and flat.bulk > 0.3:  # classes, however speckled
        is_a_faint_fade = count > 4 and abrupt < 0.15 and not is_solid
        return None if is_a_faint_fade else True
    from skimage.measure import label

    pieces = int(label(ranks, connectivity=2).max())
    pieces_per_value = pieces / max(count - 1, 1)
    are_objects = is_solid or pieces_per_value <= 2
    if not could_be_soft:
        return are_objects or (sloping < 0.5 and flat.bulk > 0.3)
    if sloping <= 0.5:  # ids in no order slope at a third of their borders
        return are_objects
    # Objects that touch, numbered in reading order, slope like a soft mask that was enlarged in
    # blocks. But each has a value of its own.
    if is_solid and abrupt > 0.25:
        if pieces_per_value < 1.05:
            return True
        return False if sloping > 0.9 else None
    return False


def _ranks(level: NDArray[Any]) -> tuple[int, NDArray[Any]]:
    """How many values there are, and each pixel's place among them."""
    if level.dtype.kind == "u" and level.itemsize <= 2:  # a table is much faster than a sort
        is_used = np.zeros(int(level.max()) + 1, np.bool_)
        is_used[level] = True
        places = np.cumsum(is_used) - 1
        return int(is_used.sum()), places.astype(f"i{2 * level.itemsize}")[level]
    values, ranks = np.unique(level, return_inverse=True)
    return len(values), ranks.reshape(level.shape).astype(np.int32)


def _flatness(ranks: NDArray[Any]) -> _Flatness:
    padded = np.pad(ranks, 1, mode="edge")
    across, down = padded[:, 1:] == padded[:, :-1], padded[1:] == padded[:-1]
    flat = across[1:] & across[:-1] & down[:, 1:]
    blocks = flat[1:, 1:], flat[1:, :-1], flat[:-1, 1:], flat[:-1, :-1]
    is_flat, is_between = np.any(blocks, axis=0), (ranks > 0) & (ranks < ranks.max())
    on_borders = is_between & ~np.all(blocks, axis=0)
    return _Flatness(_share(is_flat[is_between], 1), _share(is_flat[on_borders], 1))


def _slopes(ranks: NDArray[Any]) -> tuple[float, float]:
    """Along rows and columns, the shares of the runs that lie between their neighbours' values,
    and of the steps that skip a value."""
    sloping, abrupt = [], []
    for lines in (ranks, ranks.T):
        line, place = np.nonzero(lines[:, 1:] != lines[:, :-1])
        after = lines[line, place + 1]
        steps = after - lines[line, place]
        is_counted = (line[1:] == line[:-1]) & (after[:-1] > 0) & (after[:-1] < ranks.max())
        sloping.append(((steps[1:] > 0) == (steps[:-1] > 0))[is_counted])
        abrupt.append(np.abs(steps) > 1)
    return _share(np.concatenate(sloping), 0), _share(np.concatenate(abrupt), 0)


def _share(flags: NDArray[Any], of_none: float) -> float:
    return float(flags.mean()) if flags.size else of_none
