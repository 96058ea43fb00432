"""Scoring any tool's label maps."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from flowseg.batch.records import is_result, source_of
from flowseg.batch.sources import Case, Sources
from flowseg.errors import FlowsegError, Place
from flowseg.files.finding import PathLike
from flowseg.files.options import Reading, ReadingOptions
from flowseg.files.ownership import Owner
from flowseg.files.writing import table_file
from flowseg.graph.execute import execute
from flowseg.graph.plan import Plan
from flowseg.pipeline import Pipeline
from flowseg.progress import tracked
from flowseg.studies.scoring import WITH_TRUTH, check_ignored, scorers_of, with_scores
from flowseg.values import Labels, Score, Table, Truth
from flowseg.workers import Workers


class Scores(NamedTuple):
    """What `score` found."""

    overall: dict[str, float]
    """Over the files that could be scored."""
    by_file: Table
    errors: list[str]


def score(
    labels: PathLike | Iterable[PathLike] | Labels | NDArray[Any],
    truth: PathLike | Truth | Labels | NDArray[Any],
    *,
    scores: Iterable[Any] | None = None,
    ignore: int | str | Sequence[int] | None = None,
    output: PathLike | None = None,
    jobs: int | None = None,
    **reading: Unpack[ReadingOptions],
) -> Scores:
    """Score label files, or a folder of them, against the truths of the same names.

    In a folder that `flowseg run` wrote, each labels.png goes by the picture that it is of.
    One label map and its truth may also be arrays or values. `output` is a file for `by_file`.
    """
    how, path = Reading.of(reading, ignore), Path(output or "")
    owner = Owner(path.parent, "table of scores")
    owner.check([path.name] if output else [])
    scorers = scorers_of(scores or WITH_TRUTH, Place("scores"))
    pipeline = with_scores(Pipeline({"labels": Labels}).output(labels="labels"), scorers, True)
    plan = pipeline.output(labels=None).plan()
    truth = Truth.from_labels(truth) if isinstance(truth, Labels) else truth
    named = {"truth": truth} if "truth" in plan.inputs else {}
    names, rows, errors = [], [], []
    if isinstance(labels, Labels | np.ndarray):
        case = Case({"labels": labels} | named, how)
        rows, names = [_score_one(plan, case)], ["labels"]
        check_ignored([case], how.ignore)
    else:
        sources = Sources(
            plan, labels, named, how, unless_named=_is_other_result, known_as=source_of
        )
        check_ignored(sources.cases(), how.ignore)
        job = partial(_score_one, plan)
        results = Workers(jobs or 1).map(job, plan, sources.cases(), len(sources))
        for result, scored in tracked(zip(results, sources.paths), len(sources), "Scoring"):
            if isinstance(result, FlowsegError):
                errors.append(str(result))
            else:
                names.append(str(scored))
                rows.append(result)
    values, weights = np.reshape(rows, (len(rows), len(scorers), 2)).T
    columns = {
        each.name: np.where(w > 0, v, np.nan) for each, v, w in zip(scorers, values, weights)
    }
    overall = {
        each.name: float(v @ w / w.sum()) for each, v, w in zip(scorers, values, weights) if w.any()
    }
    by_file = Table({"file": np.array(names, str), **columns})
    if output and rows:
        owner.write_rerun(path.name, table_file(by_file), bool(errors))
    return Scores(overall, by_file, errors)


def _is_other_result(path: Path) -> bool:
    return path.stem != "labels" and is_result(path)


def _score_one(plan: Plan, case: Case) -> list[tuple[float, float]]:
    found = execute(plan, case.prepared(plan), None).values.values()
    return [(each.value, each.weight) for each in found if isinstance(each, Score)]
