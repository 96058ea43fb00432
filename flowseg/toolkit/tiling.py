"""Working on a huge picture a tile at a time, so that its features are never whole in memory."""

from collections.abc import Callable
from typing import TypeVar

from flowseg.base import threads, tiles
from flowseg.base.tiles import Box, Tile
from flowseg.values import Features, Lab
from flowseg.values.features import F
from flowseg.values.raster import Raster

R = TypeVar("R", bound=Raster)
Result = TypeVar("Result")


def locally(change: Callable[[R], F], raster: R, reach: int) -> F:
    """`change(raster)`, where that keeps the mask and reads pixels at most `reach` away.

    For a huge picture, it is put off until a part of the result is asked for.
    """
    if not can_be_tiled(raster):
        return change(raster)

    def make(box: Box) -> F:
        tile = tiles.tile_at(box, raster.shape, reach)
        return change(raster.part(tile.padded)).part(tile.own_in_padded)

    return make((slice(0, 1), slice(0, 1))).deferred("data", raster.shape, raster.mask, make)


def over_tiles(work: Callable[[Tile], Result], raster: Raster, margin: int = 0) -> list[Result]:
    """Unless the picture is huge, it is one tile."""
    side = tiles.SIDE if can_be_tiled(raster) else max(raster.shape)
    return threads.each(work, tiles.tiles_of(raster.shape, side, margin))


def can_be_tiled(raster: Raster) -> bool:
    """Other kinds of features may have more to them than pixels."""
    is_plain = type(raster) in (Features, Lab) or not isinstance(raster, Features)
    return is_plain and tiles.is_huge(raster.shape)
