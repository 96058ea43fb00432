import numpy as np

from flowseg import kernels
from flowseg.graph.node import node
from flowseg.values import Borders, Labels


@node(store=False)
def region_borders(regions: Labels) -> Borders:
    """The borders between regions, as yet with no cues. Each `*_cue` node adds one."""
    most = 2 * regions.ids.size
    pairs, steps = np.empty((most, 2), np.int32), np.empty((3, most), np.int32)
    borders, count = kernels.merging.trace_borders(regions.ids, regions.highest, pairs, steps)
    return Borders(regions, pairs[:borders].copy(), steps[:, :count].copy(), np.zeros((0, borders)))
