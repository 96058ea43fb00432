"""What all pixel-sized values share."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from flowseg.base import threads, tiles
from flowseg.base.arrays import Bytes, Mask, read_only
from flowseg.base.tiles import Box
from flowseg.drawing import rasters
from flowseg.errors import InputError
from flowseg.graph.value import Laws, Value


class _Deferral(NamedTuple):
    name: str
    sample: NDArray[Any]
    """A small array of the same kind."""
    make: Callable[[Box], Any]

    def assembled(self, shape: tuple[int, int]) -> NDArray[Any]:
        array = np.empty((*self.sample.shape[:-2], *shape), self.sample.dtype)

        def fill(tile: tiles.Tile) -> None:
            array[..., *tile.own] = getattr(self.make(tile.own), self.name)

        threads.each(fill, tiles.tiles_of(shape, tiles.SIDE))
        return read_only(array, None)


class Raster(Value):
    """A value on the pixel grid. Its `mask` is True at valid pixels, or None if all are valid."""

    per_pixel: ClassVar[bool] = True

    channels_last: ClassVar[bool] = False
    """Whether its arrays are rows × columns × channels, rather than channels × rows × columns."""

    if TYPE_CHECKING:

        @property
        def mask(self) -> Mask | None: ...

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""

    @property
    def valid(self) -> Mask:
        """The mask as an array, also where there is none."""
        return np.broadcast_to(True, self.shape) if self.mask is None else self.mask

    @property
    def area(self) -> int:
        """The number of valid pixels."""
        return math.prod(self.shape) if self.mask is None else int(np.count_nonzero(self.mask))

    def masked(self, keep: Mask | None) -> Self:
        """The same, valid only where it was valid and `keep` is True. None keeps all."""
        return self if keep is None else self.replace(mask=self.valid & keep)

    def with_planes(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Self:
        """Change each pixel-sized array, mask included. It is given with rows and columns last."""
        changes = {}
        for name, part in self.contents().items():
            if isinstance(part, np.ndarray) and self.channels_last and part.ndim == 3:
                changes[name] = np.moveaxis(change(np.moveaxis(part, 2, 0)), 0, 2)
            elif isinstance(part, np.ndarray) and part.shape[-2:] == self.shape:
                changes[name] = change(part)
        return self.replace(**changes)

    def part(self, box: Box) -> Self:
        """The pixels in a box. If this is deferred, no others are worked out."""
        if box == (slice(0, self.shape[0]), slice(0, self.shape[1])):
            return self
        if deferral := vars(self).get("_deferral"):
            return cast(Self, deferral.make(box))
        return self.with_planes(lambda planes: planes[..., box[0], box[1]])

    def deferred(
        self, name: str, shape: tuple[int, int], mask: Mask | None, make: Callable[[Box], Self]
    ) -> Self:
        """A value like this one, whose array `name` is put together from parts when it is read.

        Its type's `shape` must be a cached_property, which this fills in.
        """
        whole = object.__new__(type(self))
        deferral = _Deferral(name, getattr(self, name), make)
        vars(whole).update(self.contents(), shape=shape, mask=mask, _deferral=deferral)
        del vars(whole)[name]
        return whole

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            deferral = vars(self).get("_deferral")
            if deferral and name == deferral.name:
                vars(self)[name] = deferral.assembled(self.shape)
                vars(self).pop("_deferral", None)  # and with it, what it was made from
            return object.__getattribute__(self, name)

    def drawn(self, pick: rasters.Pick) -> Bytes | None:
        """The pixels that `pick` takes, as sRGB, if it has a picture. A viewer zooms with this."""
        return None

    def png(self, context: Sequence[Value] = ()) -> bytes | None:
        pixels = self.drawn(rasters.shrink)
        return None if pixels is None else rasters.png(pixels)

    def layout(self) -> Laws:
        yield "it has at least one pixel", min(self.shape) > 0
        yield (
            "the mask has its rows and columns",
            self.mask is None or self.mask.shape == self.shape,
        )

    def require_same_size(self, other: "Raster") -> None:
        if self.shape != other.shape:
            sizes = [f"{type(v).__name__} of {v.shape[1]}×{v.shape[0]}" for v in (self, other)]
            raise InputError(f"{' and '.join(sizes)} pixels differ in size.")
