from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from flowseg.base.arrays import Doubles, Floats, Ids
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.regions.edge_cues import CueWeight
from flowseg.nodes.regions.merge_kernels import dissimilarity
from flowseg.values import Borders, Histograms


@node(store=False)
def contrast_cue(
    borders: Borders,
    histograms: Histograms,
    *,
    weight: CueWeight = 0.6,
    spread: Annotated[
        int, Field(ge=0, le=1000, description="Steps of diffusion beforehand."), Useful(0, 20)
    ] = 0,
) -> Borders:
    """A cue: the Hellinger distance between the histograms on a border's two sides.

    With `spread`, histograms first diffuse between neighbours, least where they or the first cue
    differ, so that each stands for a whole surface near the border.
    """

    def distances(shares: Floats) -> Doubles:
        out = np.empty(len(borders.pairs))
        _hellinger_distances(np.array(shares, np.float32), borders.pairs, out)
        return out

    shares = histograms.shares_for(borders)
    if spread:
        flows = borders.lengths * np.exp(-3 * borders.cues[:1].sum(axis=0) - 2 * distances(shares))
        ends, everyone = borders.pairs.T.ravel(), np.arange(len(shares))
        totals = np.bincount(ends, np.tile(flows, 2), len(shares))
        stays = 0.2 * totals + 0.05
        rows = np.concatenate([ends, everyone])
        columns = np.concatenate([borders.pairs.T[::-1].ravel(), everyone])
        chances = np.concatenate([flows, flows, stays]) / (totals + stays)[rows]
        step = scipy.sparse.csr_array((chances.astype(np.float32), (rows, columns)))
        for _ in range(spread):
            shares = np.asarray(step @ shares)
    return borders.with_cue(distances(shares), weight)


@kernel
def _hellinger_distances(shares: Floats, pairs: Ids, out: Doubles) -> None:
    roots, ones = np.sqrt(shares), np.ones(shares.shape[1], np.float32)
    for border in range(len(pairs)):
        out[border] = np.sqrt(dissimilarity(roots, pairs[border, 0], pairs[border, 1], ones))
