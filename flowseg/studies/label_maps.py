"""Scoring any tool's label maps."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from flowseg.compose.score_nodes import WITH_TRUTH, Scorer, scorers_of, scoring
from flowseg.errors import Place, UsageError
from flowseg.files.finding import PathLike
from flowseg.files.ownership import Owner
from flowseg.files.reading_options import Reading
from flowseg.files.writing import table_file
from flowseg.graph.engine.executor import Outcome
from flowseg.graph.plan import Plan, make_plan
from flowseg.jobs.cases import Case
from flowseg.jobs.job import Job
from flowseg.jobs.listing import InMemory, Pictures
from flowseg.jobs.result_folders import is_result, read_record, source_of
from flowseg.jobs.runner import Runner, RunOptions
from flowseg.jobs.sources import Sources
from flowseg.pipeline import Pipeline
from flowseg.studies.ignoring import check_ignored
from flowseg.values import Image, Labels, Score, Table, Value


class Scores(NamedTuple):
    """What `score` found."""

    overall: dict[str, float]
    """Over the files that could be scored."""
    by_file: Table
    errors: list[str]


@dataclass
class _ScoringJob(Job[list[tuple[float, float]]]):
    plan: Plan

    @property
    def weight(self) -> float:
        return 1 / 16

    def product(self, case: Case, outcome: Outcome) -> list[tuple[float, float]]:
        found = outcome.values.values()
        return [(each.value, each.weight) for each in found if isinstance(each, Score)]


def score(
    labels: Pictures,
    truth: Pictures,
    *,
    scores: Iterable[Any] | None = None,
    inputs: Mapping[str, Any] | None = None,
    ignore: int | str | Sequence[int] | None = None,
    output: PathLike | None = None,
    **options: Unpack[RunOptions],
) -> Scores:
    """Score label maps, in files or in memory, against their truths.

    In a folder that `flowseg run` wrote, each labels.png goes by the picture that it is of.
    `inputs` may have the `image` that a score needs, and a `mask`. `by_file` goes to `output`.
    The cache is off unless it is asked for, since the built-in scores are quicker than it is.
    """
    options.setdefault("cache", False)
    runner, reading = Runner.and_reading(options)
    path = Path(output or "")
    owner = Owner(path.parent, "table of scores")
    owner.check([path.name] if output else [])
    scorers = scorers_of(scores or WITH_TRUTH, Place("scores"))
    named, is_alone = dict(inputs or {}), isinstance(labels, InMemory)
    maps: Any = {"labels": labels} if is_alone else labels
    plan = _plan(scorers, has_image="image" in named)
    named["truth"] = truth
    for unused in {"truth", "image"} - plan.inputs.keys():
        named.pop(unused, None)
    how = Reading.of(reading, ignore)
    sources = Sources(plan, maps, named, how, unless_named=_is_other_result, known_as=source_of)
    if isinstance(labels, str | os.PathLike) and Path(labels).is_dir():
        _require_one_pipeline(labels, sources)
    check_ignored(sources, how.ignore)

    names, rows, errors = [], [], []
    with runner.run(_ScoringJob(plan), sources, "Scoring") as results:
        for done in results:
            if done.error is None:
                names.append(done.case.name)
                rows.append(done.product)
            elif is_alone:  # there is no other to go on with
                raise done.error
            else:
                errors.append(str(done.error))
    table = np.reshape(np.array(rows), (len(rows), len(scorers), 2))
    columns, overall = {}, {}
    for scorer, values, weights in zip(scorers, *table.T):
        columns[scorer.name] = np.where(weights > 0, values, np.nan)
        if weights.any():
            overall[scorer.name] = float(values @ weights / weights.sum())
    by_file = Table({"file": np.array(names, str), **columns})
    if output and rows:
        owner.write_rerun(path.name, table_file(by_file), bool(errors))
    return Scores(overall, by_file, errors)


def _require_one_pipeline(folder: PathLike, sources: Sources) -> None:
    """The mean over a batch that was rerun in part would be that of neither setting."""
    records = (read_record(each.path.parent) for each in sources.pictures if each.path)
    if len({json.dumps(record.get("pipeline")) for record in records if record}) > 1:
        raise UsageError(
            f"{folder} holds results of different pipelines or settings. Finish the run that was "
            'writing them, or choose the files with a pattern such as "DIR/*/labels.png".'
        )


def _is_other_result(path: Path) -> bool:
    return path.stem != "labels" and is_result(path)


def _plan(scorers: Sequence[Scorer], has_image: bool) -> Plan:
    inputs: dict[str, type[Value]] = {"labels": Labels}
    if has_image:
        inputs["image"] = Image
    pipeline = Pipeline(inputs).output(labels="labels")
    spec = pipeline.extend(scoring(pipeline.spec, scorers, has_truth=True), origin="scores").spec
    return make_plan(spec, {scorer.name: scorer.source for scorer in scorers})
