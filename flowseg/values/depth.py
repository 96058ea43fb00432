from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flowseg.base.arrays import Bytes, Floats, Mask, read_only
from flowseg.drawing import rasters
from flowseg.errors import InputError
from flowseg.graph.value import Laws, array_of
from flowseg.kernels.range_passes import find_places, read_depths, read_places, some_readings
from flowseg.values.raster import Raster

_FAR = 16
"""In widths of the scene. Any farther from its origin, single precision would blur it."""


class Depth(Raster):
    """A range image in its file's units: 1 × rows × columns of depth, or 3 × … of x, y, z."""

    data: Floats = array_of(np.float32)
    mask: Mask | None = array_of(np.bool_, default=None)
    origin: tuple[float, ...] = (0.0, 0.0, 0.0)
    """What x, y, z are measured from: 0, or their middle on an axis whose own 0 is far away."""

    @classmethod
    def from_array(cls, array: ArrayLike) -> "Depth":
        """From rows × columns of depth, or × 3 of x, y, z.

        NaN, infinity, 0, -9999 and a depth of 65535 are holes.
        """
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
        if isinstance(array, np.ma.MaskedArray):
            is_masked = np.ma.getmaskarray(array).reshape(*data.shape[:2], -1)
            data = np.where(is_masked.any(axis=2, keepdims=True), np.nan, data)
        return cls._from_depths(data[..., 0]) if data.shape[2] == 1 else cls._from_places(data)

    @classmethod
    def _from_depths(cls, stored: NDArray[Any]) -> "Depth":
        with np.errstate(over="ignore"):
            stored = read_only(stored, np.uint16 if stored.dtype == np.uint16 else np.float32)
        data, valid = np.empty(stored.shape, np.float32), np.empty(stored.shape, np.bool_)
        read_depths(stored.ravel(), data.ravel(), valid.ravel())
        return cls(data[None], None if valid.all() else valid)

    @classmethod
    def _from_places(cls, stored: NDArray[Any]) -> "Depth":
        stored = read_only(stored, np.float32 if stored.dtype.char in "ef" else np.float64)
        places, valid = (
            np.empty((3, *stored.shape[:2]), np.float32),
            np.empty(stored.shape[:2], np.bool_),
        )
        find_places(stored.reshape(-1, 3), valid.ravel())
        origin = _origin_for(stored, valid)
        read_places(stored.reshape(-1, 3), valid.ravel(), origin, places.reshape(3, -1))
        return cls(places, None if valid.all() else valid, tuple(origin.tolist()))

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
        places = np.where(self.valid, self.data, 0).astype(np.float64)
        distance = places[-1] if any(self.origin) else np.linalg.norm(places, axis=0)
        return np.asarray(235 - 0.8 * rasters.stretched(distance[..., None], self.valid), np.uint8)

    def drawn(self, pick: rasters.Pick) -> Bytes:
        return rasters.chequered(pick(self.greys()), pick(self.valid))


def _origin_for(places: NDArray[Any], valid: Mask) -> NDArray[Any]:
    some = places[some_readings(valid, 500)].T
    if not some.size:
        return np.zeros(3)
    middle = np.median(some, axis=1)
    width = 2 * np.median(np.abs(some.T - middle).max(axis=1))
    origin = np.where(np.abs(middle) > _FAR * width, middle, 0)
    rounding = np.spacing(np.abs(origin).max())
    if 0 < 2 * np.ptp(some, axis=1).max() / min(valid.shape) < rounding:
        raise InputError(
            f"so far from their origin, {places.dtype} has rounded these points to steps of "
            f"{rounding:g}. Export them again as float64, or nearer to it."
        )
    return origin.astype(np.float64)
