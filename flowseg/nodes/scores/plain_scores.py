"""Scores that need no truth."""

import numpy as np

from flowseg.base.arrays import Doubles, Floats, Ids
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.toolkit import class_means, connected
from flowseg.values import Lab, Labels, Score


@node
def delta_e(labels: Labels, lab: Lab) -> Score:
    """The mean ΔE from each labelled pixel to its class's mean colour."""
    counts, means, _ = class_means(lab, labels)
    total = _sum_distances(lab.planar, labels.ids.ravel(), means.copy())
    return Score(total / max(counts[1:].sum(), 1), "lower", bool(counts[1:].any()))


@node
def outlier_share(labels: Labels) -> Score:
    """The share of the unmasked pixels that are rejected."""
    valid = labels.area
    return Score((valid - np.count_nonzero(labels.ids)) / max(valid, 1), "neither", bool(valid))


@node
def class_count(labels: Labels) -> Score:
    """How many classes have pixels."""
    return Score(float(np.count_nonzero(labels.counts()[1:])), "neither")


@node
def region_count(labels: Labels) -> Score:
    """How many connected pieces the classes have."""
    return Score(connected(labels).highest, "neither")


@kernel
def _sum_distances(lab: Floats, ids: Ids, centres: Doubles) -> float:
    """The summed distance of the pixels with an id from that id's centre."""
    total = 0.0
    for i in range(ids.size):
        if ids[i]:
            squares = 0.0
            for channel in range(3):
                squares += (lab[channel, i] - centres[np.uint32(ids[i]), channel]) ** 2
            total += np.sqrt(squares)
    return total
