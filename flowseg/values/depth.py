from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from flowseg.base.arrays import Bytes, Floats, Mask
from flowseg.drawing import rasters
from flowseg.errors import InputError
from flowseg.graph.value import Laws, Value, array_of
from flowseg.values.raster import Raster


class Depth(Raster):
    """A range image in its file's units: 1 × rows × columns of depth, or 3 × … of x, y, z."""

    data: Floats = array_of(np.float32)
    mask: Mask | None = array_of(np.bool_, default=None)

    @classmethod
    def from_array(cls, array: ArrayLike) -> "Depth":
        """From rows × columns of depth, or × 3 of x, y, z. NaN, infinity and 0 are holes."""
        given = np.asarray(array)
        data = given[..., None] if given.ndim == 2 else given
        if data.ndim != 3 or data.shape[2] not in (1, 3) or data.dtype.kind not in "iuf":
            raise InputError(
                f"An array of {given.dtype}{list(given.shape)} is no range image. "
                "Give rows × columns of depth, or rows × columns × 3 of x, y, z."
            )
        if data.shape[2] == 3 and data.dtype.kind == "u":
            if (data != data[..., :1]).any():
                raise InputError("this is a colour picture, not depth. Give the sensor's own file.")
            data = data[..., :1]
        valid = (np.abs(data) < 1e18).all(axis=2) & data.any(axis=2)
        if isinstance(array, np.ma.MaskedArray):
            valid &= ~np.ma.getmaskarray(array).reshape(*valid.shape, -1).any(axis=2)
        return cls(np.where(valid, np.moveaxis(data, 2, 0), 0), None if valid.all() else valid)

    @property
    def shape(self) -> tuple[int, int]:
        return self.data.shape[1], self.data.shape[2]

    def layout(self) -> Laws:
        yield "data is 1 or 3 × rows × columns", self.data.ndim == 3 and len(self.data) in (1, 3)
        yield from super().layout()

    def laws(self) -> Laws:
        yield "valid pixels are finite", np.isfinite(self.data).all(where=self.valid)

    def greys(self) -> Bytes:
        """Light where near and dark where far."""
        distance = np.linalg.norm(np.where(self.valid, self.data, 0).astype(np.float64), axis=0)
        return np.asarray(235 - 0.8 * rasters.stretched(distance[..., None], self.valid), np.uint8)

    def png(self, context: Sequence[Value] = ()) -> bytes:
        return rasters.png(
            rasters.chequered(rasters.shrink(self.greys()), rasters.shrink(self.valid))
        )
