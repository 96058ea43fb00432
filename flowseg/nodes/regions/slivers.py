"""Superpixels with no interior. Enlarged as they are, they would make borders blocky.

The features here are at full size, where a blend of the shrunken picture is two pure colours again.
"""

import numpy as np
from numpy.typing import ArrayLike

from flowseg.base.arrays import Floats, Mask
from flowseg.toolkit.resizing import interiors
from flowseg.values import Features, Hierarchy, Labels

_LARGEST_JOINED = 64
"""In pixels of the shrunken picture."""
_DISTINCT = 12
"""In resolutions."""


def with_slivers_joined(hierarchy: Hierarchy, features: Features) -> Labels:
    """The superpixels, after the merges among slivers of one colour.

    A small thing that was in several pieces then has an interior.
    """
    superpixels = hierarchy.superpixels
    is_sliver, areas = ~interiors(superpixels).exist, superpixels.counts().tolist()
    rows, columns = np.nonzero(is_sliver[superpixels.ids])
    ids, colours = superpixels.ids[rows, columns], _colours(features, superpixels, rows, columns)
    sums = np.array([np.bincount(ids, np.nan_to_num(each), len(areas)) for each in colours]).T
    means = sums / np.maximum(np.bincount(ids, ~np.isnan(colours[0]), len(areas)), 1)[:, None]
    slivers, joins = set(ids.tolist()), []
    for kept, gone in hierarchy.merges.tolist():
        if (
            {kept, gone} <= slivers
            and areas[kept] + areas[gone] <= _LARGEST_JOINED
            and np.linalg.norm(means[kept] - means[gone]) < 2 * _DISTINCT
        ):
            areas[kept] += areas[gone]
            joins.append((kept, gone))
        else:
            slivers.discard(kept)
    joined = Hierarchy(superpixels.ids, np.reshape(joins, (-1, 2)), np.zeros(len(joins)))
    return superpixels.relabelled(joined.owners_after(len(joins), superpixels.highest))


def mere_fringes(superpixels: Labels, features: Features) -> Mask:
    """For each id, whether it is a sliver with little colour of its own.

    A colour is not its own if thicker superpixels nearby have it, or if it lies on a slope.
    """
    ids, is_thick = superpixels.ids, interiors(superpixels).exist
    is_thick[0] = False
    rows, columns = np.nonzero((ids > 0) & ~is_thick[ids])
    own = _colours(features, superpixels, rows, columns)
    framed, alike = np.pad(is_thick[ids], 3), np.zeros(len(rows), np.int64)
    for down, across in np.ndindex(7, 7):
        other = _colours(features, superpixels, rows + down - 3, columns + across - 3)
        is_alike = np.square(other - own).sum(axis=0) < _DISTINCT**2
        alike += is_alike & framed[rows + down, columns + across]
    is_own = ~np.isnan(own[0]) & (alike < 4)  # fewer may be strays from the sliver's own thing
    for down, across in ((0, 0.5), (0.5, 0)):
        before = _colours(features, superpixels, rows - down, columns - across)
        after = _colours(features, superpixels, rows + down, columns + across)
        is_own &= ~(((own - before) * (after - own)).sum(axis=0) > _DISTINCT)
    owned = np.bincount(ids[rows, columns], is_own, len(is_thick))
    return np.asarray(~is_thick & (4 * owned < superpixels.counts()))


def _colours(features: Features, small: Labels, rows: ArrayLike, columns: ArrayLike) -> Floats:
    """Channels × places of the shrunken picture, in resolutions. NaN where it is masked."""
    y, x = (
        np.clip((np.add(places, 0.5) * large / side).astype(np.int64), 0, large - 1)
        for places, large, side in zip((rows, columns), features.shape, small.shape)
    )
    found = np.where(features.valid[y, x], features.data[:, y, x], np.float32(np.nan))
    return np.asarray(found / np.array(features.resolution, np.float32)[:, None])
