from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flowseg.base import srgb
from flowseg.base.arrays import Bytes, Mask
from flowseg.drawing import rasters
from flowseg.errors import USE_BANDS, InputError
from flowseg.graph.value import Laws, array_of
from flowseg.values import codes
from flowseg.values.raster import Raster


class Image(Raster):
    """A picture, as rows × columns × RGB with sRGB's primaries.

    Pixels are uint8 or uint16 on sRGB's transfer curve, or float32 in linear light. Linear values
    may lie outside 0..1, which is how wide-gamut colours are kept.
    """

    channels_last: ClassVar[bool] = True

    pixels: NDArray[Any] = array_of(None)
    mask: Mask | None = array_of(np.bool_, default=None)
    linear: bool = False

    @classmethod
    def from_array(cls, array: ArrayLike, bits: int | None = None) -> "Image":
        """From grey or sRGB, with or without alpha: uint8, uint16, bool, or floats of 0..1.

        `bits` is the depth of integers that do not fill their type, such as 12 in uint16.
        """
        pixels = np.asarray(array)
        pixels = pixels[..., None] if pixels.ndim == 2 else pixels
        if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4 or pixels.size == 0:
            raise InputError(
                f"An array of shape {np.shape(array)} is no picture. Give rows × columns, "
                "or rows × columns × 1 to 4 channels (grey or RGB, then alpha). " + USE_BANDS
            )
        if pixels.dtype.kind not in "biuf":
            raise InputError(f"An array of {pixels.dtype} is no picture. Give numbers.")
        mask: Any = None
        if isinstance(array, np.ma.MaskedArray):
            mask = ~np.ma.getmaskarray(array).reshape(pixels.shape).any(axis=2)
            pixels = array.filled(0).reshape(pixels.shape)
        white = 2**bits - 1 if bits else None
        pixels, alpha = codes.split_channels(pixels, white)
        if alpha is not None:
            mask = codes.opaque(alpha, white) & (True if mask is None else mask)
        mask = None if mask is None or mask.all() else mask
        pixels = codes.as_codes(pixels, white, mask)
        return cls(np.broadcast_to(pixels, (*pixels.shape[:2], 3)), mask)

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    def layout(self) -> Laws:
        yield "pixels are rows × columns × 3", self.pixels.ndim == 3 and self.pixels.shape[2] == 3
        yield (
            "pixels are uint8 or uint16, or float32 if linear (Image.from_array converts others)",
            self.pixels.dtype in ((np.float32,) if self.linear else (np.uint8, np.uint16)),
        )
        yield from super().layout()

    def laws(self) -> Laws:
        yield "pixels are finite", not self.linear or np.isfinite(self.pixels).all()

    def in_eight_bits(self, side: int | None = None) -> Bytes:
        """The pixels as sRGB, shrunk to any `side`."""
        return self._encoded(rasters.shrink(self.pixels, side) if side else self.pixels)

    def _encoded(self, pixels: NDArray[Any]) -> Bytes:
        if self.linear:
            return srgb.encode(pixels)
        return np.rint(pixels / np.float32(257)).astype(np.uint8) if pixels.itemsize > 1 else pixels

    def thumbnail(self, side: int = rasters.SIDE) -> Bytes:
        """8-bit sRGB of at most this size, chequered where masked."""
        return self.drawn(lambda array: rasters.shrink(array, side))

    def drawn(self, pick: rasters.Pick) -> Bytes:
        return rasters.chequered(self._encoded(pick(self.pixels)), pick(self.valid))
