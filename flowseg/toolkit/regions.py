"""Connected regions and their neighbours."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowseg.base import threads
from flowseg.base.arrays import Doubles, Ids, Integers, read_only
from flowseg.errors import InputError
from flowseg.kernels.label_passes import count_pairs, list_steps, note_classes, sum_places
from flowseg.kernels.pieces import find_best, number_groups, number_pieces
from flowseg.values import Labels


def connected(labels: Labels, *, diagonal: bool = False) -> Labels:
    """A new id for each connected piece of each class."""
    pieces = np.empty(labels.shape, np.int32)
    number_pieces(labels.ids, int(diagonal), pieces)
    return Labels(pieces, labels.mask)


def linked_groups(links: Integers, count: int) -> Ids:
    """For each of so many members, its group from 0. Each row of `links` joins two."""
    groups = np.empty(count, np.int32)
    number_groups(read_only(links, np.int64), groups)
    return groups


def borders(labels: Labels) -> tuple[Integers, Integers]:
    """The pairs of ids that touch, 0 aside, lower first; and the length of each pair's border."""
    ids, size = labels.ids, labels.highest + 1

    def keys(start: int, stop: int) -> Integers:
        room = np.empty(2 * (stop - start) * ids.shape[1], np.int64)
        return room[: list_steps(ids, size, room, start, stop)].copy()

    steps = np.concatenate(threads.over_rows(keys, ids.shape))
    found, lengths = np.unique(steps, return_counts=True)
    return np.column_stack(np.divmod(found, size))[found >= size], lengths[found >= size]


def classes_of(regions: Labels, labels: Labels) -> Ids:
    """For each id from 0 of regions that each lie in one class, that class."""
    regions.require_same_size(labels)
    classes = np.zeros(regions.highest + 1, np.int32)
    note_classes(regions.ids.ravel(), labels.ids.ravel(), classes)
    return classes


def histograms_of(regions: Labels, classes: Labels) -> Ids:
    """The pixels of each class in each region, as regions × classes, both from 0."""
    regions.require_same_size(classes)
    if (regions.highest + 1) * (classes.highest + 1) > 10**8:
        raise InputError("there are too many regions and classes for histograms.")
    counts = np.zeros((regions.highest + 1, classes.highest + 1), np.int32)
    count_pairs(regions.ids.ravel(), classes.ids.ravel(), counts)
    return counts


def centroids_of(labels: Labels) -> Doubles:
    """The mean row and column of each id from 0."""
    sums = np.zeros((labels.highest + 1, 3))
    sum_places(labels.ids, sums)
    return np.asarray(sums[:, :2] / np.maximum(sums[:, 2:], 1))


def ranks_by_size(sizes: NDArray[Any]) -> Ids:
    """For each id from 0, its place from 1 with the largest first. 0 stays 0."""
    ranks = np.zeros(len(sizes), np.int32)
    ranks[np.argsort(-sizes[1:], kind="stable") + 1] = np.arange(1, len(sizes))
    return ranks


class Parted(NamedTuple):
    """Regions cut apart along a mask's gaps."""

    labels: Labels
    origins: Ids
    """For each id from 0, the id that it had. One piece of each region keeps its id."""
    parts: Ids
    """For each id from 0, the connected part of the mask in which it lies."""


def parted_by_mask(regions: Labels) -> Parted | None:
    """None if the mask is in one piece."""
    if regions.mask is None:
        return None
    parts = connected(Labels(regions.mask.astype(np.int32)))
    if parts.highest < 2:
        return None
    pieces = connected(regions)
    of_pieces = np.column_stack([classes_of(pieces, regions), classes_of(pieces, parts)])
    of_pieces[0] = 0
    pairs, pair_of_piece = np.unique(of_pieces, axis=0, return_inverse=True)
    is_further = np.append(False, pairs[1:, 0] == pairs[:-1, 0])
    ids = np.where(is_further, regions.highest + np.cumsum(is_further), pairs[:, 0])
    table = np.zeros((ids.max() + 1, 2), np.int32)
    table[ids] = pairs
    return Parted(pieces.relabelled(ids[pair_of_piece.ravel()]), table[:, 0], table[:, 1])


def best_in_each(groups: NDArray[Any], values: NDArray[Any]) -> Integers:
    """The index of the largest value in each group, or of the first such.

    Groups are small numbers from 0.
    """
    best = np.full(groups.max(initial=-1) + 1, -1)
    find_best(read_only(groups, np.int64), read_only(values, np.float64), best)
    return np.asarray(best[best >= 0])
