"""Means over images, and paired intervals of their differences."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from flowseg.base.arrays import Doubles


class Difference(NamedTuple):
    """With its 95% interval, and the two-sided p-value of there being none."""

    mean: float
    low: float
    high: float
    p: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0


class Measure(NamedTuple):
    """One score, as variants × images. A weight of 0 marks a failure or an undefined score."""

    values: Doubles
    weights: Doubles

    def mean(self, variant: int) -> float:
        weights = self.weights[variant]
        return float(self.values[variant] @ weights / weights.sum()) if weights.any() else np.nan

    def difference(self, pairs: Sequence[tuple[int, int]]) -> Difference:
        return Objective([(self, 1.0)]).difference(pairs)


class Objective(NamedTuple):
    """A sum of scores' means, each times a factor."""

    terms: list[tuple[Measure, float]]

    def mean(self, variant: int) -> float:
        return sum(factor * measure.mean(variant) for measure, factor in self.terms)

    def difference(self, pairs: Sequence[tuple[int, int]]) -> Difference:
        """The mean of first − second over pairs of variants, on the images that all of them have.

        The interval is Student's, with the jackknife's standard error. Where images weigh the
        same, that is exactly the paired t interval.
        """
        variants = np.array(pairs).T.ravel()
        shared = [(measure.weights[variants] > 0).all(axis=0) for measure, _ in self.terms]
        counts = np.any(shared, axis=0)
        if not all(each.any() for each in shared):
            return Difference(np.nan, np.nan, np.nan, np.nan)
        mean, without_each = 0.0, np.zeros(np.count_nonzero(counts))
        for (measure, factor), has in zip(self.terms, shared):
            weights = (measure.weights[variants] * has)[:, counts]
            weighted = measure.values[variants][:, counts] * weights
            signs = factor * np.repeat([1, -1], len(pairs)) / len(pairs)
            sums, totals = weighted.sum(axis=1, keepdims=True), weights.sum(axis=1, keepdims=True)
            mean += float(signs @ (sums / totals)[:, 0])
            without_each += signs @ ((sums - weighted) / np.maximum(totals - weights, 1e-300))
        if min(map(np.count_nonzero, shared)) == 1:
            return Difference(mean, np.nan, np.nan, np.nan)
        size = len(without_each)
        error = np.sqrt((size - 1) * without_each.var())
        margin = float(error * scipy.special.stdtrit(size - 1, 0.975))
        t = abs(round(mean, 12)) / max(error, 1e-300)
        p = float(2 * scipy.special.stdtr(size - 1, -t))
        return Difference(mean, round(mean - margin, 12), round(mean + margin, 12), p)


def holm(p_values: Doubles) -> Doubles:
    """Adjusted, so that those under a level hold together at that level. NaNs do not count."""
    adjusted = np.full(len(p_values), np.nan)
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


class Effect(NamedTuple):
    factor: str
    level: str
    against: str
    pairs: int
    difference: Difference


def effects(measure: Measure, levels: Mapping[int, Mapping[str, str]]) -> Iterator[Effect]:
    """Each level against its factor's reference, over the variants that differ in nothing else.

    The reference is the baseline's level if it has such partners, and otherwise the first listed.
    """
    for factor in next(iter(levels.values()), {}):
        groups: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
        for index, chosen in levels.items():
            others = tuple(label for name, label in chosen.items() if name != factor)
            groups[others][chosen[factor]] = index
        labels = dict.fromkeys(x for group in groups.values() if len(group) > 1 for x in group)
        reference, *rest = list(labels) or [""]
        for label in rest:
            pairs = [
                (g[label], g[reference]) for g in groups.values() if {label, reference} <= set(g)
            ]
            if pairs:
                yield Effect(factor, label, reference, len(pairs), measure.difference(pairs))
