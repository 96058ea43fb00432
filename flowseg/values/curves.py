"""Berkeley's benchmark: the scores at each level of a hierarchy, and their pooling over images."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from flowseg import drawing
from flowseg.base.arrays import Doubles
from flowseg.errors import InputError
from flowseg.graph.value import Laws, Value, array_of


class Curves(Value):
    """One image's scores at each of some levels."""

    levels: Doubles = array_of(np.float64)
    regions: Doubles = array_of(np.float64)
    """Levels × covering, PRI and VI."""
    matches: Doubles = array_of(np.float64)
    """Levels × the truths' boundary pixels that are matched, and all; then the hierarchy's."""
    area: float
    """The pixels that are scored, in all truths together."""

    def layout(self) -> Laws:
        count = self.levels.size
        yield "there is a level", self.levels.shape == (count,) and count > 0
        yield (
            "each level has its scores",
            (self.regions.shape, self.matches.shape) == ((count, 3), (count, 4)),
        )

    def laws(self) -> Laws:
        yield "levels rise", (np.diff(self.levels) > 0).all()
        yield (
            "no more pixels match than there are",
            (self.matches[:, ::2] <= self.matches[:, 1::2]).all(),
        )

    def png(self, context: Sequence[Value] = ()) -> bytes:
        recall, precision, _ = boundary_scores(self.matches)
        return drawing.plots.precision_against_recall({"boundaries": (recall, precision)})


def boundary_scores(matches: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """Recall, precision and F, from counts along the last axis. Without pixels, they are 0."""
    recall, precision = np.moveaxis(matches[..., ::2] / np.maximum(matches[..., 1::2], 1), -1, 0)
    return recall, precision, _harmonic_mean(recall, precision)


def _harmonic_mean(recall: Doubles, precision: Doubles) -> Doubles:
    return np.asarray(2 * recall * precision / np.maximum(recall + precision, 1e-300))


class Pooled(NamedTuple):
    """Over a set of images."""

    summary: dict[str, float]
    """ODS is at the best level for the set, and OIS at the best for each image."""
    by_level: dict[str, Doubles]


def pooled(images: Sequence[Curves]) -> Pooled:
    images = [each for each in images if each.area] or images
    levels = images[0].levels
    if not all(np.array_equal(each.levels, levels) for each in images):
        raise InputError(
            "Berkeley's ucm2 files and other hierarchies have different levels. Score them apart."
        )
    regions, matches = np.stack([c.regions for c in images]), np.stack([c.matches for c in images])
    areas = np.array([each.area or 1.0 for each in images])
    summary, by_level = {}, {"level": levels}
    for column, (name, sign) in enumerate({"covering": 1, "pri": 1, "vi": -1}.items()):
        weights, merits = areas if name == "covering" else None, sign * regions[..., column]
        means = np.average(merits, axis=0, weights=weights)
        by_level[name] = sign * means
        summary[f"ods_{name}"] = sign * means.max()
        summary[f"ois_{name}"] = sign * np.average(merits.max(axis=1), weights=weights)

    recall, precision, f = boundary_scores(matches.sum(axis=0))
    by_level |= {"recall": recall, "precision": precision, "f": f}
    steps = np.arange(len(levels))
    between = np.linspace(0, steps[-1], 99 * steps[-1] + 1)  # the best may lie between two levels
    summary["ods_f"] = _harmonic_mean(
        *(np.interp(between, steps, x) for x in (recall, precision))
    ).max()
    best = steps[-1] - boundary_scores(matches)[2][:, ::-1].argmax(axis=1)  # the last of equals
    summary["ois_f"] = boundary_scores(matches[np.arange(len(images)), best].sum(axis=0))[2]
    summary["average_precision"] = _area_under(recall, precision)
    return Pooled({name: float(value) for name, value in summary.items()}, by_level)


def _area_under(recall: Doubles, precision: Doubles) -> float:
    """At each hundredth of recall that the curve reaches."""
    distinct, first = np.unique(recall, return_index=True)
    if len(distinct) < 2:
        return np.nan
    return float(
        np.interp(np.linspace(0, 1, 101), distinct, precision[first], left=0, right=0).sum() / 100
    )
