"""Values as the page draws them. Only the pixels in view are sent, so any size costs the same."""

import io
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from flowseg import nodes
from flowseg.base.arrays import Bytes
from flowseg.drawing import rasters
from flowseg.editor.charts import charts_of
from flowseg.editor.outbox import Message
from flowseg.values import Borders, Features, Image, Labels, Table, Value
from flowseg.values.raster import Raster

MOST_ROWS = 200
_FOR_MEANS = 256
"""The side of the sample from which the classes' colours are drawn."""


class Window(NamedTuple):
    """A part of a picture, and how many samples to take of it."""

    shape: tuple[int, int]
    """The whole picture's."""
    box: tuple[int, int, int, int]
    """Left, top, right and bottom."""
    width: int
    height: int

    @classmethod
    def whole(cls, shape: tuple[int, int], side: int) -> "Window":
        scale = min(side / max(shape), 1)
        height, width = (max(round(scale * length), 1) for length in shape)
        return cls(shape, (0, 0, shape[1], shape[0]), width, height)

    def pick(self, array: NDArray[Any]) -> NDArray[Any]:
        """The array may be on another grid that spans the picture."""
        left, top, right, bottom = self.box
        rows = _places(top, bottom, self.height, array.shape[0] / self.shape[0])
        columns = _places(left, right, self.width, array.shape[1] / self.shape[1])
        if not any(array.strides):  # the `valid` of what has no mask
            return np.broadcast_to(array.flat[0], (self.height, self.width))
        if len(columns) == array.shape[1] and len(rows) == array.shape[0]:
            return array
        strip: NDArray[Any] = array[rows, columns[0] : columns[-1] + 1]
        return np.asarray(strip.take(columns - columns[0], axis=1))

    def layer(self, kind: str, **content: Any) -> Message:
        return {
            "kind": kind,
            "box": self.box,
            "width": self.width,
            "height": self.height,
            **content,
        }


def _places(start: int, stop: int, count: int, scale: float) -> NDArray[np.intp]:
    centres = start + (np.arange(count) + 0.5) * ((stop - start) / count)
    return np.asarray(centres * scale, np.intp)


class Photo:
    """What a picture looks like, whatever its type."""

    def __init__(self, picture: Value) -> None:
        shown = nodes.false_colour(picture) if isinstance(picture, Features) else picture
        pixels = shown.drawn(np.asarray) if isinstance(shown, Raster) else None
        assert pixels is not None, "it was read from a file"
        self.picture, self.pixels = picture, pixels
        self.shape: tuple[int, int] = pixels.shape[0], pixels.shape[1]
        self._overview = Window.whole(self.shape, _FOR_MEANS)
        self._sample = np.ascontiguousarray(self._overview.pick(pixels).reshape(-1, 3).T, float)

    def layer(self, window: Window) -> Message:
        """Averaged from up to four samples for each one sent, against moiré."""
        left, top, right, bottom = window.box
        width, height = min(2 * window.width, right - left), min(2 * window.height, bottom - top)
        dense = PIL.Image.fromarray(window._replace(width=width, height=height).pick(self.pixels))
        smooth = dense.resize((window.width, window.height), PIL.Image.Resampling.BILINEAR)
        return window.layer("rgb", pixels=np.asarray(smooth))

    def means(self, labels: Labels, ids: NDArray[Any]) -> Bytes:
        """The colour of each of some sorted ids, as RGBA. One that the sample misses is clear."""
        found = self._overview.pick(labels.ids).ravel()
        places = np.searchsorted(ids, found).clip(max=len(ids) - 1)
        places[ids[places] != found] = len(ids)
        counts = np.bincount(places, minlength=len(ids) + 1)
        sums = [np.bincount(places, channel, len(ids) + 1) for channel in self._sample]
        means = np.stack([*sums, 255 * counts]) / counts.clip(1)
        return np.asarray(np.rint(means).T[:-1], np.uint8)


def is_on_grid(kind: type[Value]) -> bool:
    """Whether it can be drawn over the picture."""
    return getattr(kind, "drawn", Raster.drawn) is not Raster.drawn and kind.per_pixel


def layer_of(value: Value, window: Window, photo: Photo) -> Message | None:
    """None if it is not on the picture's grid."""
    if isinstance(value, Labels):
        return _classes(value, window, photo)
    pixels = value.drawn(window.pick) if isinstance(value, Raster | Borders) else None
    return None if pixels is None else window.layer("rgb", pixels=pixels)


def _classes(labels: Labels, window: Window, photo: Photo) -> Message:
    """Each pixel's code is a place in `ids`, or one past them where it is masked."""
    codes = window.pick(labels.ids)
    if (highest := int(codes.max())) < 4096:
        ids = np.arange(highest + 1)
    else:
        ids, codes = np.unique(codes, return_inverse=True)
    codes = codes.astype(np.min_scalar_type(len(ids)))
    if labels.mask is not None:
        codes[~window.pick(labels.mask)] = len(ids)
    colours = {"fills": rasters.distinct_colours(ids), "means": photo.means(labels, ids)}
    return window.layer("classes", codes=codes, ids=ids.astype(np.uint32), **colours)


def figure_of(value: Value, context: Sequence[Value] = ()) -> Message:
    """For what is not on the grid."""
    if isinstance(value, Table):
        return {"kind": "table", **table_of(value)}
    if charts := charts_of(value, context):
        return {"kind": "charts", "charts": charts}
    if (pixels := picture_of(value, context)) is None:
        return {"kind": "text", "text": repr(value)}
    return {"kind": "picture", "height": len(pixels), "width": pixels.shape[1], "pixels": pixels}


def picture_of(value: Value, context: Sequence[Value] = ()) -> Bytes | None:
    png = value.png(context)
    return None if png is None else Image.from_array(_decoded(png)).drawn(np.asarray)


def _decoded(png: bytes) -> Bytes:
    return np.asarray(PIL.Image.open(io.BytesIO(png)).convert("RGBA"))


def table_of(table: Table) -> Message:
    rows = [list(row.values()) for row in islice(table.rows(), MOST_ROWS)]
    return {"columns": list(table.columns), "rows": rows, "count": len(table)}
