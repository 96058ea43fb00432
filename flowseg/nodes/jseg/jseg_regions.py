from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Floats, Mask
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.jseg.j_image import j_image
from flowseg.toolkit import borders, connected
from flowseg.toolkit.regions import classes_of
from flowseg.toolkit.watershed import flooded
from flowseg.values import Labels

_THRESHOLDS = (-0.6, -0.4, -0.2, 0, 0.2, 0.4)


@node
def jseg_regions(
    classes: Labels,
    *,
    scales: Annotated[
        int, Field(ge=1, le=8, description="How many scales split regions."), Useful(1, 4)
    ] = 2,
) -> Labels:
    """JSEG's spatial stage: regions grown from the valleys of the J-image, coarse to fine.

    Windows are 9, 17, 33, … pixels wide, for images from 64², 128², 256², … pixels. Any class
    map will do (Deng and Manjunath, 2001).
    """
    top = max(int(np.log2(np.sqrt(classes.ids.size) / 64)), 0)
    regions = connected(Labels(classes.valid.astype(np.int32), classes.mask))
    for scale in range(top, max(top - scales, -1), -1):
        j = j_image(classes, regions, scale)
        seeds = _seeds(j, regions, 32 * 4**scale)
        for finer in range(scale - 1, -1, -1):
            seeds = _attach_valleys(j, regions, seeds)
            j = j_image(classes, regions, finer)
        grown = flooded(200 * j, seeds.ids, classes.valid, zones=regions.ids)
        ids = np.where(grown, grown + regions.highest, regions.ids)
        regions = connected(Labels(ids, classes.mask))
    return regions


def _means(values: Floats, zones: Labels) -> Floats:
    """At each pixel, the mean over its zone."""
    means = np.bincount(zones.ids.ravel(), values.ravel()) / np.maximum(zones.counts(), 1)
    return np.asarray(means.astype(np.float32)[zones.ids])


def _patches(zones: Labels, where: Mask) -> Labels:
    return connected(Labels(zones.ids * where))


def _seeds(j: Floats, regions: Labels, least: int) -> Labels:
    """In each region, the valleys under whichever threshold gives the most of them."""
    mean = _means(j, regions)
    deviation = np.sqrt(_means(np.square(j - mean), regions))
    most, valleys = np.ones(regions.highest + 1, np.int64), np.zeros(j.shape, np.bool_)
    for factor in _THRESHOLDS:
        patches = _patches(regions, j <= mean + factor * deviation)
        is_seed = patches.counts() >= least
        is_seed[0] = False
        found = np.bincount(classes_of(patches, regions)[is_seed], minlength=len(most))
        valleys = np.where((found > most)[regions.ids], is_seed[patches.ids], valleys)
        most = np.maximum(most, found)
    return _patches(regions, valleys)


def _attach_valleys(j: Floats, regions: Labels, seeds: Labels) -> Labels:
    """Give each low patch of what is left to the seed that it touches, if it touches only one."""
    rest = Labels(regions.ids * (seeds.ids == 0))
    patches = _patches(rest, j < _means(j, rest))
    both = Labels(np.where(patches.ids, patches.ids + seeds.highest, seeds.ids))
    seed, patch = borders(both)[0].T
    zone = classes_of(both, regions)
    is_contact = (seed <= seeds.highest) & (patch > seeds.highest) & (zone[seed] == zone[patch])
    seed, patch = seed[is_contact], patch[is_contact]
    table = np.arange(both.highest + 1)
    table[seeds.highest + 1 :] = 0
    is_alone = np.bincount(patch)[patch] == 1
    table[patch[is_alone]] = seed[is_alone]
    return both.relabelled(table)
