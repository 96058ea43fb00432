"""Values of region merging: borders with their cues, what regions hold, and the hierarchy."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from flowseg.base.arrays import Bytes, Doubles, Floats, Ids, Mask, read_only
from flowseg.drawing import rasters
from flowseg.errors import InputError
from flowseg.graph.value import Laws, Value, array_of
from flowseg.kernels.label_passes import sum_along
from flowseg.values.labels import Labels
from flowseg.values.raster import Raster

CUE_FLOOR = 0.05
"""Added to each cue, so that no single one can make a border free to cross."""


class Borders(Value):
    """The borders between regions, with cues to how real each is.

    `pairs` has a row of two ids for each border. `steps` has a column for each pair of neighbouring
    pixels across one: their two flat indices, and the border's row. A border's strength is the
    product of its cues, each raised to its weight.
    """

    per_pixel: ClassVar[bool] = True

    regions: Labels
    pairs: Ids = array_of(np.int32)
    steps: Ids = array_of(np.int32)
    cues: Doubles = array_of(np.float64)
    """Cues × borders."""
    weights: tuple[float, ...] = ()

    def layout(self) -> Laws:
        yield "pairs have two ids", self.pairs.ndim == 2 and self.pairs.shape[1] == 2
        yield "steps have three rows", self.steps.ndim == 2 and len(self.steps) == 3
        yield "cues are weights × borders", self.cues.shape == (len(self.weights), len(self.pairs))

    def laws(self) -> Laws:
        yield "cues are finite and not negative", (np.isfinite(self.cues) & (self.cues >= 0)).all()
        yield (
            "pairs are of regions",
            ((self.pairs > 0) & (self.pairs <= self.regions.highest)).all(),
        )

    @cached_property
    def lengths(self) -> Doubles:
        return read_only(np.bincount(self.steps[2], minlength=len(self.pairs)), np.float64)

    def mean_along(self, plane: NDArray[Any]) -> Doubles:
        """The mean of a picture over both sides of each border."""
        if plane.shape != self.regions.shape:
            raise InputError("the features and the regions differ in size.")
        sums = np.zeros(len(self.pairs))
        if not sum_along(self.steps, read_only(plane, np.float32).ravel(), sums):
            raise InputError("the borders' steps lie outside their picture.")
        return sums / (2 * self.lengths)

    def with_cue(self, cue: Doubles, weight: float) -> Self:
        return self.replace(
            cues=np.vstack([self.cues, cue]), weights=(*self.weights, float(weight))
        )

    def png(self, context: Sequence[Value] = ()) -> bytes:
        return rasters.png(self.drawn(rasters.shrink))

    def drawn(self, pick: rasters.Pick) -> Bytes:
        """Stronger borders are darker."""
        strengths = np.array(self.weights) @ np.log(self.cues + CUE_FLOOR)
        ranks = np.argsort(np.argsort(strengths)) / max(len(strengths) - 1, 1)
        picture = np.full(self.regions.shape, 255, np.uint8)
        picture.ravel()[self.steps[0]] = 235 * (1 - ranks**4)[self.steps[2]]
        return rasters.in_rgb(pick(picture))


class Histograms(Value):
    """A row of shares for each region, from id 0. A row sums to 1, or to 0 if it has no pixels."""

    shares: Floats = array_of(np.float32)

    @classmethod
    def of_counts(cls, counts: NDArray[Any]) -> Self:
        return cls(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-30))

    def layout(self) -> Laws:
        yield "shares are regions × bins", self.shares.ndim == 2

    def laws(self) -> Laws:
        totals = self.shares.sum(axis=1)
        yield "shares are not negative", (self.shares >= 0).all()
        yield "rows sum to 1 or 0", (np.isclose(totals, 1, atol=1e-3) | (totals == 0)).all()

    def shares_for(self, borders: Borders) -> Floats:
        if len(self.shares) != borders.regions.highest + 1:
            raise InputError("the histograms and the borders are of different regions.")
        return self.shares

    def png(self, context: Sequence[Value] = ()) -> bytes:
        padded = np.pad(self.shares, ((0, 0), (0, 1)))
        return rasters.png(rasters.enlarged(np.asarray(255 * (1 - np.sqrt(padded.T)), np.uint8)))


class Means(Value):
    """A row of mean features for each region, from id 0, in units of 100 resolutions."""

    rows: Floats = array_of(np.float32)

    def layout(self) -> Laws:
        yield "rows are regions × channels", self.rows.ndim == 2 and self.rows.size > 0

    def laws(self) -> Laws:
        yield "rows are finite", np.isfinite(self.rows).all()

    def rows_for(self, borders: Borders) -> Floats:
        if len(self.rows) != borders.regions.highest + 1:
            raise InputError("the means and the borders are of different regions.")
        return self.rows

    def png(self, context: Sequence[Value] = ()) -> bytes:
        shades = 127.5 * (1 + self.rows.T / max(np.abs(self.rows).max(), 1e-30))
        return rasters.png(rasters.enlarged(shades.astype(np.uint8)))


class Hierarchy(Raster):
    """Superpixels, and the order in which they merge. A merge puts its second id into its first."""

    ids: Ids = array_of(np.int32)
    merges: Ids = array_of(np.int32)
    levels: Doubles = array_of(np.float64)
    mask: Mask | None = array_of(np.bool_, default=None)
    ends_at_one: bool = False
    """Whether its levels are shares of 1, as in Berkeley's files."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.ids.shape[0], self.ids.shape[1]

    def layout(self) -> Laws:
        yield "ids are rows × columns", self.ids.ndim == 2
        yield "each merge has two ids and a level", self.merges.shape == (self.levels.size, 2)
        yield from super().layout()

    def laws(self) -> Laws:
        yield "levels never fall", (np.diff(self.levels, prepend=-np.inf) >= 0).all()
        yield "ids are not negative", self.ids.min() >= 0
        yield "each id is merged away once", len(np.unique(self.merges[:, 1])) == len(self.merges)
        gone = dict(zip(self.merges[:, 1].tolist(), range(len(self.merges))))
        are_present = (
            gone.get(kept, np.inf) > i for i, kept in enumerate(self.merges[:, 0].tolist())
        )
        yield "nothing merges into what is gone", all(are_present)
        yield "merges are of regions", (self.merges > 0).all()

    @property
    def superpixels(self) -> Labels:
        return Labels(self.ids).masked(self.mask)

    def owners_after(self, merges: int, highest: int) -> Ids:
        """The region of each id up to `highest`, after the first so many merges."""
        owners = list(range(max(highest, int(self.merges.max(initial=0))) + 1))
        for kept, gone in zip(*self.merges[:merges][::-1].T.tolist()):
            owners[gone] = owners[kept]
        return np.array(owners[: highest + 1], np.int32)

    def drawn(self, pick: rasters.Pick) -> Bytes:
        """Borders that last longer are darker."""
        small = Labels(pick(self.ids) * pick(self.valid))
        picture = np.full(small.shape, 255, np.uint8)
        for left, shade in {400: 235, 150: 215, 60: 190, 25: 150, 12: 100, 6: 50, 2: 0}.items():
            ids = self.owners_after(max(len(self.merges) - left, 0), small.highest)[small.ids]
            picture[rasters.outline(ids)] = shade
        return rasters.in_rgb(picture)
