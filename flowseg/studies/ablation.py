"""A study from start to end."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Unpack

from flowseg.errors import UsageError
from flowseg.files.finding import PathLike
from flowseg.files.journal import Journal
from flowseg.files.writing import CSV_START, csv_lines
from flowseg.jobs.cases import Cases
from flowseg.jobs.listing import Pictures
from flowseg.jobs.runner import Runner, RunOptions
from flowseg.studies.best_levels import at_best_levels
from flowseg.studies.findings import Findings, Measurements, level_columns
from flowseg.studies.ignoring import check_ignored
from flowseg.studies.image_results import ImageResult
from flowseg.studies.measuring import result_of
from flowseg.studies.search_history import History
from flowseg.studies.study import Study, load_study
from flowseg.studies.study_folder import ROWS, StudyFolder


def ablate(
    study: Study | PathLike | Mapping[str, Any],
    output: PathLike,
    *,
    images: Pictures | None = None,
    truth: Pictures | None = None,
    choose_on: Mapping[str, Any] | None = None,
    inputs: Mapping[str, Any] | None = None,
    **options: Unpack[RunOptions],
) -> Findings:
    """Run every variant of a study on every image, and write the results into a folder."""
    runner, reading = Runner.and_reading(options)
    study = loaded(study, images=images, truth=truth, choose_on=choose_on, inputs=inputs, **reading)
    if study.search:
        raise UsageError(f'The study "{study.name}" has a "search", so give it to flowseg tune.')
    sets = sets_of(study, needs_choosing='"best_level"' if study.best_level else None)
    folder = StudyFolder(Path(output), study, sets)
    with folder.locked() as journal, runner.keeping_workers() as runner:
        folder.claim()
        if study.best_level:
            study = at_best_levels(study, sets["choose"], runner, journal)
        return compare(study, folder, runner, journal)


def loaded(study: Study | PathLike | Mapping[str, Any], **given: Any) -> Study:
    if not isinstance(study, Study):
        return load_study(study, **given)
    if any(each is not None for each in given.values()):
        raise UsageError("A loaded study has its data and their options. Give them to load_study.")
    return study


def sets_of(study: Study, needs_choosing: str | None) -> dict[str, Cases]:
    """`needs_choosing` is the key that must not see the pictures that are reported, if any."""
    if needs_choosing and "choose" not in study.data:
        raise UsageError(
            f'{needs_choosing} needs other pictures than those reported. Add "choose_on" to the '
            "study, or give --choose-on and --choose-truth."
        )
    sets = {name: study.cases(name) for name in study.data}
    check_ignored(itertools.chain.from_iterable(sets.values()), study.reading.ignore)
    return sets


def compare(
    study: Study,
    folder: StudyFolder,
    runner: Runner,
    journal: Journal,
    history: History | None = None,
) -> Findings:
    """Run the variants on all the folder's sets, and save what is found there."""
    sizes = len(study.columns), len(study.variants)
    measurements = {name: Measurements(*sizes, len(cases)) for name, cases in folder.sets.items()}
    findings = Findings(study, measurements, history, folder.shared_pictures)
    with folder.staging() as stage:
        with stage.open(ROWS) as rows:
            rows.write(CSV_START + csv_lines([_header(study)]))
            for name, cases in folder.sets.items():
                with runner.run(study.job, cases, study.name, journal) as results:
                    for index, done in enumerate(results):
                        result = result_of(done, len(study.variants))
                        findings.sets[name].add(index, done.case.name, result)
                        rows.write(csv_lines(_rows(study, name, done.case.name, result)))
        folder.save(stage, findings)
    return findings


def _header(study: Study) -> list[str]:
    header = ["variant", "image", "set", "status", *level_columns(study, 0), *study.columns]
    if study.repeats > 1:
        header.append(f"{study.rank_by}_sd_over_seeds")
    return [*header, "error"]


def _rows(study: Study, name: str, image: str, result: ImageResult) -> Iterator[list[Any]]:
    header = _header(study)
    for index, found in enumerate(result.variants):
        row: dict[str, Any] = {"variant": study.variants[index].name, "image": image, "set": name}
        row |= level_columns(study, index)
        if found.error:
            row |= {"status": "failed", "error": found.error.partition("\n")[0]}
        else:
            scores = zip(study.columns, found.values, found.weights)
            row |= {column: value for column, value, weight in scores if weight}
            row["status"] = "done"
            row[f"{study.rank_by}_sd_over_seeds"] = found.deviations[
                study.columns.index(study.rank_by)
            ]
        yield [row.get(column, "") for column in header]
