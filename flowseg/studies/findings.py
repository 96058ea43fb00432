"""What a study found: its measurements, and the ranking made from them."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from flowseg.pipeline import Pipeline
from flowseg.studies.image_results import ImageResult, Thumbnail
from flowseg.studies.search_history import History
from flowseg.studies.statistics import Difference, Effect, Measure, Objective, effects, holm
from flowseg.studies.study import Study
from flowseg.values import Curves, Table
from flowseg.values.curves import Pooled, pooled

_GALLERY = 8
_ERRORS_KEPT = 20


class Measurements:
    """Every score of every variant on one set of images. Pictures and errors are kept in part."""

    def __init__(self, columns: int, variants: int, count: int) -> None:
        shape = columns, variants, count
        self.values, self.weights = np.zeros(shape), np.zeros(shape)
        self.failed = np.zeros(shape[1:], np.bool_)
        self.better = ["neither"] * columns
        self.errors: dict[str, None] = {}
        self.first_errors: dict[int, str] = {}
        """By variant."""
        self.curves: dict[int, list[Curves]] = {}
        """By variant."""
        self.gallery: list[tuple[float, int, str, tuple[Thumbnail, ...]]] = []

    def add(self, index: int, image: str, result: ImageResult) -> None:
        self.better = result.better or self.better
        for variant, found in enumerate(result.variants):
            self.failed[variant, index] = found.error is not None
            if found.error is None:
                self.values[:, variant, index] = found.values
                self.weights[:, variant, index] = found.weights
                if found.curves:
                    self.curves.setdefault(variant, []).append(Curves(*found.curves))
                continue
            self.first_errors.setdefault(variant, found.error)
            if len(self.errors) < _ERRORS_KEPT:
                self.errors[found.error] = None
        if result.thumbnails:
            shown = result.spread, index, image, result.thumbnails
            self.gallery = heapq.nlargest(_GALLERY, [*self.gallery, shown])

    def measure(self, column: int) -> Measure:
        return Measure(self.values[column], self.weights[column])

    def means(self, variant: int, images: Any = True) -> list[float]:
        """For each column, over some of the images."""
        return [
            Measure(values, weights * images).mean(variant)
            for values, weights in zip(self.values, self.weights)
        ]

    def objective(self, columns: Mapping[int, float | None], usable: Any = None) -> Objective:
        """Higher is better. A variant that failed on a usable image has none.

        By default, the usable images are all that any variant ran on.
        """
        usable = ~self.failed.all(axis=0) if usable is None else usable
        counts = np.reshape(~self.failed[:, usable].any(axis=1), (-1, 1)) & usable
        terms = []
        for column, factor in columns.items():
            usual = -1.0 if self.better[column] == "lower" else 1.0
            measure = Measure(self.values[column], self.weights[column] * counts)
            terms.append((measure, usual if factor is None else factor))
        return Objective(terms)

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
    history: History | None = None
    """Of the search, if it was tuned."""
    shared_pictures: int = 0
    """How many are both reported and chosen on."""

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
        if self.history:
            return int(len(self.study.variants) > 1 and self.reported.is_complete(1))
        chosen_on = self.sets.get("choose", self.reported)
        ranking = chosen_on.ranking(self.column)
        if self.study.file.objective:
            objective = chosen_on.objective(self.study.objective_columns)
            ranking.sort(key=lambda variant: -objective.mean(variant))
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
                suffixes = (f"{name}_{suffix}" for suffix in ("difference", "low", "high", "p"))
                row |= zip(suffixes, self.against_baseline(index, column))
                row[f"{name}_p_holm"] = 1.0
            if self.study.best_level:
                row["level"] = np.nan if variant.own_level is None else variant.own_level
            if "choose" in self.sets:
                chosen_on = self.sets["choose"].measure(self.column).mean(index)
                row[f"{self.study.rank_by}_when_choosing"] = chosen_on
            rows.append(row)
        table = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        is_compared = np.array(self.order) != 0
        for name in self.study.columns:
            table[f"{name}_p_holm"][is_compared] = holm(table[f"{name}_p"][is_compared])
        return Table(table)

    @cached_property
    def pooled(self) -> dict[str, Pooled]:
        """Berkeley's benchmark for each variant that never failed, if a score takes Curves."""
        curves, variants = self.reported.curves, self.study.variants
        complete = (i for i in self.order if i in curves and self.reported.is_complete(i))
        return {variants[index].name: pooled(curves[index]) for index in complete}

    @cached_property
    def berkeley(self) -> Table | None:
        """Their ODS, OIS and average precision."""
        rows = [{"variant": name} | each.summary for name, each in self.pooled.items()]
        return (
            Table({key: np.array([row[key] for row in rows]) for key in rows[0]}) if rows else None
        )

    @cached_property
    def gain(self) -> Difference | None:
        """In the objective, of the best over the baseline, on the images reported."""
        if not self.best_index:
            return None
        objective = self.reported.objective(self.study.objective_columns)
        return objective.difference([(self.best_index, 0)])

    @property
    def verdict(self) -> str | None:
        """Whether what a search gained holds on the other pictures."""
        if not self.history:
            return None
        trials, gain = self.history.trials, self.gain
        if gain is None and self.history.best:
            failed = f"The best trial, {self.history.best}, failed on some of the other pictures"
            return f"{failed}. The gain does not hold, and the baseline stays the best."
        if gain is None:
            return f"None of the {len(trials) - 1} trials beat the baseline, which stays the best."
        found = trials[self.history.best].objective - trials[0].objective
        figures = f"{found:+.4f} where it was chosen, and by {gain.mean:+.4f}"
        if self.shared_pictures or np.isnan(gain.low):
            return (
                f"The objective changed by {figures}. It takes more, other pictures to test that."
            )
        figures += f" [{gain.low:+.4f}, {gain.high:+.4f}]"
        if gain.low > 0:
            outcome = "The gain holds"
        elif gain.mean > 0:
            outcome = "The gain does not hold clearly: its interval includes zero"
        else:
            outcome = "The gain does not hold"
        return f"The objective changed by {figures} on the other pictures. {outcome}."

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
        if self.history and self.history.failures:
            first = next(trial.cause for trial in self.history.trials if trial.error)
            found.append(f"{self.history.failures} of the trials failed. The first: {first}")
        for column, factor in self.study.objective_columns.items():
            wrong = "higher" if (factor or 0) < 0 else "lower"
            if factor and self.reported.better[column] == wrong:
                name = self.study.columns[column]
                found.append(f"The objective rewards a worse {name}. Did you mean {-factor:g}?")
        if self.shared_pictures:
            found.append(
                f"{self.shared_pictures} pictures are in both sets, which flatters the best."
            )
        found += [
            f"The best level of {variant.name} is at an end of the range. Widen that."
            for variant in self.study.variants
            if variant.is_at_an_end
        ]
        if "choose" not in self.sets and len(self.study.variants) > 2:
            found.append(
                "The best was chosen on the images reported, which flatters it. "
                'To choose on others, add "choose_on" to the study.'
            )
        return found


def level_columns(study: Study, variant: int) -> dict[str, str]:
    return {f"factor:{name}": label for name, label in study.variants[variant].levels.items()}
