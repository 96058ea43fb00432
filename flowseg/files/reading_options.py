"""How to read pictures. Every command and function that reads them takes these options."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, TypedDict

import PIL.ImageColor

from flowseg.errors import UsageError

MAX_MEGAPIXELS = 250.0

Stored = int | tuple[int, ...]
"""A value in a mask or a truth: a number, or a colour of 0..255."""
Keeps = Literal["nonzero", "zero", "bright"] | float | tuple[Stored, ...]
"""A float keeps what is stored over it."""


class ReadingOptions(TypedDict, total=False):
    """As keywords. None leaves an option at its default."""

    page: int | None
    bits: int | None
    band_axis: Literal["first", "last"] | None
    mask_keeps: str | int | Sequence[int | str] | None
    max_megapixels: float | None


@dataclass(frozen=True)
class Reading:
    page: int | None = None
    """Which page or frame, from 1. A file with several is refused without it."""
    bits: int | None = None
    """The depth of a picture's integers. Depth, masks and labels are read as stored."""
    mask_keeps: Keeps | None = None
    max_megapixels: float = MAX_MEGAPIXELS
    ignore: Stored | None = None
    """What marks the pixels of a truth that are not scored."""
    band_axis: str | None = None
    """Which axis of an array or a stack holds its bands: "first" or "last"."""

    @classmethod
    def of(cls, options: ReadingOptions, ignore: Any = None) -> "Reading":
        """From what a user gave, checked."""
        for name in options:
            if name not in ReadingOptions.__annotations__:
                raise TypeError(
                    f"unexpected keyword argument {name!r}. Inputs go in inputs={{...}}."
                )
        keeps, limit = options.get("mask_keeps"), options.get("max_megapixels")
        if (band_axis := options.get("band_axis")) not in (None, "first", "last"):
            raise UsageError(f"--band-axis takes first or last, not {band_axis!r}.")
        return cls(
            _whole(options.get("page"), "--page", 10**9),
            _whole(options.get("bits"), "--bits", 32),
            None if keeps is None else _keeps(keeps),
            MAX_MEGAPIXELS if limit is None else limit,
            None if ignore is None else _ignored(ignore),
            band_axis,
        )


def _whole(given: Any, option: str, most: int) -> int | None:
    if given is not None and not (isinstance(given, Integral) and 1 <= int(given) <= most):
        raise UsageError(f"{option} takes a whole number from 1 to {most:,}, not {given!r}.")
    return None if given is None else int(given)


def _keeps(given: Any) -> Keeps:
    if isinstance(given, str) and given in ("nonzero", "zero", "bright"):
        return given  # type: ignore[return-value]
    try:
        if isinstance(given, str) and given.startswith("over:"):
            return float(given.removeprefix("over:"))
        if isinstance(given, str):
            given = re.split(r"[,\s]+", given.strip("[] "))
        if values := tuple(map(_stored, [given] if isinstance(given, Integral) else given)):
            return values
    except (ValueError, TypeError):
        pass
    raise UsageError("--mask-keeps takes nonzero, zero, bright, over:N, or values such as 2,3.")


def _ignored(given: Any) -> Stored:
    try:
        return _stored(given.split(",") if isinstance(given, str) and "," in given else given)
    except (ValueError, TypeError):
        raise UsageError(
            f"--ignore takes a label such as 255 or -1, or a colour such as #e0e0c0, not {given!r}."
        ) from None


def _stored(given: Any) -> Stored:
    if isinstance(given, str):
        is_number = re.fullmatch(r"\s*[-+]?\d+\s*", given)
        return int(given) if is_number else tuple(PIL.ImageColor.getrgb(given)[:3])
    if isinstance(given, Integral):
        return int(given)
    red, green, blue = map(int, given)
    return red, green, blue
