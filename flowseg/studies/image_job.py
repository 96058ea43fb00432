"""The work for one image: every variant and its scores, as one graph."""

import base64
import io
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import PIL.Image

from flowseg import nodes
from flowseg.base.arrays import Bytes
from flowseg.compose.score_nodes import CURVES, Scorer, scoring
from flowseg.graph.address import Address
from flowseg.graph.engine.executor import Outcome
from flowseg.graph.merge import MergedPlan
from flowseg.graph.plan import make_plan
from flowseg.graph.spec import owner
from flowseg.jobs.cases import Case
from flowseg.jobs.job import Job
from flowseg.pipeline import Pipeline
from flowseg.studies.image_results import ImageResult, Thumbnail, VariantResult
from flowseg.values import Depth, Features, Image, Score, Truth


class Repeat(NamedTuple):
    """One variant under one random seed, by its names in the merged plan."""

    stages: tuple[str, ...]
    scores: tuple[str, ...]
    thumbnail: str
    curves: str | None


class StudyJob(Job[ImageResult]):
    keep_going = True

    def __init__(
        self,
        variants: Iterable[Pipeline],
        seeds: int,
        scorers: Sequence[Scorer],
        has_truth: bool,
        ranked: int | None,
        lasting: Iterable[Pipeline] | None = None,
    ) -> None:
        """`ranked` is the column by which to pick the variants to show, or None to show none.

        With `lasting`, only the stages that those have are cached. The rest are never seen again.
        """
        merged, self.ranked = MergedPlan(), ranked
        self.variants = [_merged(merged, each, seeds, scorers, has_truth) for each in variants]
        if lasting is not None:
            kept = [_merged(merged, each, seeds, scorers, has_truth) for each in lasting]
            stages = {stage for each in kept for repeat in each for stage in repeat.stages}
            self.uncached = frozenset(merged.tasks.keys() - stages)
        self.shown: dict[str, str] = {}
        """The sources of the inputs' thumbnails, by input."""
        for name, kind in list(merged.inputs.items()):
            if kind in (Image, Features, Depth, Truth) and ranked is not None:
                small = Pipeline({name: kind}).add("score/small", nodes.thumbnail, raster=name)
                if kind is Features:
                    small = small.add("score/input", nodes.false_colour, features="score/small")
                shown = list(small.spec.steps)[-1]
                self.shown[name] = merged.add(small.plan([shown]))[shown]
        wanted = [source for each in self.variants for repeat in each for source in repeat.scores]
        wanted += [each[0].curves for each in self.variants if each[0].curves]
        if ranked is not None:
            wanted += [*(each[0].thumbnail for each in self.variants), *self.shown.values()]
        self.plan = merged.plan_for(wanted)

    @property
    def weight(self) -> float:
        return max(1, len(self.variants) // 2)

    @property
    def particulars(self) -> Any:
        return self.variants, self.ranked

    def warm_up(self) -> None:
        for library in ("scipy.special", "scipy.sparse.csgraph", "skimage.measure._label"):
            import_module(library)

    def journal_entry(self, product: ImageResult) -> Any:
        return None if any(each.error for each in product.variants) else product

    def product(self, case: Case, outcome: Outcome) -> ImageResult:
        results = [_averaged(repeats, outcome) for repeats in self.variants]
        done = [index for index, result in enumerate(results) if not result.error]
        if not done:
            return ImageResult(results)
        better = [score.better for score in _scores(self.variants[done[0]][0], outcome)]
        if self.ranked is None:
            return ImageResult(results, better)
        ranked = (index for index in done if results[index].weights[self.ranked])
        scored = {index: results[index].values[self.ranked] for index in ranked}
        if not scored:
            return ImageResult(results, better)

        # Show the inputs, the baseline and the two extremes.
        lowest, highest = min(scored, key=scored.__getitem__), max(scored, key=scored.__getitem__)
        shown: dict[Any, str] = dict(self.shown)
        shown |= {i: self.variants[i][0].thumbnail for i in (0, highest, lowest) if i in scored}
        thumbnails = (Thumbnail(of, _jpeg(outcome.values[source])) for of, source in shown.items())
        return ImageResult(results, better, scored[highest] - scored[lowest], tuple(thumbnails))


def _merged(
    merged: MergedPlan, pipeline: Pipeline, seeds: int, scorers: Sequence[Scorer], has_truth: bool
) -> list[Repeat]:
    """Add a variant with its scores, under each seed if it has a node with a `seed` setting."""
    labels = pipeline.spec.outputs["labels"]
    stages = make_plan(pipeline.spec, {"labels": labels}).tasks
    first_seeds = {
        str(Address(name, "seed")): task.settings["seed"]
        for name, task in stages.items()
        if "seed" in task.settings and seeds > 1
    }
    wanted = [*(scorer.source for scorer in scorers), "score/small"]
    repeats = []
    for offset in range(seeds if first_seeds else 1):
        changes = {address: first + offset for address, first in first_seeds.items()}
        seeded = pipeline.edit(set=changes) if changes else pipeline
        patch = scoring(seeded.spec, scorers, has_truth)  # after seeding, as it may rerun stages
        patch["nodes"]["score/small"] = {"use": nodes.thumbnail, "in": {"raster": labels}}
        scored = seeded.extend(patch, origin=str(scorers[0].place))
        renamed = merged.add(make_plan(scored.spec, {source: source for source in wanted}))
        *scores, small = (renamed[source] for source in wanted)
        repeats.append(
            Repeat(
                tuple(renamed[name] for name in stages), tuple(scores), small, renamed.get(CURVES)
            )
        )
    return repeats


def _scores(repeat: Repeat, outcome: Outcome) -> list[Any]:
    """The study's scores, and then the seconds."""
    seconds = sum(outcome.records[name].cost for name in set(repeat.stages))
    return [*(outcome.values[source] for source in repeat.scores), Score(seconds, "lower")]


def _averaged(repeats: Sequence[Repeat], outcome: Outcome) -> VariantResult:
    table = []
    for repeat in repeats:
        for name in (*repeat.stages, *map(owner, repeat.scores)):
            if outcome.records[name].status == "failed":
                return VariantResult.of_error(outcome.records[name].reason)
        table.append([(score.value, score.weight) for score in _scores(repeat, outcome)])
    values, weights = np.moveaxis(np.array(table), 2, 0)
    means = (values * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)
    result = VariantResult(
        means.tolist(), weights.mean(axis=0).tolist(), values.std(axis=0).tolist()
    )
    if source := repeats[0].curves:
        fields = outcome.values[source].contents().values()
        return result._replace(curves=[np.asarray(field).tolist() for field in fields])
    return result


def _pixels(value: Any) -> Bytes:
    if isinstance(value, Truth):
        value = value.first()
    return np.asarray((nodes.shade_depth(value) if isinstance(value, Depth) else value).thumbnail())


def _jpeg(value: Any) -> str:
    file = io.BytesIO()
    PIL.Image.fromarray(_pixels(value)).save(file, "JPEG", quality=85, subsampling=0)
    return base64.b64encode(file.getvalue()).decode()
