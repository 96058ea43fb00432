import numpy as np

from flowseg.graph.node import node
from flowseg.toolkit.settings import CueWeight
from flowseg.values import Borders, Features


@node(store=False)
def edge_cue(borders: Borders, edges: Features, *, weight: CueWeight = 1.0) -> Borders:
    """A cue: the mean of an edge map's first channel along each border."""
    return borders.with_cue(borders.mean_along(np.abs(edges.data[0])), weight)
