from typing import Annotated

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Floats, Mask
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.kernels.convolution import central_differences
from flowseg.nodes.regions.edge_cues import CueWeight
from flowseg.toolkit import blur
from flowseg.toolkit.regions import centroids_of
from flowseg.values import Borders, Features


@node(store=False)
def direction_cues(
    borders: Borders,
    features: Features,
    *,
    alignment: Annotated[CueWeight, Useful(-1, 2)] = 0.5,
    coherence: Annotated[CueWeight, Useful(-3, 1)] = -1.6,
) -> Borders:
    """Two cues from the structure tensor.

    Alignment is the share of the gradient that crosses the border rather than runs along it.
    Coherence is how far the gradients nearby share one direction, as stripes and folds do.
    """
    borders.regions.require_same_size(features)
    tensor = np.zeros((3, *features.shape), np.float32)
    smooth = blur(features.data, 1.3, features.mask)
    threads.over_rows(_structure_tensor, features.shape, smooth, features.mask, tensor)

    centres = centroids_of(borders.regions)
    down, across = (centres[borders.pairs[:, 0]] - centres[borders.pairs[:, 1]]).T
    twice = 2 * np.arctan2(down, across)
    difference, product, energy = map(borders.mean_along, tensor)
    aligned = 0.5 + (difference * np.cos(twice) + product * np.sin(twice)) / (2 * energy + 1e-6)

    difference, product, energy = blur(tensor, 3, features.mask)
    directed = np.sqrt(difference * difference + product * product)
    coherent = directed / (energy + 0.4 * min(features.resolution) ** 2)
    borders = borders.with_cue(np.maximum(aligned, 0), alignment)
    return borders.with_cue(borders.mean_along(coherent), coherence)


@kernel
def _structure_tensor(
    planes: Floats, mask: Mask | None, out: Floats, start: int, stop: int
) -> None:
    """Add u² − v², 2uv and u² + v² for each channel's differences u across and v down."""
    across, down = np.empty(planes.shape[2], np.float32), np.empty(planes.shape[2], np.float32)
    for y in range(start, stop):
        difference, product, energy = out[0, y], out[1, y], out[2, y]
        for channel in range(planes.shape[0]):
            central_differences(planes[channel], mask, y, across, down)
            for x in range(energy.size):
                u, v = across[x], down[x]
                difference[x] += u * u - v * v
                product[x] += np.float32(2) * u * v
                energy[x] += u * u + v * v
