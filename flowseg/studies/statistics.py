"""Means over images, and paired bootstrap intervals of their differences."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from flowseg.arrays import Doubles

RESAMPLES = 2000


class Difference(NamedTuple):
    """With its 95% interval."""

    mean: float
    low: float
    high: float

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
        """The mean of first − second over pairs of variants, on the images that all of them have.

        Images are resampled with replacement, the same ones for both sides.
        """
        variants = np.array(pairs).T.ravel()
        shared = (self.weights[variants] > 0).all(axis=0)
        if not shared.any():
            return Difference(np.nan, np.nan, np.nan)
        weights = self.weights[variants][:, shared]
        weighted = self.values[variants][:, shared] * weights
        signs = np.repeat([1, -1], len(pairs)) / len(pairs)

        def under(counts: Doubles) -> Doubles:
            return np.asarray((counts @ weighted.T / (counts @ weights.T)) @ signs)

        size = weights.shape[1]
        resampled = np.concatenate([under(counts) for counts in _resamples(size)])
        low, high = (
            np.percentile(resampled, (2.5, 97.5)).round(12) if size > 1 else (np.nan, np.nan)
        )
        return Difference(float(under(np.ones(size))), float(low), float(high))


def _resamples(size: int) -> Iterator[Doubles]:
    """How often each image is drawn, in batches of bounded size."""
    random, batch = np.random.default_rng(0), max(1, min(RESAMPLES, 200_000 // size))
    for _ in range(-(-RESAMPLES // batch)):
        draws = random.integers(0, size, (batch, size)) + size * np.arange(batch)[:, None]
        yield (
            np.bincount(draws.ravel(), minlength=draws.size).reshape(batch, size).astype(np.float64)
        )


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
