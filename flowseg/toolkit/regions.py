"""Connected regions and their neighbours."""

import numpy as np
import skimage

from flowseg import kernels
from flowseg.arrays import Ids, Integers
from flowseg.errors import InputError
from flowseg.values import Labels


def connected(labels: Labels, *, diagonal: bool = False) -> Labels:
    """A new id for each connected piece of each class."""
    return Labels(skimage.measure.label(labels.ids, connectivity=1 + diagonal), labels.mask)


def borders(labels: Labels) -> tuple[Integers, Integers]:
    """The pairs of ids that touch, 0 aside, lower first; and the length of each pair's border."""
    ids, size = labels.ids, labels.highest + 1
    keys = []
    for one, other in ((ids[:, :-1], ids[:, 1:]), (ids[:-1], ids[1:])):
        differs = one != other
        one, other = one[differs].astype(np.int64), other[differs]
        keys.append(np.minimum(one, other) * size + np.maximum(one, other))
    found, lengths = np.unique(np.concatenate(keys), return_counts=True)
    return np.column_stack(np.divmod(found, size))[found >= size], lengths[found >= size]


def classes_of(regions: Labels, labels: Labels) -> Ids:
    """For each id from 0 of regions that each lie in one class, that class."""
    classes = np.zeros(regions.highest + 1, np.int32)
    classes[regions.ids] = labels.ids
    return classes


def histograms_of(regions: Labels, classes: Labels) -> Ids:
    """The pixels of each class in each region, as regions × classes, both from 0."""
    regions.require_same_size(classes)
    if (regions.highest + 1) * (classes.highest + 1) > 10**8:
        raise InputError("there are too many regions and classes for histograms.")
    counts = np.zeros((regions.highest + 1, classes.highest + 1), np.int32)
    kernels.labels.count_pairs(regions.ids.ravel(), classes.ids.ravel(), counts)
    return counts
