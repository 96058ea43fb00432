import numpy as np

from flowseg import kernels, threads
from flowseg.graph.node import node
from flowseg.toolkit import blur
from flowseg.toolkit.regions import centroids_of
from flowseg.toolkit.settings import CueWeight
from flowseg.values import Borders, Features


@node(store=False)
def direction_cues(
    borders: Borders,
    features: Features,
    *,
    alignment: CueWeight = 0.5,
    coherence: CueWeight = -1.6,
) -> Borders:
    """Two cues from the structure tensor.

    Alignment is the share of the gradient that crosses the border rather than runs along it.
    Coherence is how far the gradients nearby share one direction, as stripes and folds do.
    """
    borders.regions.require_same_size(features)
    tensor = np.zeros((3, *features.shape), np.float32)
    smooth = blur(features.data, 1.3, features.mask)
    threads.over_rows(
        kernels.filters.structure_tensor, features.shape, smooth, features.mask, tensor
    )

    centres = centroids_of(borders.regions)
    down, across = (centres[borders.pairs[:, 0]] - centres[borders.pairs[:, 1]]).T
    twice = 2 * np.arctan2(down, across)
    difference, product, energy = map(borders.mean_along, tensor)
    aligned = 0.5 + (difference * np.cos(twice) + product * np.sin(twice)) / (2 * energy + 1e-6)

    difference, product, energy = blur(tensor, 3, features.mask)
    coherent = np.sqrt(difference * difference + product * product) / (
        energy + 0.4 * min(features.resolution) ** 2
    )
    return borders.with_cue(np.maximum(aligned, 0), alignment).with_cue(
        borders.mean_along(coherent), coherence
    )
