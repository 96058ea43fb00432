"""Scores of regions against truth. With several truths, each is a mean over them."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
import scipy

from flowseg.base.arrays import Doubles
from flowseg.graph.node import node
from flowseg.toolkit.regions import best_in_each
from flowseg.values import Overlaps, Score
from flowseg.values.scores import Contingency


def _mean(
    overlaps: Overlaps,
    measure: Callable[[Contingency], float],
    better: Literal["higher", "lower"] = "higher",
) -> Score:
    measured = [measure(table) for table in overlaps.tables]
    return Score(sum(measured) / max(len(measured), 1), better, bool(measured))


def _pairs(table: Contingency) -> tuple[float, float, float, float]:
    """Ordered pairs of pixels: together in both, in the labels, in the truth, and all."""
    sizes = table.pixels, table.label_sizes, table.region_sizes, table.pixels.sum()
    both, labels, regions, every = (float((table.pixels * (size - 1)).sum()) for size in sizes)
    return both, labels, regions, every


@node
def covering(overlaps: Overlaps) -> Score:
    """Each true region's best intersection over union, weighted by area and pooled over images."""

    def measure(table: Contingency) -> float:
        covered = table.intersections_over_unions() * table.region_sizes
        return float(covered[best_in_each(table.rows, covered)].sum() / table.pixels.sum())

    return _mean(overlaps, measure).replace(weight=overlaps.entries[:, 3].sum())


@node
def pri(overlaps: Overlaps) -> Score:
    """The probabilistic Rand index: the share of pixel pairs on which labels and truth agree."""

    def measure(table: Contingency) -> float:
        both, labels, regions, every = _pairs(table)
        return 1 - (labels + regions - 2 * both) / max(every, 1)

    return _mean(overlaps, measure)


@node
def adjusted_rand(overlaps: Overlaps) -> Score:
    """Hubert and Arabie's Rand index, corrected for chance."""

    def measure(table: Contingency) -> float:
        both, labels, regions, every = _pairs(table)
        if labels == regions == both:
            return 1.0
        chance = labels * regions / max(every, 1)
        return (both - chance) / ((labels + regions) / 2 - chance)

    return _mean(overlaps, measure)


@node
def vi(overlaps: Overlaps) -> Score:
    """The variation of information, in bits. Lower is better."""

    def measure(table: Contingency) -> float:
        ratios = table.label_sizes * table.region_sizes / np.square(table.pixels)
        return float((table.pixels * np.log2(ratios)).sum() / table.pixels.sum())

    return _mean(overlaps, measure, "lower")


def best_matches(tables: Sequence[Contingency], worths: Sequence[Doubles]) -> Doubles:
    """What each true region of each table gets under the best one-to-one matching.

    Each entry has a worth of up to 1.
    """
    # One graph holds all the tables side by side, since a call costs more than a small matching.
    rows, columns, costs, top, left = [], [], [], 0, 0
    for table, worth in zip(tables, worths):
        count, width = table.rows.max() + 1, table.columns.max() + 1
        spares = np.arange(count)  # a region may go unmatched
        rows += [top + table.rows, top + spares]
        columns += [left + table.columns, left + width + spares]
        costs += [2 - worth, np.full(count, 2.0)]
        top, left = top + count, left + width + count
    places = np.concatenate(rows), np.concatenate(columns)
    graph = scipy.sparse.csr_array((np.concatenate(costs), places))
    return np.asarray(2 - graph[scipy.sparse.csgraph.min_weight_full_bipartite_matching(graph)])


@node
def mean_iou(overlaps: Overlaps) -> Score:
    """The true regions' mean intersection over union, under the best one-to-one matching."""
    tables = overlaps.tables
    if not tables:
        return Score(0, weight=0)
    matched = best_matches(tables, [table.intersections_over_unions() for table in tables])
    counts = np.array([table.rows.max() + 1 for table in tables])
    weights = np.repeat(1 / counts, counts)  # each truth counts the same
    return Score(np.average(matched, weights=weights))


@node
def purity(overlaps: Overlaps) -> Score:
    """Of the pixels kept (not 0), the share that lie in their class's commonest true region."""

    def measure(table: Contingency) -> float:
        return float(
            table.pixels[best_in_each(table.columns, table.pixels)].sum() / table.pixels.sum()
        )

    return _mean(Overlaps(overlaps.entries[overlaps.entries[:, 1] > 0]), measure)


@node
def kept_share(overlaps: Overlaps) -> Score:
    """The share of the scored pixels that have a class. Read it beside purity."""
    share = _mean(overlaps, lambda table: table.pixels[table.labels > 0].sum() / table.pixels.sum())
    return share.replace(better="neither")
