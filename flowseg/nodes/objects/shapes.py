"""Measuring one thing's outline, without the bias of the pixels' staircase."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from flowseg.base.arrays import Doubles, Ids, Mask
from flowseg.nodes.objects.polygons import area_within, convex_hull, filtered, traced

_BELL = np.exp(-0.5 * (np.arange(-5, 6) / 1.6) ** 2)
_TAPS = 2 * np.pad(_BELL / _BELL.sum(), 5) - np.convolve(_BELL, _BELL) / _BELL.sum() ** 2
"""A Gaussian of 1.6 steps along an outline, and then the same of what that took away."""
_ROUND = 1.1
"""A thing that is less elongated than this has no axis to speak of."""


class Cutout(NamedTuple):
    label: int
    box: tuple[slice, slice]
    mask: Mask
    """Within the box."""


def cutouts(ids: Ids) -> Iterator[Cutout]:
    for label, box in enumerate(scipy.ndimage.find_objects(ids), 1):
        if box is not None:
            yield Cutout(label, (box[0], box[1]), ids[box] == label)


class Ellipse(NamedTuple):
    """The one that has the same moments as some pixels."""

    centre: Doubles
    radii: Doubles
    """The shorter first."""
    axes: Doubles
    """As columns."""
    likeness: float
    """The pixels' area as a share of its own: 1 for an ellipse, and less for any other shape."""

    @classmethod
    def of(cls, mask: Mask, box: tuple[slice, slice]) -> "Ellipse":
        ys, xs = (np.arange(span.start, span.stop, dtype=np.float64) for span in box)
        by_row, by_column = mask.sum(axis=1), mask.sum(axis=0)
        pixels = by_row.sum()
        centre = np.array([(by_row * ys).sum(), (by_column * xs).sum()]) / pixels
        ys, xs = ys - centre[0], xs - centre[1]
        both = (np.einsum("yx,x->y", mask, xs) * ys).sum()
        moments = [[(by_row * ys * ys).sum(), both], [both, (by_column * xs * xs).sum()]]
        variances, axes = np.linalg.eigh(np.divide(moments, pixels))
        radii = 2 * np.sqrt(np.maximum(variances, 1 / 12))
        return cls(centre, radii, axes, pixels / (np.pi * radii.prod()))


class Shape:
    """Points are rows of y, x, with the pixels' centres at whole numbers. Holes do not count."""

    def __init__(self, mask: Mask) -> None:
        self.mask = mask

    @cached_property
    def outline(self) -> Doubles:
        """Half-way between its pixels and the others, smoothed without shrinking."""
        steps = traced(np.ascontiguousarray(self.mask))
        return steps if len(steps) < 12 else filtered(steps, _TAPS)

    @cached_property
    def hull(self) -> Doubles:
        return convex_hull(self.outline)

    @property
    def perimeter(self) -> float:
        return float(np.hypot(*(self.outline - np.roll(self.outline, 1, axis=0)).T).sum())

    @cached_property
    def solidity(self) -> float:
        return area_within(self.outline) / area_within(self.hull)

    @property
    def is_one_thing(self) -> bool:
        """Whether it is too convex to be cut. A full tray is nearly so, but has gaps and dents."""
        if self.solidity < 0.98:
            return False
        area = area_within(self.outline)
        mean_dent = (area_within(self.hull) - area) / self.perimeter
        return bool(mean_dent < 0.6 or np.count_nonzero(self.mask) > 0.98 * area)

    def length_and_width(self, ellipse: Ellipse) -> tuple[float, float]:
        """As calipers would take them, along and across the principal axis of its pixels."""
        of_ellipse, is_round = 2 * ellipse.radii, ellipse.radii[1] < _ROUND * ellipse.radii[0]
        axes = self._axes_at_narrowest() if is_round else ellipse.axes
        spans = np.ptp(np.einsum("pc,ca->pa", self.hull, axes), axis=0)
        # An ellipse's axes are known far more finely from all its pixels than from its ends.
        is_ellipse = ellipse.likeness > 0.994 and np.abs(spans - of_ellipse).max() < 2
        width, length = np.sort(of_ellipse if is_ellipse else spans).tolist()
        return length, width

    def _axes_at_narrowest(self) -> Doubles:
        """As columns. So a square is measured along its sides."""
        sides = np.diff(self.hull, axis=0, append=self.hull[:1])
        lengths = np.hypot(*sides.T)
        across = (sides[:, ::-1] * (1, -1) / lengths[:, None])[np.argsort(-lengths)[:100]].T
        y, x = across[:, np.ptp(np.einsum("pc,ca->pa", self.hull, across), axis=0).argmin()]
        return np.array([[y, -x], [x, y]])
