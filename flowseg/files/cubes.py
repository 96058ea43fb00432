"""Pictures of any number of bands, as stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowseg.base.arrays import Floats, Mask
from flowseg.errors import InputError
from flowseg.files.raw import Raw
from flowseg.toolkit.resolutions import resolutions_of
from flowseg.values import Features

NAMES_IN = {
    "rgb": ("red", "green", "blue"),
    "palette": ("red", "green", "blue"),
    "cmyk": ("cyan", "magenta", "yellow", "black"),
}


@dataclass(frozen=True)
class Cube:
    bands: NDArray[Any]
    """Bands × rows × columns."""
    names: Mapping[int, str] = field(default_factory=dict)
    """Of those that have one, by their places from 0."""
    present: Mask | None = None
    missing: Mask | None = None
    """For each number, whether it stands for no measurement."""

    @classmethod
    def of_array(cls, array: NDArray[Any], band_axis: str | None) -> "Cube":
        """Its bands are last, unless `band_axis` says otherwise."""
        while array.ndim > 2 and len(array) == 1 and (array.ndim > 3 or band_axis != "last"):
            array = array[0]
        if array.ndim not in (2, 3) or not array.size:
            raise InputError(
                f"an array of shape {array.shape} is no set of bands. Give rows × columns × bands."
            )
        if array.ndim == 2:
            array = array[None]
        elif where_bands_are(array.shape, band_axis, usual="last") == "last":
            array = np.moveaxis(array, 2, 0)
        missing = np.ma.getmaskarray(array) if np.ma.is_masked(array) else None
        return cls(np.ma.getdata(array), missing=missing)

    @classmethod
    def of_picture(cls, raw: Raw) -> "Cube":
        samples = raw.samples if raw.palette is None else raw.drawn()[..., :3]
        names = dict(enumerate(NAMES_IN.get(raw.space, ())))
        return cls(np.moveaxis(samples, 2, 0), names, raw.shown())

    def as_features(self) -> Features:
        """A pixel is masked if any band lacks it. A band that lacks every pixel is left out."""
        if self.bands.dtype.kind not in "biuf":
            raise InputError(f"it holds {self.bands.dtype}, and bands must be real numbers.")
        with np.errstate(over="ignore"):
            data = np.array(self.bands, np.float32, order="C")
        valid = np.ones(data.shape[1:], np.bool_) if self.present is None else self.present.copy()
        kept = []
        for index, band in enumerate(data):
            # GDAL fills with the largest float, whether or not it declares that.
            is_there = np.abs(band) < 1e18
            if self.missing is not None:
                is_there &= ~self.missing[index]
            if is_there.any():
                _require_precision(self.bands[index], band, is_there)
                kept.append(index)
                valid &= is_there
        if not kept:
            valid[:] = False
        elif len(kept) < len(data):
            data = data[kept]
        mask = None if valid.all() else valid
        if mask is not None:
            data[:, ~mask] = 0
        names = self._distinct_names()
        resolution = resolutions_of(data, mask, is_whole=self.bands.dtype.kind != "f")
        return Features(data, tuple(names[i] for i in kept or range(len(data))), resolution, mask)

    def _distinct_names(self) -> list[str]:
        names: list[str] = []
        for index in range(len(self.bands)):
            name = self.names.get(index, "").strip() or f"band_{index + 1}"
            while name in names:
                name += f"_{index + 1}"
            names.append(name)
        return names


def _require_precision(stored: NDArray[Any], band: Floats, is_there: Mask) -> None:
    """A band whose numbers are huge beside their differences does not survive float32."""
    if not np.can_cast(stored.dtype, np.float32):
        rows = np.s_[:: len(band) // 64 + 1]
        exact, rounded = stored[rows][is_there[rows]], band[rows][is_there[rows]]
        if exact.size and np.ptp(exact - rounded.astype(np.float64)) > np.ptp(exact * 1.0) / 200:
            raise InputError(
                f"a band's numbers lie near {exact[0]:.4g}, and differ too little for float32. "
                "Subtract their offset."
            )


class CubeHeader(NamedTuple):
    """A file's bands, before they are decoded."""

    numbers: int
    decode: Callable[[], Cube]


def where_bands_are(shape: tuple[int, ...], told: str | None, usual: str) -> str:
    """Among three axes that nothing names. A shape that speaks for the other end is refused."""
    bands, middle, other_end = shape if usual == "first" else shape[::-1]
    is_a_sliver = 2 * other_end < min(bands, middle)
    would_be_square = other_end < middle == bands
    if told is None and bands > 4 and (is_a_sliver or would_be_square):
        raise InputError(
            f"its shape is {' × '.join(map(str, shape))}, and nothing says which end holds the "
            "bands. Give --band-axis first or --band-axis last (band_axis= in Python)."
        )
    return told or usual
