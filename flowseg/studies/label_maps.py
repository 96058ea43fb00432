"""Scoring any tool's label maps and hierarchies."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from flowseg import nodes
from flowseg.compose.score_nodes import CURVES, WITH_TRUTH, Scorer, scorers_of, scoring
from flowseg.errors import FlowsegError, Place, UsageError
from flowseg.files import formats, hierarchies
from flowseg.files.finding import PathLike, find_files
from flowseg.files.ownership import Owner
from flowseg.files.reading_options import Reading
from flowseg.files.writing import table_file
from flowseg.graph.engine.executor import Outcome
from flowseg.graph.plan import Plan, make_plan
from flowseg.jobs.cases import Case
from flowseg.jobs.job import Job
from flowseg.jobs.listing import InMemory, Pictures, entries_of, is_path
from flowseg.jobs.result_folders import is_result, read_record, source_of
from flowseg.jobs.runner import Runner, RunOptions
from flowseg.jobs.sources import Sources
from flowseg.pipeline import Pipeline
from flowseg.studies.ignoring import check_ignored
from flowseg.studies.statistics import Measure
from flowseg.values import Curves, Hierarchy, Image, Labels, Score, Table, Truth, Value
from flowseg.values.curves import pooled


class Scores(NamedTuple):
    """What `score` found."""

    overall: dict[str, float]
    """Over the files that could be scored."""
    by_file: Table
    errors: list[str]


@dataclass
class _ScoringJob(Job[list[Any]]):
    plan: Plan

    @property
    def weight(self) -> float:
        return 4 if CURVES in self.plan.tasks else 1 / 16

    def product(self, case: Case, outcome: Outcome) -> list[Any]:
        return list(outcome.values.values())


def score(
    labels: Pictures,
    truth: Pictures,
    *,
    scores: Iterable[Any] | None = None,
    inputs: Mapping[str, Any] | None = None,
    ignore: int | str | Sequence[int] | None = None,
    levels: int | None = None,
    output: PathLike | None = None,
    **options: Unpack[RunOptions],
) -> Scores:
    """Score label maps, in files or in memory, against their truths.

    Hierarchies get Berkeley's benchmark at 99 `levels`. So do label maps, if `levels` is given.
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
    maps: Any = {"labels": labels} if is_alone else entries_of(labels, stacks=False)
    has_hierarchies = _are_hierarchies(maps)
    is_benchmark = has_hierarchies or levels is not None
    if is_benchmark and scores:
        raise UsageError("Berkeley's benchmark has its own scores. Leave out --score.")
    if is_benchmark:
        plan = _benchmark_plan(has_hierarchies, 99 if levels is None else levels)
    else:
        plan = _plan(scorers, has_image="image" in named)
    named["truth"] = truth
    for unused in {"truth", "image"} - plan.inputs.keys():
        named.pop(unused, None)
    how = Reading.of(reading, ignore)
    unless_named = _is_no_hierarchy if has_hierarchies else _is_other_result
    sources = Sources(plan, maps, named, how, unless_named=unless_named, known_as=source_of)
    if isinstance(labels, str | os.PathLike) and Path(labels).is_dir():
        _require_one_pipeline(labels, sources)
    check_ignored(sources, how.ignore)

    names, rows, errors = [], list[Any](), []
    with runner.run(_ScoringJob(plan), sources, "Scoring") as results:
        for done in results:
            if done.error is None:
                names.append(done.case.name)
                rows.append(done.product)
            elif is_alone:  # there is no other to go on with
                raise done.error
            else:
                errors.append(str(done.error))
    columns, overall = _benchmarked(rows) if is_benchmark else _averaged(rows, scorers)
    by_file = Table({"file": np.array(names, str), **columns})
    if output and rows:
        owner.write_rerun(path.name, table_file(by_file), bool(errors))
    return Scores(overall, by_file, errors)


def _averaged(
    rows: list[list[Score]], scorers: Sequence[Scorer]
) -> tuple[dict[str, Any], dict[str, float]]:
    """A column for each score, and its mean."""
    columns, overall = {}, {}
    for index, scorer in enumerate(scorers):
        values = np.array([row[index].value for row in rows])
        weights = np.array([row[index].weight for row in rows])
        columns[scorer.name] = np.where(weights > 0, values, np.nan)
        if weights.any():
            overall[scorer.name] = Measure(values[None], weights[None]).mean(0)
    return columns, overall


def _benchmarked(rows: list[list[Curves]]) -> tuple[dict[str, Any], dict[str, float]]:
    """Each file's scores at its best levels, and ODS, OIS and average precision."""
    alone = [pooled(row).summary for row in rows]
    overall = pooled([curves for (curves,) in rows]).summary if rows else {}
    names = [name for name in overall if name.startswith("ois_")]
    return {name: np.array([each[name] for each in alone]) for name in names}, overall


def _are_hierarchies(given: Any) -> bool:
    entries = list(given.values()) if isinstance(given, dict) else given
    if not all(map(is_path, entries)):
        return isinstance(entries[0], Hierarchy)
    with suppress(FlowsegError):  # it is reported when they are listed
        suffixes = {*formats.SUFFIXES, *hierarchies.SUFFIXES}
        files = find_files(
            entries, never=lambda _: False, unless_named=lambda _: False, suffixes=suffixes
        )
        return all(map(hierarchies.is_hierarchy, files))
    return False


def _is_no_hierarchy(path: Path) -> bool:
    return not hierarchies.is_hierarchy(path)


def _benchmark_plan(has_hierarchies: bool, levels: int) -> Plan:
    if has_hierarchies:
        pipeline = Pipeline({"hierarchy": Hierarchy, "truth": Truth})
    else:
        pipeline = Pipeline({"labels": Labels, "truth": Truth})
        pipeline = pipeline.add("hierarchy", nodes.flat_hierarchy, labels="labels")
    wires = {"hierarchy": "hierarchy", "truth": "truth"}
    return pipeline.add(CURVES, nodes.score_levels, **wires, levels=levels).plan([CURVES])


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
