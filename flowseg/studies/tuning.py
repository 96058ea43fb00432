"""Tuning: a search on some pictures, and then the best against the baseline on others."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Unpack

from flowseg.errors import UsageError
from flowseg.files.finding import PathLike
from flowseg.jobs.listing import Pictures
from flowseg.jobs.runner import Runner, RunOptions
from flowseg.studies.ablation import compare, loaded, sets_of
from flowseg.studies.findings import Findings
from flowseg.studies.search_history import History
from flowseg.studies.study import Study
from flowseg.studies.study_folder import StudyFolder
from flowseg.studies.variants import Variant


def tune(
    study: Study | PathLike | Mapping[str, Any],
    output: PathLike,
    *,
    images: Pictures | None = None,
    truth: Pictures | None = None,
    choose_on: Mapping[str, Any] | None = None,
    inputs: Mapping[str, Any] | None = None,
    **options: Unpack[RunOptions],
) -> Findings:
    """Search a study's settings on `choose_on`, and write the results into a folder."""
    runner, reading = Runner.and_reading(options)
    study = loaded(study, images=images, truth=truth, choose_on=choose_on, inputs=inputs, **reading)
    if study.search is None:
        raise UsageError(
            f'The study "{study.name}" has no "search". For "vary", use flowseg ablate.'
        )
    if not all(map(find_spec, ("optuna", "cmaes"))):
        raise UsageError('Tuning needs Optuna. In a clone: pip install ".[tune]"')
    from flowseg.studies.searching import search

    sets = sets_of(study, needs_choosing='"search"')
    folder = StudyFolder(Path(output), study, sets)

    def tell(history: History) -> None:
        trials, best = history.trials, history.trials[history.best].objective
        logging.getLogger("flowseg.progress").info(
            f"Trial {len(trials) - 1} of {study.file.trials}: the best objective is {best:.4f}, "
            f"and the baseline's {trials[0].objective:.4f}."
        )

    with folder.locked() as journal, runner.keeping_workers() as runner:
        folder.claim()
        # Cached stages keep the times that they once took, under another load.
        is_timed = study.columns.index("seconds") in study.objective_columns
        runner = replace(runner, cache=False) if is_timed else runner
        history = search(study, sets["choose"], runner, journal, tell)
        best = history.trials[history.best].chosen
        tuned = [Variant("tuned", {}, study.search.pipeline(best))] if history.best else []
        finalists = replace(study, variants=[*study.variants, *tuned])
        return compare(finalists, folder, runner, journal, history)
