"""A small picture of any value. A plot would be illegible at this size, and slow to draw."""

import numpy as np
import PIL.Image

from flowseg.base.arrays import Bytes
from flowseg.editor.charts import cloud_of, colours_of, shades_of, span_of
from flowseg.editor.layers import Window, picture_of
from flowseg.editor.outbox import Message
from flowseg.values import Borders, Density, Lessons, Mixture, Samples, Score, Seeds, Table, Value
from flowseg.values.raster import Raster

SIDE = 96
_HEIGHT = 64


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
    if isinstance(value, Samples | Lessons):
        cloud, pair = cloud_of(value), [0, min(2, len(value.channels) - 1)]
        return cloud.drawn(pair, span_of(cloud.points[:, pair]), (SIDE, _HEIGHT), 2)
    if isinstance(value, Seeds):
        return _stripes(colours_of(value.points, value.channels))
    if isinstance(value, Mixture):
        return _stripes(colours_of(value.means, value.channels))
    if isinstance(value, Density):
        return _shrunk(shades_of(value.planes[0]))
    return _shrunk(picture_of(value))


def _shrunk(pixels: Bytes | None) -> Bytes | None:
    if pixels is None:
        return None
    window = Window.whole((pixels.shape[0], pixels.shape[1]), SIDE)
    return np.asarray(PIL.Image.fromarray(pixels).resize((window.width, window.height)))


def _stripes(colours: Bytes) -> Bytes | None:
    if not len(colours):
        return None
    return colours[np.arange(SIDE) * len(colours) // SIDE][None].repeat(_HEIGHT, axis=0)
