from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from flowseg.base.arrays import Doubles, Ids, Integers, Mask
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.objects.contacts import along_outlines
from flowseg.nodes.objects.necks import cut_at_necks
from flowseg.nodes.objects.notches import cut_between_notches
from flowseg.nodes.objects.shapes import Ellipse, Shape, cutouts
from flowseg.toolkit import borders, connected
from flowseg.toolkit.regions import best_in_each, linked_groups
from flowseg.values import Labels

_LEAST_PIXELS, _LEAST_RATIO = 12, 0.015
"""A piece that is smaller, or smaller beside its neighbour, is a bump on that."""


@node
def part_touching(
    labels: Labels,
    *,
    notch: Annotated[
        float,
        Field(ge=0, le=180, description="The widest notches between two things, in degrees."),
        Useful(60, 170),
    ] = 130,
    solidity: Annotated[
        float,
        Field(ge=0, le=1, description="How convex things must be to be parted."),
        Useful(0.5, 0.97),
    ] = 0.94,
) -> Labels:
    """An id for each connected piece, or for each of the convex things that it is made of.

    A cut runs from one notch to another, and stays if what lies on both sides is convex. Leaves,
    bent grains and animals with limbs stay whole.
    """
    clumps = connected(labels, diagonal=True)
    ids, highest = clumps.ids.copy(), clumps.highest
    for _, box, mask in cutouts(clumps.ids):
        if np.count_nonzero(mask) < 2 * _LEAST_PIXELS or Shape(mask).is_one_thing:
            continue
        mask = np.pad(mask, 1)
        depths = np.asarray(scipy.ndimage.distance_transform_edt(mask))
        pieces = cut_at_necks(mask, depths, notch)
        at_necks = pieces.max()
        pieces = _confirmed(pieces, depths, solidity)
        if pieces.max() < at_necks:  # a false neck may have hidden facing notches
            pieces = _confirmed(pieces, depths, solidity)
        pieces = pieces[1:-1, 1:-1]
        np.copyto(ids[box], highest + pieces - 1, where=pieces > 1)
        highest += pieces.max() - 1
    return Labels(ids, labels.mask)


def _confirmed(pieces: Ids, depths: Doubles, solidity: float) -> Ids:
    """With the cuts between notches, and without those that part no two things."""
    cut_between_notches(pieces, depths)
    if pieces.max() < 2:
        return pieces
    pieces = _joined(pieces, _bumps(pieces))
    while len(halves := _halves(pieces)):
        pieces = _joined(pieces, halves)
    return _without_limbs(along_outlines(pieces), depths, solidity)


def _joined(pieces: Ids, pairs: Integers) -> Ids:
    if not len(pairs):
        return pieces
    return np.asarray(linked_groups(pairs, pieces.max() + 1)[pieces])


def _bumps(pieces: Ids) -> Integers:
    """Each piece that is too small to be a thing, with the neighbour that it touches most."""
    pairs, lengths = borders(Labels(pieces))
    pairs, lengths = np.vstack([pairs, pairs[:, ::-1]]), np.tile(lengths, 2)
    pairs = pairs[best_in_each(pairs[:, 0], lengths)]
    areas = np.bincount(pieces.ravel())
    own, others = areas[pairs].T
    return np.asarray(pairs[own < np.maximum(_LEAST_RATIO * others, _LEAST_PIXELS)])


def _halves(pieces: Ids) -> Integers:
    """Neighbours that are convex together: the notches between them were of other things."""
    pairs, boxes = borders(Labels(pieces))[0], scipy.ndimage.find_objects(pieces)

    def are_halves(one: int, other: int) -> bool:
        spans = zip(boxes[one - 1], boxes[other - 1])
        rows, columns = (slice(min(a.start, b.start), max(a.stop, b.stop)) for a, b in spans)
        both = np.isin(pieces[rows, columns], (one, other))
        return Ellipse.of(both, (rows, columns)).likeness > 0.985 or Shape(both).is_one_thing

    return pairs[np.array([are_halves(*pair) for pair in pairs.tolist()], np.bool_)]


def _without_limbs(pieces: Ids, depths: Doubles, solidity: float) -> Ids:
    """A piece that is not convex takes its neighbours, unless they are ellipses.

    After that, only such groups join each other: one missed cut must not unite a heap of seeds.
    """
    pairs, are_convex = _convexity(pieces, depths, solidity)
    joins = pairs[~are_convex.all(axis=1)]
    likenesses = {
        k: Ellipse.of(mask, box).likeness for k, box, mask in cutouts(pieces) if k in joins
    }
    joins = joins[~np.isin(joins, [k for k in likenesses if likenesses[k] > 0.995]).any(axis=1)]
    while len(joins):
        pieces = _joined(pieces, joins)
        pairs, are_convex = _convexity(pieces, depths, solidity)
        joins = pairs[~are_convex.any(axis=1)]
    return pieces


def _convexity(pieces: Ids, depths: Doubles, solidity: float) -> tuple[Integers, Mask]:
    """The pairs of neighbours, and whether each of the two is convex enough for their cut."""
    pairs, lengths = borders(Labels(pieces))
    radii, solidities = np.ones((2, pieces.max() + 1))
    for label, box, mask in cutouts(pieces) if len(pairs) else ():
        radii[label] = depths[box][mask].max()
        solidities[label] = Shape(mask).solidity + 0.25 / radii[label]  # for the pixels' dents
    # A long cut makes both sides more convex than they were.
    breadths = np.minimum(lengths / (3 * radii[pairs].min(axis=1)), 1)
    needed = solidity + (1 - solidity) * 0.8 * breadths**2
    return pairs, solidities[pairs] >= needed[:, None]
