"""What a study measures on one image. It is plain data, which can go into the journal."""

from typing import Any, NamedTuple


class VariantResult(NamedTuple):
    """For each of the study's columns, over the variant's seeds."""

    values: list[float]
    weights: list[float]
    deviations: list[float]
    error: str | None = None
    curves: list[Any] | None = None
    """The fields of its Curves, under its first seed, if a score takes those."""

    @classmethod
    def of_error(cls, error: str) -> "VariantResult":
        return cls([], [], [], error)


class Thumbnail(NamedTuple):
    of: str | int
    """An input's name, or a variant's index."""
    jpeg: str
    """In base64."""


class ImageResult(NamedTuple):
    variants: list[VariantResult]
    better: list[str] | None = None
    """Which way, for each column."""
    spread: float = 0
    """How far the variants differ in the score that ranks them."""
    thumbnails: tuple[Thumbnail, ...] = ()

    @classmethod
    def of_entry(cls, entry: Any) -> "ImageResult":
        variants, better, spread, thumbnails = entry
        results = [VariantResult(*each) for each in variants]
        return cls(results, better, spread, tuple(Thumbnail(*each) for each in thumbnails))
