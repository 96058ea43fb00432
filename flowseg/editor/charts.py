"""Feature spaces, which the page draws at the pace of a slider. Matplotlib takes too long."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from flowseg.base import srgb
from flowseg.base.arrays import Bytes, Doubles
from flowseg.drawing import rasters
from flowseg.editor.outbox import Message
from flowseg.values import Density, Lessons, Mixture, Plane, Samples, Seeds, Value

PAPER = 246
_SIZE = 300, 240
_MARGIN = 0.06
_MOST_DOTS, _MOST_MARKS = 6000, 100


class Cloud(NamedTuple):
    """Points as rows, with the lightest first."""

    points: Doubles
    colours: Bytes

    def drawn(self, pair: Sequence[int], span: Doubles, size: tuple[int, int], dot: int) -> Bytes:
        """`span` has the lowest values of the pair of channels, and then the highest."""
        width, height = size
        pixels = np.full((height + dot, width + dot, 3), PAPER, np.uint8)
        x, y = (_shares(self.points[:, pair], span) * size).astype(np.intp).T
        for across, down in np.ndindex(dot, dot):
            pixels[y + down, x + across] = self.colours
        return pixels[dot // 2 : dot // 2 + height, dot // 2 : dot // 2 + width]


def cloud_of(value: Samples | Lessons) -> Cloud:
    rows = np.flatnonzero(value.ids) if isinstance(value, Lessons) else np.argsort(value.counts)
    rows = rows[:: len(rows) // _MOST_DOTS + 1]
    points = value.points[rows].astype(np.float64)
    if isinstance(value, Lessons):
        return Cloud(points, rasters.distinct_colours(value.ids[rows]))
    return Cloud(points, colours_of(points, value.channels))


def colours_of(points: Doubles, channels: tuple[str, ...]) -> Bytes:
    """Their own if they are in CIELAB, and else false ones."""
    if set(channels) >= {"a", "b"}:
        own = dict(zip(channels, points.T))
        lightness = own.get("L", np.full(len(points), 65.0))
        return srgb.from_lab(np.stack([lightness, own["a"], own["b"]], axis=1))
    return rasters.stretched(points[None, :, :3], np.ones((1, len(points)), np.bool_)).squeeze(0)


def span_of(points: Doubles) -> Doubles:
    known = points[np.isfinite(points).all(axis=1)]
    low, high = (known.min(axis=0), known.max(axis=0)) if len(known) else np.zeros((2, 2))
    margin = np.where(high > low, _MARGIN * (high - low), 1)
    return np.array([low - margin, high + margin])


def shades_of(plane: Plane) -> Bytes:
    heights = np.atleast_2d(plane.heights.T)[::-1].clip(0)
    shades = PAPER * (1 - (heights / (heights.max() or 1)) ** 0.3)
    return rasters.in_rgb(shades.astype(np.uint8))


def charts_of(value: Value, context: Sequence[Value]) -> list[Message]:
    """One for each pair of the first channels. None if it is no feature space of two or more."""
    if not isinstance(value, Samples | Lessons | Seeds | Mixture | Density):
        return []
    channels = value.channels
    related = [each for each in (value, *context) if getattr(each, "channels", ()) == channels]
    if isinstance(value, Density):
        seeds = next((each for each in related if isinstance(each, Seeds)), None)
        return [
            _density(plane, channels, seeds) for plane in value.planes if plane.heights.ndim > 1
        ]
    under = next((each for each in related if isinstance(each, Samples | Lessons)), None)
    cloud = cloud_of(Samples.none(channels) if under is None else under)
    marked = value if isinstance(value, Seeds | Mixture) else None
    charts = []
    for pair in map(list, combinations(range(min(len(channels), 3)), 2)):
        span = span_of(np.vstack([cloud.points, _centres(marked, channels)])[:, pair])
        charts.append(_chart(cloud.drawn(pair, span, _SIZE, 4), channels, pair, span, marked))
    return charts


def _density(plane: Plane, channels: tuple[str, ...], seeds: Seeds | None) -> Message:
    span = np.array([axis[[0, -1]] for axis in plane.axes()]).T + np.outer([-0.5, 0.5], plane.step)
    pair = [channels.index(name) for name in plane.channels]
    return _chart(shades_of(plane), channels, pair, span, seeds)


def _centres(marked: Seeds | Mixture | None, channels: tuple[str, ...]) -> Doubles:
    if marked is None:
        return np.zeros((0, len(channels)))
    return (marked.marks() if isinstance(marked, Seeds) else marked.means)[:_MOST_MARKS]


def _chart(
    pixels: Bytes,
    channels: tuple[str, ...],
    pair: list[int],
    span: Doubles,
    marked: Seeds | Mixture | None,
) -> Message:
    """Marks and rings are in shares of its width and height. A ring is at two deviations."""
    centres, rings = _centres(marked, channels)[:, pair], []
    if isinstance(marked, Mixture) and marked.rule == "bayes":
        angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
        circle = 2 * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        for centre, covariance in zip(centres, marked.covariances):
            ring = centre + circle @ np.linalg.cholesky(covariance[np.ix_(pair, pair)]).T
            rings.append(_shares(ring, span).round(3).tolist())
    return {
        "pixels": pixels,
        "height": len(pixels),
        "width": pixels.shape[1],
        "axes": [[channels[channel], *ends] for channel, ends in zip(pair, span.T.tolist())],
        "marks": _shares(centres[np.isfinite(centres).all(axis=1)], span).tolist(),
        "rings": rings,
    }


def _shares(points: Doubles, span: Doubles) -> Doubles:
    """From the top left."""
    return np.asarray((points - span[0]) / (span[1] - span[0]) * (1, -1) + (0, 1))
