"""The Berkeley benchmark, from Martin, Fowlkes and Malik (2004) and Arbeláez et al. (2011)."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Doubles, Ids, Mask
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.scores.matching import matched
from flowseg.nodes.scores.overlaps import overlaps
from flowseg.nodes.scores.region_scores import covering, pri, vi
from flowseg.nodes.scores.thinning import thinned
from flowseg.values import Curves, Hierarchy, Labels, Overlaps, Score, Truth
from flowseg.values.curves import boundary_scores, pooled

Tolerance = Annotated[
    float,
    Field(ge=0, le=0.05, description="The matching distance, as a share of the diagonal."),
    Useful(0.001, 0.02, log=True),
]
_LOWEST, _HIGHEST = 0.002, 20.0
"""Of the levels at which our own hierarchies are scored."""


@node(store=False)
def flat_hierarchy(labels: Labels) -> Hierarchy:
    """A hierarchy that has these regions at every level, so that `score_levels` can take them."""
    return Hierarchy(labels.ids, np.zeros((0, 2), np.int32), np.zeros(0), labels.mask)


@node
def score_levels(
    hierarchy: Hierarchy,
    truth: Truth,
    *,
    levels: Annotated[
        int, Field(ge=1, le=10_000, description="How many to score."), Useful(5, 99)
    ] = 99,
    tolerance: Tolerance = 0.0075,
) -> Curves:
    """Covering, PRI, VI, and boundaries matched one to one, at each level of a hierarchy.

    The levels are evenly spaced between 0 and 1 for a ucm2 file, and else by equal ratios between
    0.002 and 20.
    """
    hierarchy.require_same_size(truth)
    shares = np.arange(1, levels + 1) / (levels + 1)
    cuts = shares if hierarchy.ends_at_one else _LOWEST * (_HIGHEST / _LOWEST) ** shares
    superpixels = hierarchy.superpixels
    entries = overlaps.function(superpixels, truth).entries
    strengths, lines = _strengths(superpixels, hierarchy.merges, truth), _true_lines(truth)

    def scores_after(merges: int) -> list[float]:
        owners = hierarchy.owners_after(merges, superpixels.highest)
        table = _regrouped(entries, owners)
        regions = [score.function(table).value for score in (covering, pri, vi)]
        return [*regions, *_matches(strengths >= merges, lines, tolerance)]

    distinct, places = np.unique(np.searchsorted(hierarchy.levels, cuts), return_inverse=True)
    scores = np.array(threads.each(scores_after, distinct.tolist()))[places]
    return Curves(cuts, scores[:, :3], scores[:, 3:], float(entries[:, 3].sum()))


def _regrouped(entries: Any, owners: Ids) -> Overlaps:
    truths, labels, regions, pixels = entries.T
    sizes = [int(part.max(initial=0)) + 1 for part in (truths, owners, regions)]
    keys, places = np.unique(
        np.ravel_multi_index((truths, owners[labels], regions), sizes), return_inverse=True
    )
    return Overlaps(np.column_stack([*np.unravel_index(keys, sizes), np.bincount(places, pixels)]))


def _at_corners(ids: Ids, valid: Mask, strength_of: Any) -> Any:
    """For each pixel, the strongest of the four borders that meet at its lower right, or -1."""
    out = np.full(ids.shape, -1, np.int64)
    across, down = (np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])
    for (here, there), (near, far) in ((across, down), (down, across)):
        differs = (ids[here] != ids[there]) & valid[here] & valid[there]
        borders = np.full(ids.shape, -1, np.int64)
        borders[here][differs] = strength_of(ids[here][differs], ids[there][differs])
        np.maximum(out, borders, out=out)
        np.maximum(out[near], borders[far], out=out[near])
    return out


def _borders_of(ids: Ids, truth: Truth) -> Mask:
    return np.asarray(_at_corners(ids, truth.valid, lambda one, other: 0) >= 0)


def _true_lines(truth: Truth) -> list[Mask]:
    return [thinned(_borders_of(ids, truth)) for ids in truth.ids]


def _strengths(superpixels: Labels, merges: Ids, truth: Truth) -> Any:
    """For each pixel, how many merges its border survives."""
    count = max(superpixels.highest, int(merges.max(initial=0))) + 1
    parents, times = np.arange(count, dtype=np.int32), np.full(count, len(merges), np.int32)
    parents[merges[:, 1]], times[merges[:, 1]] = merges[:, 0], np.arange(len(merges))
    return _at_corners(
        superpixels.ids, truth.valid, lambda a, b: _meetings(parents, times, len(merges), a, b)
    )


@kernel
def _meetings(parents: Ids, times: Ids, never: int, ones: Ids, others: Ids) -> Ids:
    """The merge that joins each pair: the last on the way up from both."""
    out = np.empty(len(ones), np.int32)
    for i, (one, other) in enumerate(zip(ones, others)):
        while one != other:
            if times[one] > times[other]:
                one, other = other, one
            out[i] = times[one]
            if times[one] == never:
                break
            one = parents[one]
    return out


def _matches(border: Mask, lines: list[Mask], tolerance: float) -> list[float]:
    """As a row of `Curves.matches`. A pixel is right if it is matched in any truth."""
    found, radius = thinned(border), tolerance * float(np.hypot(*border.shape))
    partners = np.array([matched(found, line, radius) for line in lines])
    counts = partners, lines, partners.any(axis=0), found
    return [float(np.count_nonzero(each)) for each in counts]


def _matches_of(labels: Labels, truth: Truth, tolerance: float) -> Doubles:
    labels.require_same_size(truth)
    return np.array(_matches(_borders_of(labels.ids, truth), _true_lines(truth), tolerance))


@node
def berkeley_recall(labels: Labels, truth: Truth, *, tolerance: Tolerance = 0.0075) -> Score:
    """The share of the truths' boundary pixels that are matched one to one, pooled over images."""
    matches = _matches_of(labels, truth, tolerance)
    return Score(float(boundary_scores(matches)[0]), weight=matches[1])


@node
def berkeley_precision(labels: Labels, truth: Truth, *, tolerance: Tolerance = 0.0075) -> Score:
    """The share of the labels' boundary pixels that match in any truth, pooled over images."""
    matches = _matches_of(labels, truth, tolerance)
    return Score(float(boundary_scores(matches)[1]), weight=matches[3])


@node
def berkeley_f(labels: Labels, truth: Truth, *, tolerance: Tolerance = 0.0075) -> Score:
    """The harmonic mean of those two in one image. A data set's is that of their pooled values."""
    matches = _matches_of(labels, truth, tolerance)
    return Score(float(boundary_scores(matches)[2]), weight=bool(matches.any()))


@node
def ois_covering(curves: Curves) -> Score:
    """Covering at the best level for each image."""
    return Score(pooled([curves]).summary["ois_covering"], weight=curves.area)


@node
def ois_pri(curves: Curves) -> Score:
    """PRI at the best level for each image."""
    return Score(pooled([curves]).summary["ois_pri"], weight=bool(curves.area))


@node
def ois_vi(curves: Curves) -> Score:
    """VI at the best level for each image."""
    return Score(pooled([curves]).summary["ois_vi"], "lower", weight=bool(curves.area))
