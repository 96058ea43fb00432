from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Floats, Ids, Integers
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.jseg.j_image import j_image
from flowseg.toolkit import borders, class_means, connected
from flowseg.toolkit.regions import classes_of
from flowseg.toolkit.watershed import flooded
from flowseg.values import Features, Labels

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


def _means_and_deviations(values: Floats, zones: Labels) -> Floats:
    """Two rows, by zone."""
    _, means, deviations = class_means(Features(values[None], ("J",), (1,)), zones)
    return np.array([means[:, 0], deviations], np.float32)


def _patches_below(j: Floats, limits: Floats, zones: Labels) -> Labels:
    """The connected pieces of each zone that lie under its limit."""
    ids = np.empty(j.shape, np.int32)
    _keep_below(j.ravel(), limits, zones.ids.ravel(), ids.ravel())
    return connected(Labels(ids))


@kernel
def _keep_below(j: Floats, limits: Floats, zones: Ids, out: Ids) -> None:
    for i in range(j.size):
        out[i] = zones[i] * (j[i] < limits[np.uint32(zones[i])])


def _seeds(j: Floats, regions: Labels, least: int) -> Labels:
    """In each region, the valleys under whichever threshold gives the most of them."""
    means, deviations = _means_and_deviations(j, regions)
    limits = np.nextafter(
        [means + factor * deviations for factor in _THRESHOLDS], np.float32(np.inf)
    )

    def count_valleys(limit: Floats) -> Integers:
        patches = _patches_below(j, limit, regions)
        zones = classes_of(patches, regions)[1:]
        return np.bincount(zones[patches.counts()[1:] >= least], minlength=len(means))

    counts = np.array(threads.each(count_valleys, list(limits)))
    best = limits[counts.argmax(axis=0), np.arange(len(means))]
    patches = _patches_below(j, np.where(counts.max(axis=0) > 1, best, np.float32(-1)), regions)
    is_seed = np.append(False, patches.counts()[1:] >= least)
    return patches.relabelled(np.cumsum(is_seed) * is_seed)


def _attach_valleys(j: Floats, regions: Labels, seeds: Labels) -> Labels:
    """Give each low patch of what is left to the seed that it touches, if it touches only one."""
    rest = Labels(regions.ids * (seeds.ids == 0))
    patches = _patches_below(j, _means_and_deviations(j, rest)[0], rest)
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
