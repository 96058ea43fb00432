"""A small picture of any value. A plot would be illegible at this size, and slow to draw."""

import numpy as np
import PIL.Image

from flowseg.base import srgb
from flowseg.base.arrays import Bytes, Doubles
from flowseg.drawing import rasters
from flowseg.editor.layers import Window, picture_of
from flowseg.editor.outbox import Message
from flowseg.values import Borders, Density, Lessons, Mixture, Samples, Score, Seeds, Table, Value
from flowseg.values.raster import Raster

SIDE = 96
_HEIGHT, _PAPER = 64, 246


def thumbnail_of(value: Value) -> Message:
    if isinstance(value, Table):
        return {"text": f"{len(value):,} rows"}
    if isinstance(value, Score):
        return {"text": f"{value.value:.3g}"}
    if (pixels := _pixels(value)) is None:
        return {"text": type(value).__name__}
    return {"height": len(pixels), "width": pixels.shape[1], "pixels": pixels}


def _pixels(value: Value) -> Bytes | None:
    if isinstance(value, Borders):  # which would break into dots
        return _shrunk(value.drawn(np.asarray))
    if isinstance(value, Raster):
        pixels = value.drawn(Window.whole(value.shape, 2 * SIDE).pick)
        return _shrunk(picture_of(value) if pixels is None else pixels)
    if isinstance(value, Samples):
        return _scatter(value.points, value.counts, _colours(value.points, value.channels))
    if isinstance(value, Lessons):
        rows = value.ids > 0
        points = value.points[rows].astype(np.float64)
        return _scatter(points, value.counts[rows], rasters.distinct_colours(value.ids[rows]))
    if isinstance(value, Seeds):
        return _stripes(_colours(value.points, value.channels))
    if isinstance(value, Mixture):
        return _stripes(_colours(value.means, value.channels))
    if isinstance(value, Density):
        heights = np.atleast_2d(value.planes[0].heights.T[::-1]).clip(0)
        shades = _PAPER * (1 - (heights / (heights.max() or 1)) ** 0.3)
        return _shrunk(rasters.in_rgb(shades.astype(np.uint8)))
    return _shrunk(picture_of(value))


def _shrunk(pixels: Bytes | None) -> Bytes | None:
    if pixels is None:
        return None
    picture = PIL.Image.fromarray(pixels)
    picture.thumbnail((SIDE, SIDE))
    return np.asarray(picture)


def _colours(points: Doubles, channels: tuple[str, ...]) -> Bytes:
    """Their own if they are in CIELAB, and else false ones."""
    if set(channels) >= {"a", "b"}:
        own = dict(zip(channels, points.T))
        lightness = own.get("L", np.full(len(points), 65.0))
        return srgb.from_lab(np.stack([lightness, own["a"], own["b"]], axis=1))
    if not len(points):
        return np.zeros((0, 3), np.uint8)
    return rasters.stretched(points[None, :, :3], np.ones((1, len(points)), np.bool_)).squeeze(0)


def _stripes(colours: Bytes) -> Bytes | None:
    if not len(colours):
        return None
    return colours[np.arange(SIDE) * len(colours) // SIDE][None].repeat(_HEIGHT, axis=0)


def _scatter(points: Doubles, counts: Doubles, colours: Bytes) -> Bytes | None:
    """In the first and the third channel, with the heaviest on top."""
    if not len(points):
        return None
    order, pixels = np.argsort(counts), np.full((_HEIGHT, SIDE, 3), _PAPER, np.uint8)
    plane = points[order][:, [0, min(2, points.shape[1] - 1)]]
    shares = (plane - plane.min(axis=0)) / np.ptp(plane, axis=0).clip(1e-9)
    x, y = (4 + shares * (SIDE - 10, _HEIGHT - 10)).astype(np.intp).T
    for across, down in np.ndindex(2, 2):
        pixels[_HEIGHT - 1 - y - down, x + across] = colours[order]
    return pixels
