"""A study from start to end."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Unpack

from flowseg.errors import UsageError
from flowseg.files.finding import PathLike
from flowseg.files.writing import CSV_START, csv_lines
from flowseg.jobs.job import Done
from flowseg.jobs.listing import Pictures
from flowseg.jobs.runner import Runner, RunOptions
from flowseg.studies.findings import Findings, Measurements, level_columns
from flowseg.studies.ignoring import check_ignored
from flowseg.studies.image_results import ImageResult, VariantResult
from flowseg.studies.study import Study, load_study
from flowseg.studies.study_folder import ROWS, StudyFolder


def ablate(
    study: Study | PathLike | Mapping[str, Any],
    output: PathLike,
    *,
    images: Pictures | None = None,
    truth: Pictures | None = None,
    inputs: Mapping[str, Any] | None = None,
    **options: Unpack[RunOptions],
) -> Findings:
    """Run every variant of a study on every image, and write the results into a folder."""
    runner, reading = Runner.and_reading(options)
    if not isinstance(study, Study):
        study = load_study(study, images=images, truth=truth, inputs=inputs, **reading)
    elif images is not None or truth is not None or inputs or reading:
        raise UsageError("A loaded study has its data and their options. Give them to load_study.")
    sets = {name: study.cases(name) for name in study.data}
    check_ignored(itertools.chain.from_iterable(sets.values()), study.reading.ignore)
    findings = Findings(
        study, {name: Measurements(study, len(each)) for name, each in sets.items()}
    )
    folder = StudyFolder(Path(output), study, sets)
    with folder.locked() as journal, folder.staging() as stage:
        folder.claim()
        with stage.open(ROWS) as rows:
            rows.write(CSV_START + csv_lines([_header(study)]))
            for name, cases in sets.items():
                with runner.run(study.job, cases, study.name, journal) as results:
                    for index, done in enumerate(results):
                        result = _result_of(done, study)
                        findings.sets[name].add(index, done.case.name, result)
                        rows.write(csv_lines(_rows(study, name, done.case.name, result)))
        folder.save(stage, findings)
    return findings


def _result_of(done: Done[ImageResult], study: Study) -> ImageResult:
    if done.error:
        return ImageResult([VariantResult.of_error(str(done.error))] * len(study.variants))
    return done.product or ImageResult.of_entry(done.entry)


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
            row[f"{study.rank_by}_sd_over_seeds"] = found.deviations[study.job.ranked]
        yield [row.get(column, "") for column in header]
