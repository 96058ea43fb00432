"""The notches at both ends of the line along which two convex things touch."""

import numpy as np
import scipy

from flowseg.base.arrays import Doubles, Ids, Mask
from flowseg.base.jit import kernel
from flowseg.nodes.objects.polygons import is_set
from flowseg.nodes.objects.shapes import Cutout, Shape, cutouts

_SHARP = 0.7
"""The least fullness of the notches between things that lie side by side."""
_FACING = 0.8
"""The cosine of how far such a notch may point past the other."""


def reach_for(radius: float) -> float:
    """How far around a notch to look, between things that are this thick."""
    return max(0.6 * radius, 2.5)


def fullness(mask: Mask, points: Doubles, reach: float) -> tuple[Doubles, Doubles]:
    """The share of a disc around each point that the mask fills, and the way into that part.

    It is a half on a straight outline, and three quarters in a notch of a right angle.
    """
    sums = np.zeros((len(points), 4))
    _sum_discs(np.ascontiguousarray(mask), np.ascontiguousarray(points, np.float64), reach, sums)
    inwards = sums[:, 2:] / np.maximum(np.hypot(*sums[:, 2:].T), 1e-9)[:, None]
    return sums[:, 1] / sums[:, 0], inwards


@kernel
def _sum_discs(mask: Mask, points: Doubles, reach: float, sums: Doubles) -> None:
    """For each point: its disc's pixels, those in the mask, and the sum of their offsets."""
    stride = int(reach / 16) + 1
    for index in range(len(points)):
        row, column = points[index]
        for y in range(int(row - reach) - 1, int(row + reach) + 2, stride):
            for x in range(int(column - reach) - 1, int(column + reach) + 2, stride):
                if (y - row) ** 2 + (x - column) ** 2 <= reach * reach:
                    sums[index, 0] += 1
                    if is_set(mask, y, x):
                        sums[index, 1] += 1
                        sums[index, 2] += y - row
                        sums[index, 3] += x - column


def cut_between_notches(pieces: Ids, depths: Doubles) -> None:
    """In place. Grains that lie side by side have no neck, but sharp notches face each other."""
    queue, highest = list(cutouts(pieces)), int(pieces.max())
    for label, box, mask in queue:
        half = _half_beyond_notches(mask, depths[box][mask].max())
        if half is not None:
            highest += 1
            pieces[box][half] = highest
            queue += [Cutout(label, box, mask & ~half), Cutout(highest, box, half)]


def _half_beyond_notches(mask: Mask, radius: float) -> Mask | None:
    shape = Shape(mask)
    if radius < 2 or shape.is_one_thing:
        return None
    reach = reach_for(0.8 * radius)
    points = shape.outline[:: int(reach / 16) + 1]
    full, inwards = fullness(mask, points, reach)
    window = 2 * int(min(reach, 16)) + 1
    is_notch = (full >= _SHARP) & (
        full == scipy.ndimage.maximum_filter1d(full, window, mode="wrap")
    )
    notches = np.flatnonzero(is_notch)[np.argsort(-full[is_notch], kind="stable")[:64]]
    chords = points[notches] - points[notches, None]
    lengths = np.linalg.norm(chords, axis=2)
    points_along = np.einsum("abc,ac->ab", chords, inwards[notches]) > _FACING * lengths
    pairs = np.argwhere(np.triu(points_along & points_along.T, 1))
    for one, other in sorted(pairs.tolist(), key=lambda pair: lengths[*pair]):
        half = _half_beyond(mask, points[notches[one]], points[notches[other]])
        if half is not None:
            return half
    return None


def _half_beyond(mask: Mask, start: Doubles, end: Doubles) -> Mask | None:
    """What lies on one side of a chord, if that parts the mask in two."""
    length = np.hypot(*(end - start))
    down, across = (end - start) / length
    y, x = np.arange(len(mask))[:, None] - start[0], np.arange(mask.shape[1]) - start[1]
    along, aside = y * down + x * across, y * across - x * down
    is_on_chord = (np.abs(aside) <= 0.75) & (along > -2) & (along < length + 2)
    sides, _ = scipy.ndimage.label(mask & ~is_on_chord)
    is_beside = (np.abs(aside) <= 2) & (along > 0) & (along < length) & (sides > 0)
    one, other = (
        np.bincount(sides[is_beside & side], minlength=1).argmax()
        for side in (aside > 0, aside < 0)
    )
    if one == other or not (one and other):
        return None
    return np.asarray((sides == one) | (mask & is_on_chord & (aside > 0)))
