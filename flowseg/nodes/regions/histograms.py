"""What each region holds: its shares of colours, and of textures."""

from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Floats, Ids, Mask
from flowseg.base.jit import kernel
from flowseg.errors import InputError
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.kernels.convolution import central_differences
from flowseg.kernels.products import product
from flowseg.nodes.regions.edge_strength import Sigma
from flowseg.toolkit import blur
from flowseg.toolkit.regions import histograms_of
from flowseg.values import Features, Histograms, Labels, Mixture

_BINS = 24


@node
def class_histograms(
    regions: Labels,
    classes: Labels,
    mixture: Mixture | None = None,
    *,
    softness: Annotated[
        float,
        Field(ge=0.001, le=1e6, description="With the mixture: the σ over which classes share."),
        Useful(1, 16, log=True),
    ] = 4.0,
) -> Histograms:
    """Each region's shares of the colour classes."""
    counts = histograms_of(regions, classes)[:, 1:].astype(np.float32)
    counts[0] = 0
    if mixture is not None:
        if classes.highest > len(mixture):
            raise InputError("the classes are not those of this mixture.")
        squares = np.square(mixture.means[: classes.highest, None] - mixture.means).sum(axis=2)
        sharing = np.exp(-np.minimum(squares / (2 * softness * softness), 30))
        sharing /= sharing.sum(axis=1, keepdims=True)
        counts = product(sharing.T, counts.T).T
    return Histograms.of_counts(counts)


@node
def texture_histograms(
    regions: Labels,
    features: Features,
    *,
    sigmas: Annotated[
        tuple[Sigma, ...], Field(min_length=1, description="The scales, in pixels.")
    ] = (0.6, 1.6),
) -> Histograms:
    """Each region's shares of the first channel's gradient: 6 strengths × 4 directions a scale."""
    regions.require_same_size(features)
    regions = regions.masked(features.mask)

    def counts_at(sigma: float) -> Ids:
        (plane,) = blur(features.data[:1], sigma, features.mask)
        codes = np.empty(features.shape, np.int32)
        unit = features.resolution[0] / (2 * sigma)
        threads.over_rows(_texture_codes, plane.shape, plane, features.mask, unit, codes)
        counts = histograms_of(regions, Labels(codes))
        return np.pad(counts[1:], ((1, 0), (0, _BINS - counts.shape[1])))

    return Histograms.of_counts(np.hstack(threads.each(counts_at, sigmas)))


@kernel
def _texture_codes(
    plane: Floats, mask: Mask | None, unit: float, out: Ids, start: int, stop: int
) -> None:
    """4 × the gradient's octave above `unit` (0 to 5), plus the nearest of 4 orientations."""
    across, down = np.empty(plane.shape[1], np.float32), np.empty(plane.shape[1], np.float32)
    scale, slope = np.float32(1 / (unit * unit)), np.float32(np.tan(np.pi / 8))
    for y in range(start, stop):
        central_differences(plane, mask, y, across, down)
        result = out[y]
        for x in range(result.size):
            u, v = across[x], down[x]
            square = (u * u + v * v) * scale
            octave = (
                (square >= 1) + (square >= 4) + (square >= 16) + (square >= 64) + (square >= 256)
            )
            if abs(v) <= slope * abs(u):
                direction = 0
            elif abs(u) < slope * abs(v):
                direction = 2
            else:
                direction = 1 if u * v > 0 else 3
            result[x] = 4 * octave + direction
