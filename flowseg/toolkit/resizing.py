"""Carrying labels from a shrunken picture back to the full one."""

import numpy as np
import scipy

from flowseg import threads
from flowseg.toolkit.edges import gradient
from flowseg.toolkit.watershed import flooded
from flowseg.values import Features, Labels

_STEPS_PER_RESOLUTION = 16
_STRIP = 256
"""Rows flooded at a time, which keeps the queue in the processor's cache."""


def enlarged(labels: Labels, features: Features) -> Labels:
    """The labels at the features' size. Along borders they flood again, up to the true edges."""
    if labels.shape == features.shape:
        return labels.masked(features.mask)
    ids = labels.ids
    is_inner = scipy.ndimage.maximum_filter(ids, 3) == scipy.ndimage.minimum_filter(ids, 3)
    has_interior = np.bincount(ids[is_inner], minlength=labels.highest + 1) > 0
    rows, columns = (
        ((np.arange(large) + 0.5) * small / large).astype(np.intp)
        for small, large in zip(labels.shape, features.shape)
    )
    markers = (ids * (is_inner | ~has_interior[ids])).take(columns, axis=1)[rows]
    nearest = ids.take(columns, axis=1)[rows]
    relief = gradient(features, min(max(features.shape[0] / labels.shape[0] / 6, 0.4), 2))
    relief *= _STEPS_PER_RESOLUTION / min(features.resolution)
    valid, found = features.valid & (nearest > 0), np.empty_like(markers)
    margin = 4 * -(-len(markers) // len(ids))  # well past the band that is flooded

    def flood_strip(top: int) -> None:
        start = max(top - margin, 0)
        strip = np.s_[start : top + _STRIP + margin]
        found[top : top + _STRIP] = flooded(relief[strip], markers[strip], valid[strip])[
            top - start :
        ][:_STRIP]

    threads.each(flood_strip, range(0, len(markers), _STRIP))
    np.copyto(found, nearest, where=(found == 0) & features.valid)  # islands that no flood reached
    return Labels(found, features.mask)
