"""Superpixels with no interior. Enlarged as they are, they would make borders blocky."""

import numpy as np

from flowseg.base.arrays import Mask
from flowseg.toolkit.resizing import interiors, places
from flowseg.values import Features, Hierarchy, Labels

_LARGEST_JOINED = 64
_DISTINCT = 12
"""In resolutions, beyond all the colours around."""


def with_slivers_joined(hierarchy: Hierarchy) -> Labels:
    """The superpixels, after the merges among slivers. A small thing then has an interior."""
    superpixels = hierarchy.superpixels
    areas, is_sliver = superpixels.counts().tolist(), (~interiors(superpixels).exist).tolist()
    joins = []
    for kept, gone in hierarchy.merges.tolist():
        are_slivers = max(kept, gone) < len(areas) and is_sliver[kept] and is_sliver[gone]
        if are_slivers and areas[kept] + areas[gone] <= _LARGEST_JOINED:
            areas[kept] += areas[gone]
            joins.append((kept, gone))
        elif kept < len(areas):
            is_sliver[kept] = False
    joined = Hierarchy(superpixels.ids, np.reshape(joins, (-1, 2)), np.zeros(len(joins)))
    return superpixels.relabelled(joined.owners_after(len(joins), superpixels.highest))


def mere_fringes(superpixels: Labels, features: Features) -> Mask:
    """For each id, whether it is a sliver with no colour that the superpixels beside it lack.

    The features are at full size. Such a sliver is a blend along an edge, or a neighbour's corner.
    """
    ids, is_thick = superpixels.ids, interiors(superpixels).exist
    is_thick[0] = False
    rows, columns = np.nonzero((ids > 0) & ~is_thick[ids])
    down, across = np.mgrid[-2:3, -2:3].reshape(2, -1, 1)
    around = (
        np.clip(rows + down, 0, ids.shape[0] - 1),
        np.clip(columns + across, 0, ids.shape[1] - 1),
    )
    y, x = (places(*sides)[index] for *sides, index in zip(ids.shape, features.shape, around))
    colours, is_valid = features.data[:, y, x], features.valid[y, x]
    counts = is_thick[ids[around]] & is_valid
    own = np.where(is_valid, colours, 0)[:, len(down) // 2]
    low = colours.min(axis=1, initial=np.inf, where=counts)
    high = colours.max(axis=1, initial=-np.inf, where=counts)
    beyond = np.maximum(low - own, own - high) / np.array(features.resolution)[:, None]
    distinct = np.bincount(ids[rows, columns], (beyond > _DISTINCT).any(axis=0), len(is_thick))
    return np.asarray(~is_thick & (4 * distinct < superpixels.counts()))
