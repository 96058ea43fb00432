from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from flowseg.base import threads
from flowseg.base.arrays import Bytes, Ids, Integers, Mask, read_only
from flowseg.base.tiles import Box
from flowseg.drawing import rasters
from flowseg.errors import InputError
from flowseg.graph.value import Laws, array_of
from flowseg.kernels.label_passes import look_up, tally_ids
from flowseg.values.raster import Raster

_WORTH_A_THREAD = 200_000
_NUMBERS = int, float, np.number, np.ndarray


class Labels(Raster):
    """A class id at each pixel. 0 is no class: masked if the mask says so, otherwise rejected."""

    ids: Ids = array_of(np.int32)
    mask: Mask | None = array_of(np.bool_, default=None)

    def __post_init__(self) -> None:
        given = np.asarray(self.ids)
        if not np.can_cast(given.dtype, np.int32) and given.size:
            is_whole = given.dtype.kind in "iu" or (
                given.dtype.kind == "f" and not (given % 1).any()
            )
            if not is_whole or np.abs(given).max() >= 2**31:
                raise InputError("Labels must be whole numbers below 2³¹.")
        super().__post_init__()

    @staticmethod
    def of_narrow(ids: NDArray[Any], mask: Mask | None) -> "Labels":
        """From unsigned ids, which are widened only if they are read. Counting and relabelling
        do without."""

        def make(box: Box) -> Labels:
            return Labels(ids[box], None if mask is None else mask[box])

        labels = make((slice(0, 1), slice(0, 1))).deferred("ids", ids.shape, mask, make)
        vars(labels)["_flat"] = read_only(ids.ravel(), None)
        return labels

    @cached_property
    def _flat(self) -> NDArray[Any]:
        return self.ids.ravel().view(np.uint32)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self.ids.shape[0], self.ids.shape[1]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.ids, dtype, copy=copy)

    def __eq__(self, other: object) -> Any:
        """With numbers, pixel by pixel, so that `photo[labels == 1]` means what it says."""
        return self.ids == other if isinstance(other, _NUMBERS) else super().__eq__(other)

    def __ne__(self, other: object) -> Any:
        return self.ids != other if isinstance(other, _NUMBERS) else not super().__eq__(other)

    def layout(self) -> Laws:
        yield "ids are rows × columns", self.ids.ndim == 2
        yield from super().layout()

    def laws(self) -> Laws:
        yield "ids are not negative", self.ids.min() >= 0
        yield "masked pixels are 0", self.mask is None or not self.ids.any(where=~self.mask)

    def masked(self, keep: Mask | None) -> Self:
        return self if keep is None else self.replace(ids=self.ids * keep, mask=self.valid & keep)

    @property
    def rejected(self) -> Mask:
        return np.asarray((self.ids == 0) & self.valid)

    @cached_property
    def highest(self) -> int:
        """The largest id."""
        highest = int(self._flat.max())
        if highest >= 2**31:  # kernels index by id without checking
            raise InputError("Labels must not be negative.")
        return highest

    def counts(self) -> Integers:
        """The pixels of each id from 0 to the highest."""
        ids, shape = self._flat, (self.highest + 1, 8 if self.highest < 4096 else 1)

        def tally(start: int, stop: int) -> Integers:
            tallies = np.zeros(shape, np.int64)
            tally_ids(ids[start:stop], tallies)
            return np.asarray(tallies.sum(axis=1))

        least = max(_WORTH_A_THREAD, 64 * self.highest)
        return np.asarray(sum(threads.over_chunks(tally, ids.size, least=least)))

    def relabelled(self, table: ArrayLike) -> "Labels":
        """Each id replaced by `table[id]`."""
        table = np.array(table, np.int32)
        if len(table) <= self.highest:
            raise ValueError(f"The table needs an entry for each id up to {self.highest}.")
        ids = np.empty(self.shape, np.int32)
        arguments = self._flat, table, ids.ravel()
        threads.over_chunks(look_up, ids.size, *arguments, least=_WORTH_A_THREAD)
        return Labels(ids, self.mask)

    def thumbnail(self, palette: Bytes | None = None, side: int = rasters.SIDE) -> Bytes:
        """Classes in `palette[id]` or in distinct colours, rejected pixels black."""
        ids = rasters.shrink(self.ids, side)
        colours = rasters.distinct_colours(ids) if palette is None else palette.take(ids, axis=0)
        return rasters.chequered(colours, rasters.shrink(self.valid, side))

    def drawn(self, pick: rasters.Pick) -> Bytes:
        return rasters.chequered(rasters.distinct_colours(pick(self.ids)), pick(self.valid))


class Objects(Labels):
    """Labels whose ids number things, and mean nothing from one picture to the next."""
