"""What every format's reader gives."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowseg.base.arrays import Mask
from flowseg.errors import USE_BANDS, BandsError, InputError
from flowseg.files.encodings import Encoding
from flowseg.files.reading_options import Stored
from flowseg.values import codes

CAMERA_RAW = "it is a camera raw file. Develop it, and export a TIFF, PNG or JPEG."


@dataclass(frozen=True)
class Raw:
    """A file's samples as stored, with what it says about their meaning."""

    samples: NDArray[Any]
    """Rows × columns × channels, without alpha."""
    space: Literal["gray", "rgb", "cmyk", "lab", "palette", "unnamed"]
    """A bare array's channels are unnamed, and one of them may be alpha."""
    alpha: NDArray[Any] | None = None
    present: Mask | None = None
    """False where the file marks a pixel as no data."""
    white: int | None = None
    """The full-scale value, where that is not the dtype's own."""
    significant_bits: int | None = None
    """How many bits an instrument gave. They may have been scaled up to fill the type."""
    is_inverted: bool = False
    """Whether 0 is drawn white."""
    is_lossy: bool = False
    palette: NDArray[Any] | None = None
    orientation: int = 1
    encoding: Encoding = field(default_factory=Encoding)

    @classmethod
    def of_channels(cls, samples: NDArray[Any], **declared: Any) -> "Raw":
        """From grey or RGB, with or without alpha."""
        samples = samples.reshape(*samples.shape[:2], -1)
        colours = 1 if samples.shape[2] < 3 else 3
        alpha = samples[..., colours] if samples.shape[2] > colours else None
        return cls(samples[..., :colours], "gray" if colours == 1 else "rgb", alpha, **declared)

    @classmethod
    def of_array(cls, array: NDArray[Any]) -> "Raw":
        shape = picture_shape(array.shape)
        if array.dtype.kind not in "biuf":
            raise InputError(f"an array of {array.dtype} is no picture. Give numbers.")
        present = None
        if isinstance(array, np.ma.MaskedArray):
            present = np.asarray(~np.ma.getmaskarray(array).reshape(shape).any(axis=2))
        return cls(np.ma.filled(array, 0).reshape(shape), "unnamed", present=present)

    def named(self) -> "Raw":
        """With unnamed channels taken for grey or RGB, and alpha if the last is like it."""
        if self.space != "unnamed":
            return self
        samples, alpha = codes.split_channels(self.samples, self.white)
        space: Any = "gray" if samples.shape[2] == 1 else "rgb"
        return replace(self, samples=samples, space=space, alpha=alpha)

    def within(self, present: Mask) -> "Raw":
        return replace(self, present=present if self.present is None else present & self.present)

    def shown(self, white: int | None = None) -> Mask | None:
        """The pixels that are present and opaque, or None if all are."""
        shown = self.present
        if self.alpha is not None:
            opaque = codes.opaque(self.alpha, white or self.white)
            shown = opaque if shown is None else shown & opaque
        return None if shown is None or shown.all() else shown

    def drawn(self) -> NDArray[Any]:
        """The samples through any palette or inverted look-up table."""
        if self.palette is not None:
            return np.asarray(self.palette[self.samples[..., 0].astype(np.intp)])
        if not self.is_inverted:
            return self.samples
        if self.samples.dtype.kind == "f" or self.white:
            return np.asarray((self.white or 1) - self.samples)
        return ~self.samples

    def matching(self, value: Stored) -> Mask:
        """Where a number is stored, or a colour drawn. Among colours, a number is that grey."""
        if isinstance(value, int):
            return np.asarray((self.samples == value).all(axis=2))
        drawn = self.drawn()
        widening = 257 if drawn.dtype == np.uint16 and drawn.max() > 255 else 1
        return np.asarray((drawn[..., :3] == widening * np.array(value)).all(axis=2))

    def straightened(self) -> "Raw":
        """With premultiplied alpha divided out."""
        assert self.alpha is not None
        is_whole = self.samples.dtype.kind in "iu"
        white = self.white or (np.iinfo(self.samples.dtype).max if is_whole else 1)
        gains = white / np.maximum(self.alpha, 1e-9, dtype=np.float32)
        straight = np.minimum(self.samples * gains[..., None], white) + 0.5 * is_whole
        return replace(self, samples=straight.astype(self.samples.dtype))


def picture_shape(shape: tuple[int, ...]) -> tuple[int, int, int]:
    """An array's rows, columns and channels. A leading axis of 1 is dropped."""
    rest = shape
    while rest[:1] == (1,) and (len(rest) > 3 or (len(rest) == 3 and rest[2] > 4)):
        rest = rest[1:]
    rest = (*rest, 1) if len(rest) == 2 else rest
    if len(rest) != 3 or rest[2] > 4 or 0 in rest:
        raise BandsError(
            f"an array of shape {shape} is no picture. Give rows × columns, with at most "
            f"4 channels last, and one plane of a volume at a time. {USE_BANDS}"
        )
    return rest[0], rest[1], rest[2]


class Header(NamedTuple):
    """One page of a file, before its pixels are decoded."""

    pixels: int
    decode: Callable[[], Raw]


PageChooser = Callable[[int], int]
"""Takes the number of pages in a file, and gives the index of the one to read."""


def upright(array: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Apply an EXIF orientation."""
    array = np.swapaxes(array, 0, 1) if orientation in (5, 6, 7, 8) else array
    array = array[:, ::-1] if orientation in (2, 3, 6, 7) else array
    return array[::-1] if orientation in (3, 4, 7, 8) else array
