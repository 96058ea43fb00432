"""What a study found: its measurements, and the ranking made from them."""

import heapq
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from flowseg.pipeline import Pipeline
from flowseg.studies.image_results import ImageResult, Thumbnail
from flowseg.studies.statistics import Difference, Effect, Measure, effects
from flowseg.studies.study import Study
from flowseg.values import Table

_GALLERY = 8
_ERRORS_KEPT = 20


class Measurements:
    """Every score of every variant on one set of images. Pictures and errors are kept in part."""

    def __init__(self, study: Study, count: int) -> None:
        shape = len(study.columns), len(study.variants), count
        self.values, self.weights = np.zeros(shape), np.zeros(shape)
        self.failed = np.zeros(shape[1:], np.bool_)
        self.better = ["neither"] * len(study.columns)
        self.errors: dict[str, None] = {}
        self.gallery: list[tuple[float, int, str, tuple[Thumbnail, ...]]] = []

    def add(self, index: int, image: str, result: ImageResult) -> None:
        self.better = result.better or self.better
        for variant, found in enumerate(result.variants):
            self.failed[variant, index] = found.error is not None
            if found.error is None:
                self.values[:, variant, index] = found.values
                self.weights[:, variant, index] = found.weights
            elif len(self.errors) < _ERRORS_KEPT:
                self.errors[found.error] = None
        if result.thumbnails:
            shown = result.spread, index, image, result.thumbnails
            self.gallery = heapq.nlargest(_GALLERY, [*self.gallery, shown])

    def measure(self, column: int) -> Measure:
        return Measure(self.values[column], self.weights[column])

    def is_complete(self, variant: int) -> bool:
        """Whether it ran on every image that any variant ran on."""
        usable = ~self.failed.all(axis=0)
        return bool(usable.any() and not self.failed[variant, usable].any())

    def ranking(self, column: int) -> list[int]:
        """The complete variants, best first."""
        sign = 1 if self.better[column] == "lower" else -1
        means = {
            v: self.measure(column).mean(v) for v in range(len(self.failed)) if self.is_complete(v)
        }
        return sorted((v for v in means if not np.isnan(means[v])), key=lambda v: sign * means[v])


@dataclass(frozen=True)
class Findings:
    study: Study
    sets: dict[str, Measurements]

    @property
    def reported(self) -> Measurements:
        return self.sets["report"]

    @property
    def column(self) -> int:
        return self.study.columns.index(self.study.rank_by)

    @property
    def failures(self) -> int:
        """How many pairs of variant and image failed."""
        return sum(int(each.failed.sum()) for each in self.sets.values())

    @cached_property
    def best_index(self) -> int | None:
        """The best on the set for choosing, if there is one, of the variants that never failed."""
        ranking = self.sets.get("choose", self.reported).ranking(self.column)
        return next((variant for variant in ranking if self.reported.is_complete(variant)), None)

    @property
    def best(self) -> Pipeline | None:
        return None if self.best_index is None else self.study.variants[self.best_index].pipeline

    @cached_property
    def order(self) -> list[int]:
        """Ranked variants, then those that failed somewhere."""
        everyone = range(len(self.study.variants))
        return list(dict.fromkeys([*self.reported.ranking(self.column), *everyone]))

    def against_baseline(self, variant: int, column: int) -> Difference:
        return self.reported.measure(column).difference([(variant, 0)])

    @cached_property
    def effects(self) -> list[Effect]:
        ranked = sorted(self.reported.ranking(self.column))
        levels = {index: self.study.variants[index].levels for index in ranked}
        return list(effects(self.reported.measure(self.column), levels))

    @cached_property
    def summary(self) -> Table:
        """A row for each variant, best first, with each score's difference from the baseline."""
        reported, rows = self.reported, []
        ranks = {variant: rank + 1 for rank, variant in enumerate(reported.ranking(self.column))}
        for index in self.order:
            variant, failed = self.study.variants[index], int(reported.failed[index].sum())
            row: dict[str, Any] = {"rank": float(ranks.get(index, np.nan)), "variant": variant.name}
            row |= {"best": index == self.best_index, "images": reported.failed.shape[1] - failed}
            row |= {"failed": failed} | level_columns(self.study, index)
            for column, name in enumerate(self.study.columns):
                row[name] = reported.measure(column).mean(index)
                suffixes = (f"{name}_{suffix}" for suffix in ("difference", "low", "high"))
                row |= zip(suffixes, self.against_baseline(index, column))
            if "choose" in self.sets:
                chosen_on = self.sets["choose"].measure(self.column).mean(index)
                row[f"{self.study.rank_by}_when_choosing"] = chosen_on
            rows.append(row)
        return Table({name: np.array([row[name] for row in rows]) for name in rows[0]})

    @property
    def caveats(self) -> list[str]:
        """What a reader must know before comparing the means."""
        found = []
        for name, measured in self.sets.items():
            total = f"{measured.failed.shape[1]} images"
            if name == "choose":
                total += " for choosing"
            if lost := int(measured.failed.all(axis=0).sum()):
                found.append(f"Every variant failed on {lost} of {total}, which no mean includes.")
            found += [
                f"{variant.name} failed on {failed.sum()} of {total}. "
                "Its means cover only the rest, and it cannot be the best."
                for variant, failed in zip(self.study.variants, measured.failed)
                if failed.sum() > lost
            ]
        undefined = (self.reported.weights == 0) & ~self.reported.failed
        for name, count in zip(self.study.columns, undefined.sum(axis=(1, 2))):
            if count:
                found.append(f"{name} is undefined for {count} results, which its means leave out.")
        if "choose" not in self.sets and len(self.study.variants) > 2:
            found.append(
                "The best was chosen on the images reported, which flatters it. "
                'To choose on others, add "choose_on" to the study.'
            )
        return found


def level_columns(study: Study, variant: int) -> dict[str, str]:
    return {f"factor:{name}": label for name, label in study.variants[variant].levels.items()}
