"""Flooding a relief from markers."""

import numpy as np

from flowseg.base.arrays import Floats, Ids, Mask
from flowseg.kernels.flooding import flood
from flowseg.values import Labels

_NO_ZONES = np.zeros((0, 0), np.int32)


def flooded(
    relief: Floats, markers: Ids, valid: Mask, compactness: float = 0, zones: Ids | None = None
) -> Ids:
    """Spread the markers' ids over the valid pixels at 0, lowest first. Any not reached stay 0.

    The relief counts in whole steps from 0 to 2047. `compactness` adds to it for each pixel of
    distance from a marker of one pixel. No id spreads from one of the `zones` into another.
    """
    if any(each is not None and each.shape != relief.shape for each in (markers, valid, zones)):
        raise ValueError("The arrays differ in size.")
    ids = np.full((relief.shape[0] + 2, relief.shape[1] + 2), -1, np.int32)
    np.copyto(ids[1:-1, 1:-1], markers, where=valid)
    origins = np.zeros((Labels(markers).highest + 1 if compactness else 0, 2), np.int32)
    if compactness:
        places = np.flatnonzero(ids > 0)
        origins[ids.ravel()[places]] = np.column_stack(np.divmod(places, ids.shape[1]))
    framed = np.empty(ids.shape, np.float32)
    framed[1:-1, 1:-1] = relief
    limits = _NO_ZONES if zones is None else np.pad(zones.astype(np.int32), 1)
    flood(framed, float(compactness), origins, limits, ids)
    return np.asarray(np.maximum(ids[1:-1, 1:-1], 0))
