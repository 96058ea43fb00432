from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Axes, Floats, axes_of, f32, read_only, u64
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import covariance_floor, mean_and_covariance
from flowseg.toolkit.cells import coarsened
from flowseg.values import Samples

BLOCK = 256


@node
def favour_rare(
    samples: Samples,
    *,
    power: Annotated[
        float,
        Field(ge=0, le=1, description="Of a colour's rarity. At 1, all colours count alike."),
        Useful(0, 0.9),
    ] = 0.4,
    radius: Annotated[
        float,
        Field(ge=1, le=1000, description="Colours this near add to commonness, in resolutions."),
        Useful(5, 30, log=True),
    ] = 12.0,
    least_share: Annotated[
        float,
        Field(ge=1e-9, le=1, description="Colours rarer than this are favoured no further."),
        Useful(1e-4, 0.05, log=True),
    ] = 0.005,
    oddness: Annotated[
        float,
        Field(ge=0, le=4, description="The power of its distance from the usual colours."),
        Useful(0, 3),
    ] = 1.8,
) -> Samples:
    """Count a colour the more, the rarer it is and the further from the picture's usual ones.

    A lesion then weighs against a leaf's shades, and a vivid speck against a dull scene. The total
    stays the same.
    """
    if not len(samples):
        return samples
    rarity = (_commonness(samples, radius) + f32(least_share)) ** f32(-power)
    strangeness = (1 + _squares_from_usual(samples, radius)) ** f32(oddness / 2)
    counts = samples.counts * rarity * strangeness
    return samples.replace(counts=counts * (samples.total / counts.sum()))


def _squares_from_usual(samples: Samples, radius: float) -> Floats:
    """Mahalanobis's, from all the samples. A blend of common colours is rare, but is not far."""
    mean, covariance = mean_and_covariance(samples)
    precision = np.linalg.inv(covariance + covariance_floor(samples, radius))
    offsets = samples.planar - mean.astype(np.float32)[:, None]
    return np.asarray((precision.astype(np.float32) @ offsets * offsets).sum(axis=0))


def _commonness(samples: Samples, radius: float) -> Floats:
    """The share of the pixels around each sample, counted from coarser cells to save time."""
    cells = coarsened(samples, radius / 2)
    radii = (radius * np.array(samples.resolution, np.float32))[:, None]
    others = read_only(cells.planar / radii, None), (cells.counts / cells.total).astype(np.float32)
    shares = np.zeros(len(samples), np.float32)
    arguments = axes_of(len(radii)), samples.planar / radii, others, shares
    threads.over_chunks(_add_nearby, len(samples), *arguments, least=10_000)
    return shares


@kernel
def _add_nearby(
    axes: Axes, planar: Floats, others: tuple[Floats, Floats], out: Floats, start: int, stop: int
) -> None:
    """The others' weights, under a smooth window of radius 1."""
    places, weights = others
    for first in range(start, stop, BLOCK):
        sums = out[first : min(first + BLOCK, stop)]
        low = high = planar[0, first]
        for i in range(first, first + sums.size):
            low, high = min(low, planar[0, i]), max(high, planar[0, i])
        for other in range(weights.size):
            if not low - 1 < places[0, other] < high + 1:  # cells come sorted by that channel
                continue
            for i in range(sums.size):
                window = f32(1)
                for channel in range(len(axes)):
                    offset = planar[channel, u64(first + i)] - places[channel, other]
                    window -= offset * offset
                window = max(window, f32(0))
                sums[i] += weights[other] * window * window * window
