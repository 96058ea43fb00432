"""From pipelines and pictures to a table of scores, with nothing written."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

import numpy as np

from flowseg.errors import InputError, UsageError
from flowseg.files.finding import PathLike
from flowseg.jobs.listing import Pictures, is_path
from flowseg.jobs.runner import Runner, RunOptions
from flowseg.pipeline import Pipeline, load
from flowseg.studies.ignoring import check_ignored
from flowseg.studies.measuring import measured
from flowseg.studies.study import load_study
from flowseg.values import Table

Given = Pipeline | PathLike


def evaluate(
    pipelines: Given | Iterable[Given] | Mapping[str, Given],
    images: Pictures,
    truth: Pictures | None = None,
    *,
    scores: Iterable[Any] | str | None = None,
    inputs: Mapping[str, Any] | None = None,
    ignore: int | str | list[int] | None = None,
    by_image: bool = False,
    **options: Unpack[RunOptions],
) -> Table:
    """A row of mean scores for each pipeline, or with `by_image` one for each picture too.

    Pictures and truths are in memory or on disk, as for `ablate`. A pipeline that fails where
    another runs has no means, as they would not be comparable. The cache is off unless asked for.
    """
    options.setdefault("cache", False)
    runner, reading = Runner.and_reading(options)
    is_one = isinstance(pipelines, Pipeline) or is_path(pipelines)
    given: Any = [pipelines] if is_one else pipelines
    listed = list(map(load, given.values() if isinstance(given, Mapping) else given))
    if not listed:
        raise UsageError("Give evaluate at least one pipeline.")
    named = scores if scores is None else [scores] if isinstance(scores, str) else list(scores)
    entries = {"pipeline": listed, "scores": named, "ignore": ignore}
    study = load_study(entries, images=images, truth=truth, inputs=inputs, **reading)
    names = [each.levels.get("pipeline", study.baseline_name) for each in study.variants]
    names = list(map(str, given)) if isinstance(given, Mapping) else names
    cases = study.cases("report")
    check_ignored(cases, study.reading.ignore)
    found = measured(study, [each.pipeline for each in study.variants], cases, runner, "Evaluating")
    if found.failed.all():
        raise InputError(next(iter(found.errors)))
    for error in found.errors:
        logging.getLogger("flowseg").warning(error)

    if by_image:
        values = np.where(found.weights > 0, found.values, np.nan).reshape(len(study.columns), -1)
        keys = {"pipeline": np.repeat(names, len(cases)), "image": np.tile(cases.names, len(names))}
        return Table(keys | {"failed": found.failed.ravel()} | dict(zip(study.columns, values)))
    rows, failed = range(len(names)), found.failed.sum(axis=1)
    means = {
        name: np.array(
            [found.measure(column).mean(row) if found.is_complete(row) else np.nan for row in rows]
        )
        for column, name in enumerate(study.columns)
    }
    return Table(
        {"pipeline": np.array(names), "images": len(cases) - failed, "failed": failed} | means
    )
