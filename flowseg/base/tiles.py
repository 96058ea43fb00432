"""Cutting a picture into tiles that overlap."""

from itertools import pairwise, product
from typing import NamedTuple

Box = tuple[slice, slice]
"""Rows and columns, each with its start and stop."""

HUGE = 32_000_000
"""The pixels past which features are worked out again for each use, rather than held whole."""
SIDE = 768


class Tile(NamedTuple):
    own: Box
    padded: Box
    own_in_padded: Box


def is_huge(shape: tuple[int, int]) -> bool:
    return shape[0] * shape[1] > HUGE


def tile_at(box: Box, shape: tuple[int, int], margin: int) -> Tile:
    padded = [
        slice(max(span.start - margin, 0), min(span.stop + margin, length))
        for span, length in zip(box, shape)
    ]
    inner = [slice(own.start - wide.start, own.stop - wide.start) for own, wide in zip(box, padded)]
    return Tile(box, (padded[0], padded[1]), (inner[0], inner[1]))


def tiles_of(shape: tuple[int, int], side: int, margin: int = 0) -> list[Tile]:
    """Of about this side, in reading order."""

    def spans(length: int) -> list[slice]:
        count = max(round(length / side), 1)
        return [slice(*ends) for ends in pairwise(length * n // count for n in range(count + 1))]

    return [tile_at(box, shape, margin) for box in product(spans(shape[0]), spans(shape[1]))]
