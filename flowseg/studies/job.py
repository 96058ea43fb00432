"""The work for one image: every variant and its scores, as one graph."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import PIL.Image

from flowseg import nodes
from flowseg.arrays import Bytes
from flowseg.batch.sources import Case
from flowseg.graph.cache import Cache
from flowseg.graph.codec import digest_json
from flowseg.graph.execute import Outcome, execute
from flowseg.graph.merge import MergedPlan
from flowseg.graph.plan import Plan, make_plan
from flowseg.graph.recipes import signature
from flowseg.graph.run import Input
from flowseg.graph.spec import owner
from flowseg.pipeline import Pipeline, as_cache
from flowseg.studies.scoring import Scorer, with_scores
from flowseg.values import Depth, Image, Score, Truth


class Run(NamedTuple):
    """One variant under one random seed, by its names in the merged plan."""

    stages: tuple[str, ...]
    scores: tuple[str, ...]
    thumbnail: str


def merge_runs(
    merged: MergedPlan,
    pipeline: Pipeline,
    repeats: int,
    scorers: Sequence[Scorer],
    has_truth: bool,
) -> list[Run]:
    labels = pipeline.spec.outputs["labels"]
    stages = make_plan(pipeline.spec, {"labels": labels}).tasks
    random = [name for name, task in stages.items() if "seed" in task.settings and repeats > 1]
    scored = with_scores(pipeline, scorers, has_truth)
    scored = scored.add("score/small", nodes.thumbnail, raster=labels)
    wanted = {name: name for name in [*(f"score-{each.name}" for each in scorers), "score/small"]}
    runs = []
    for seed in range(repeats if random else 1):
        seeds = {f"{name}.seed": stages[name].settings["seed"] + seed for name in random}
        seeded = scored.edit(set=seeds) if seeds else scored
        renamed = merged.add(make_plan(seeded.spec, {"labels": labels} | wanted))
        *scores, small = (renamed[name] for name in wanted)
        runs.append(Run(tuple(renamed[name] for name in stages), tuple(scores), small))
    return runs


@dataclass(frozen=True)
class StudyJob:
    plan: Plan
    runs: list[list[Run]]
    """For each variant."""
    ranked: int
    """The column by which to pick the variants to show."""
    shown: dict[str, str]
    """The inputs' thumbnails, by title."""
    cache: Cache | bool = False

    @classmethod
    def of(cls, merged: MergedPlan, runs: list[list[Run]], ranked: int) -> "StudyJob":
        shown = {}
        for name, kind in list(merged.inputs.items()):
            if kind in (Image, Depth, Truth):
                small = Pipeline({name: kind}).add("score/input", nodes.thumbnail, raster=name)
                shown[name] = merged.add(small.plan(["score/input"]))["score/input"]
        wanted = [source for each in runs for run in each for source in run.scores]
        wanted += [*(each[0].thumbnail for each in runs), *shown.values()]
        plan = Plan(merged.inputs, merged.tasks, {source: source for source in wanted})
        return cls(plan, runs, ranked, shown)

    def signature(self, inputs: Mapping[str, Input]) -> str | None:
        identities = {name: given.identify() for name, given in inputs.items()}
        found = signature(self.plan, identities)
        return found and digest_json([found, self.runs, self.ranked])

    def __call__(self, case: Case) -> dict[str, Any]:
        """Plain data, which can go into the journal."""
        for library in ("scipy.special", "scipy.sparse.csgraph", "skimage.measure._label"):
            import_module(library)  # now, so that no variant is charged for it
        inputs = case.prepared(self.plan)
        outcome = execute(self.plan, inputs, as_cache(self.cache), keep_going=True)
        rows = [_row(runs, outcome) for runs in self.runs]
        done = (runs[0] for runs, row in zip(self.runs, rows) if "error" not in row)
        better = next(([each.better for each in _scores(run, outcome)] for run in done), None)
        return {
            "rows": rows,
            "better": better,
            **self._contrast(rows, outcome),
            "signature": self.signature(inputs),
        }

    def _contrast(self, rows: list[dict[str, Any]], outcome: Outcome) -> dict[str, Any]:
        """How far the variants differ here, with pictures of the baseline and the two extremes."""
        scored = {
            index: row["values"][self.ranked]
            for index, row in enumerate(rows)
            if "values" in row and row["weights"][self.ranked]
        }
        if not scored:
            return {"range": 0, "pictures": []}
        lowest, highest = min(scored, key=scored.__getitem__), max(scored, key=scored.__getitem__)
        pictures: list[Any] = [
            (name, _jpeg(outcome.values[source])) for name, source in self.shown.items()
        ]
        for index in dict.fromkeys(index for index in (0, highest, lowest) if index in scored):
            pictures.append((index, _jpeg(outcome.values[self.runs[index][0].thumbnail])))
        return {"range": scored[highest] - scored[lowest], "pictures": pictures}


def _scores(run: Run, outcome: Outcome) -> list[Any]:
    """The study's scores, and then the seconds."""
    seconds = sum(outcome.records[name].cost for name in set(run.stages))
    return [*(outcome.values[source] for source in run.scores), Score(seconds, "lower")]


def _row(runs: Sequence[Run], outcome: Outcome) -> dict[str, Any]:
    """A variant's scores and seconds on this image, averaged over its seeds."""
    table = []
    for run in runs:
        for name in (*run.stages, *map(owner, run.scores)):
            if outcome.records[name].status == "failed":
                return {"error": outcome.records[name].reason}
        table.append([(score.value, score.weight) for score in _scores(run, outcome)])
    values, weights = np.moveaxis(np.array(table), 2, 0)
    return {
        "values": (
            (values * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)
        ).tolist(),
        "weights": weights.mean(axis=0).tolist(),
        "deviations": values.std(axis=0).tolist(),
    }


def _pixels(value: Any) -> Bytes:
    if isinstance(value, Truth):
        value = value.first()
    return np.asarray((nodes.shade_depth(value) if isinstance(value, Depth) else value).thumbnail())


def _jpeg(value: Any) -> str:
    file = io.BytesIO()
    PIL.Image.fromarray(_pixels(value)).save(file, "JPEG", quality=85, subsampling=0)
    return base64.b64encode(file.getvalue()).decode()
