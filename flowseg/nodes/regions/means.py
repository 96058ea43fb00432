"""Each region's mean of any features, and the cue that those give."""

import numpy as np

from flowseg.graph.node import node
from flowseg.nodes.regions.contrast_cue import hellinger_distances
from flowseg.nodes.regions.diffusion import Spread, diffused
from flowseg.nodes.regions.edge_cues import CueWeight
from flowseg.toolkit.interpolation import interpolated_means
from flowseg.values import Borders, Features, Histograms, Labels, Means


@node
def region_means(regions: Labels, features: Features) -> Means:
    """Each region's mean of the features, which may be coarser, as a backbone's patches are."""
    return Means(interpolated_means(features, regions) / (100 * np.array(features.resolution)))


@node(store=False)
def means_cue(
    borders: Borders,
    means: Means,
    guide: Histograms | None = None,
    *,
    weight: CueWeight = 2.0,
    spread: Spread = 2,
) -> Borders:
    """A cue: the distance between the means on a border's two sides.

    With `spread`, means first diffuse between neighbours, least where the first cue or the `guide`
    differs. That moves the soft steps of coarse features onto the picture's own edges.
    """
    rows = means.rows_for(borders)
    contrasts = np.zeros(len(borders.pairs))
    if guide is not None:
        contrasts = hellinger_distances(guide.shares_for(borders), borders)
    one_side, other_side = diffused(rows, borders, contrasts, spread)[borders.pairs.T]
    return borders.with_cue(np.linalg.norm(one_side - other_side, axis=1), weight)
