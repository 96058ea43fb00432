from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.kernels.products import product
from flowseg.nodes.regions.edge_cues import CueWeight
from flowseg.toolkit.regions import histograms_of
from flowseg.values import Borders, Histograms, Labels


@node(store=False)
def rarity_cue(
    borders: Borders,
    classes: Labels,
    *,
    weight: CueWeight = 1.0,
    distance: Annotated[
        int, Field(ge=1, le=1000, description="Between paired pixels."), Useful(1, 16, log=True)
    ] = 4,
) -> Borders:
    """A cue: how seldom the colours on a border's two sides lie near each other in this picture.

    Colours that keep meeting belong to one pattern. This is the pointwise mutual information of
    Isola, Zoran, Krishnan and Adelson (2014), on colour classes.
    """
    size, ids = classes.highest + 1, classes.ids
    meetings = np.zeros((size, size))
    for one, other in ((ids[:, :-distance], ids[:, distance:]), (ids[:-distance], ids[distance:])):
        if one.size:
            counts = histograms_of(Labels(one), Labels(other))
            meetings[: counts.shape[0], : counts.shape[1]] += counts
    meetings = (meetings + meetings.T)[1:, 1:] + 1
    joint = meetings / meetings.sum()
    by_chance = np.outer(joint.sum(axis=0), joint.sum(axis=1))
    information = np.log(joint**1.25 / by_chance).astype(np.float32)
    shares = Histograms.of_counts(histograms_of(borders.regions, classes)[:, 1:]).shares
    sides = product(information, shares.T).T.copy(), shares
    one, other = (rows.take(ids, axis=0) for rows, ids in zip(sides, borders.pairs.T))
    return borders.with_cue(np.exp(-0.5 * np.einsum("bc,bc->b", one, other).astype(float)), weight)
