import numpy as np

from flowseg.base.arrays import Doubles, Floats, Ids
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.nodes.regions.diffusion import Spread, diffused
from flowseg.nodes.regions.edge_cues import CueWeight
from flowseg.nodes.regions.merge_kernels import dissimilarity
from flowseg.values import Borders, Histograms


@node(store=False)
def contrast_cue(
    borders: Borders, histograms: Histograms, *, weight: CueWeight = 0.6, spread: Spread = 0
) -> Borders:
    """A cue: the Hellinger distance between the histograms on a border's two sides.

    With `spread`, histograms first diffuse between neighbours, least where they or the first cue
    differ, so that each stands for a whole surface near the border.
    """
    shares = histograms.shares_for(borders)
    if spread:
        shares = diffused(shares, borders, hellinger_distances(shares, borders), spread)
    return borders.with_cue(hellinger_distances(shares, borders), weight)


def hellinger_distances(shares: Floats, borders: Borders) -> Doubles:
    out = np.empty(len(borders.pairs))
    _hellinger_distances(np.array(shares, np.float32), borders.pairs, out)
    return out


@kernel
def _hellinger_distances(shares: Floats, pairs: Ids, out: Doubles) -> None:
    roots, ones = np.sqrt(shares), np.ones(shares.shape[1], np.float32)
    for border in range(len(pairs)):
        out[border] = np.sqrt(dissimilarity(roots, pairs[border, 0], pairs[border, 1], ones))
