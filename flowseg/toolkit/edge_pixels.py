"""Giving each pixel on an edge to one of the classes on its two sides.

Its colour is a blend of theirs. Left to a mixture's rule, it would go to whichever class is the
broadest, or to a third one that lies between them, and every area would be biased.
"""

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Doubles, Ids, axes_of, read_only
from flowseg.kernels.edge_sides import Scene, settle_rows
from flowseg.values import Features


def settle_edges(features: Features, ids: Ids, means: Doubles | None = None) -> Ids:
    """New ids, in which a blend of the colours on its two sides has the id of the nearer one.

    Nearness is to `means[id - 1]`. For id 0, and without means, it is to that side's own colour.
    """
    if ids.shape != features.shape:
        raise ValueError("The ids and the features differ in size.")
    units, planes = np.array(features.resolution, np.float32), features.data
    if (units != 1).any():
        planes = read_only(planes / units[:, None, None], None)
    centres = np.zeros((len(units), 0)) if means is None else (means / units).T
    scene = Scene(planes, read_only(ids, np.int32), read_only(centres, np.float32))
    masks = features.mask, None if features.mask is None else features.mask.ravel()
    settled = np.empty(ids.shape, np.int32)
    threads.over_rows(settle_rows, ids.shape, axes_of(len(units)), tuple(scene), *masks, settled)
    return settled
