"""What every format's reader gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray


@dataclass(frozen=True)
class Raw:
    """A file's samples as stored, with what it says about their meaning."""

    samples: NDArray[Any]
    """Rows × columns × channels, without alpha."""
    space: Literal["gray", "rgb", "cmyk", "lab", "palette"]
    alpha: NDArray[Any] | None = None
    white: int | None = None
    """The full-scale value, where that is not the dtype's own."""
    palette: NDArray[Any] | None = None
    orientation: int = 1
    profile: bytes | None = None
    gamma: float | None = None
    """The exponent that gives linear light, where there is no profile and it is not sRGB's."""
    chromaticities: tuple[float, ...] | None = None
    """x and y of white, red, green and blue, likewise."""


class Header(NamedTuple):
    """One page of a file, before its pixels are decoded."""

    pixels: int
    decode: Callable[[], Raw]


PageChooser = Callable[[int], int]
"""Takes the number of pages in a file, and gives the index of the one to read."""


def split_alpha(samples: NDArray[Any]) -> tuple[NDArray[Any], Literal["gray", "rgb"], Any]:
    """The samples, space and alpha of grey or RGB with or without alpha."""
    samples = samples.reshape(*samples.shape[:2], -1)
    colours = 1 if samples.shape[2] < 3 else 3
    alpha = samples[..., colours] if samples.shape[2] > colours else None
    return samples[..., :colours], "gray" if colours == 1 else "rgb", alpha
