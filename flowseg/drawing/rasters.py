"""Pixel pictures for people: small, 8-bit, and quick to make."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.base import srgb
from flowseg.base.arrays import Bytes, Mask

SIDE = 800
"""The longest side of a preview panel."""
_ENOUGH = 200
"""The side of a sample from which to tell a picture's range."""

Pick = Callable[[NDArray[Any]], NDArray[Any]]
"""Takes the pixels to draw from an array whose first axes are rows and columns."""


def shrink(array: NDArray[Any], side: int = SIDE) -> NDArray[Any]:
    """Every nth row and column, so that ids stay ids and the cost is the same at any size."""
    step = -(-max(array.shape[:2]) // side)
    return array[::step, ::step]


def enlarged(array: NDArray[Any], side: int = 256) -> NDArray[Any]:
    factor = side // max(array.shape[:2])
    return array.repeat(factor, axis=0).repeat(factor, axis=1) if factor > 1 else array


def chequered(colours: Bytes, valid: Mask) -> Bytes:
    if valid.all():
        return colours
    rows, columns = np.arange(valid.shape[0])[:, None], np.arange(valid.shape[1])
    squares = np.where((rows // 8 + columns // 8) % 2, 204, 240).astype(np.uint8)
    return np.where(valid[..., None], colours, squares[..., None])


def in_rgb(greys: Bytes) -> Bytes:
    return np.stack([greys] * 3, axis=2)


def stretched(channels: NDArray[Any], valid: Mask, pick: Pick = np.asarray) -> Bytes:
    """Up to three channels as RGB, each over its range in the whole picture."""
    sample = shrink(channels, _ENOUGH)[shrink(valid, _ENOUGH)]
    sample = sample if len(sample) else channels[valid]
    is_valid, levels = pick(valid), []
    for plane, some in zip(np.moveaxis(channels, 2, 0), sample.T):
        low, high = np.percentile(some, (0.5, 99.5)).tolist() if len(some) else (0, 1)
        shares = (np.where(is_valid, pick(plane), 0) - low) * (255 / max(high - low, 1e-9))
        levels.append(shares.clip(0, 255).astype(np.uint8))
    return np.stack([levels[channel % len(levels)] for channel in range(3)], axis=2)


def distinct_colours(ids: NDArray[Any]) -> Bytes:
    """Hues a golden angle apart at three lightnesses, and black for 0."""
    index = np.arange(252)
    hue = 2.399963 * index + 0.6
    lab = np.stack([np.array([58, 82, 42])[index % 3], 48 * np.cos(hue), 48 * np.sin(hue)], axis=1)
    palette = np.vstack([np.zeros(3, np.uint8), srgb.from_lab(lab)])
    if ids.max(initial=0) > 252:
        ids = np.where(ids > 0, (ids - 1) % 252 + 1, 0)
    return np.asarray(palette.take(ids, axis=0))


def outline(ids: NDArray[Any]) -> Mask:
    """The pixels whose id differs from the one above or to the left."""
    edge = np.zeros(ids.shape, np.bool_)
    edge[1:] |= ids[1:] != ids[:-1]
    edge[:, 1:] |= ids[:, 1:] != ids[:, :-1]
    return edge


def side_by_side(*panels: Bytes) -> Bytes:
    panels = tuple(map(enlarged, panels))
    gap = np.full((len(panels[0]), 8, 3), 255, np.uint8)
    return np.concatenate([part for panel in panels for part in (gap, panel)][1:], axis=1)


def png(pixels: NDArray[Any]) -> bytes:
    """With one fixed filter, several times faster than Pillow's search for the best."""
    from imagecodecs import PNG, png_encode

    pixels = np.ascontiguousarray(pixels * np.uint8(255) if pixels.dtype.kind == "b" else pixels)
    return bytes(png_encode(pixels, level=1, filter=PNG.FILTER.SUB, strategy=PNG.STRATEGY.RLE))
