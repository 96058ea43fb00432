"""A study from start to end."""

import itertools
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, Unpack

from flowseg.batch.sources import Case, Sources
from flowseg.errors import FlowsegError, UsageError
from flowseg.files.finding import PathLike
from flowseg.files.options import ReadingOptions
from flowseg.files.writing import CSV_START, csv_lines
from flowseg.graph.cache import Cache
from flowseg.pipeline import cache_for_jobs
from flowseg.progress import tracked
from flowseg.studies.findings import Findings, Measurements, level_columns
from flowseg.studies.folder import ROWS, StudyFolder
from flowseg.studies.job import StudyJob
from flowseg.studies.journal import Journal
from flowseg.studies.scenes import generated_scene
from flowseg.studies.scoring import check_ignored
from flowseg.studies.study import Study, load_study
from flowseg.workers import Workers


class ImageSet:
    """The images of one of a study's sets, from files or generated."""

    def __init__(self, study: Study, name: str) -> None:
        data, plan = study.data[name], study.job.plan
        self.reading = study.reading
        self.sources: Sources | None = None
        self.names: Sequence[str]
        if data.images:
            named = study.inputs | ({"truth": data.truth} if "truth" in plan.inputs else {})
            self.sources = Sources(plan, data.images, named, study.reading)
            self.names = list(map(str, self.sources.paths))
        elif data.scenes and set(plan.inputs) <= {"image", "truth"}:
            self.first_seed = 10**6 * (name == "choose")
            self.names = [f"scene {self.first_seed + index}" for index in range(data.scenes)]
        else:
            raise UsageError(f'The study "{study.name}" needs images. Give --images and --truth.')

    def cases(self, indices: Iterable[int], send: bool = False) -> Iterator[Case]:
        if self.sources:
            paths = self.sources.paths
            return self.sources.cases((paths[index] for index in indices), send=send)
        scenes = (generated_scene(self.first_seed + index) for index in indices)
        return (Case({"image": image, "truth": truth}, self.reading) for image, truth in scenes)


def ablate(
    study: Study | PathLike | Mapping[str, Any],
    output: PathLike,
    *,
    images: PathLike | Iterable[PathLike] | None = None,
    truth: PathLike | None = None,
    cache: Cache | str | Path | bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> Findings:
    """Run every variant of a study on every image, and write the results into a folder."""
    if not isinstance(study, Study):
        study = load_study(study, images=images, truth=truth, **reading)
    elif images or truth or reading:
        raise UsageError("A loaded study has its data and their options. Give them to load_study.")
    sets = {name: ImageSet(study, name) for name in study.data}
    cases = (each.cases(range(len(each.names))) for each in sets.values())
    check_ignored(itertools.chain.from_iterable(cases), study.reading.ignore)
    job, workers = (
        replace(study.job, cache=cache_for_jobs(cache, scheduler)),
        Workers(jobs, scheduler),
    )
    findings = Findings(
        study, {name: Measurements(study, len(s.names)) for name, s in sets.items()}
    )
    folder = StudyFolder(Path(output), study)
    with folder.locked(), folder.staging() as stage:
        folder.claim()
        journal = Journal(folder.folder / ".flowseg-journal")
        with stage.open(ROWS) as rows:
            rows.write(CSV_START + csv_lines([_header(study)]))
            for name, of_set in sets.items():
                with closing(_entries(job, of_set, journal, workers)) as entries:
                    for index, entry in enumerate(tracked(entries, len(of_set.names), study.name)):
                        findings.sets[name].add(index, of_set.names[index], entry)
                        _write_rows(rows, study, name, of_set.names[index], entry)
        folder.save(stage, findings)
        journal.path.unlink()
    return findings


def _entries(
    job: StudyJob, images: ImageSet, journal: Journal, workers: Workers
) -> Generator[dict[str, Any], None, None]:
    """Each image's results in order, from the journal or computed."""
    indices = range(len(images.names))
    done: dict[int, str] = {}
    for index, case in enumerate(images.cases(indices if len(journal) else ())):
        with suppress(FlowsegError):
            if (signature := job.signature(case.prepared(job.plan))) and signature in journal:
                done[index] = signature
    cases = images.cases((index for index in indices if index not in done), bool(workers.scheduler))
    weight = max(1, len(job.runs) // 2)
    with closing(workers.map(job, job.plan, cases, len(indices) - len(done), weight)) as computed:
        for index in indices:
            entry = journal[done[index]] if index in done else next(computed)
            if isinstance(entry, FlowsegError):
                entry = {"rows": [{"error": str(entry)}] * len(job.runs)}
            elif index not in done:
                journal.add(entry)
            yield entry


def _header(study: Study) -> list[str]:
    deviation = [f"{study.rank_by}_sd_over_seeds"] * (study.repeats > 1)
    return [
        "variant",
        "image",
        "set",
        "status",
        *level_columns(study, 0),
        *study.columns,
        *deviation,
        "error",
    ]


def _write_rows(file: BinaryIO, study: Study, name: str, image: str, entry: dict[str, Any]) -> None:
    header, rows = _header(study), []
    for index, found in enumerate(entry["rows"]):
        row = {"variant": study.variants[index].name, "image": image, "set": name}
        row |= level_columns(study, index)
        if "error" in found:
            row |= {"status": "failed", "error": found["error"].partition("\n")[0]}
        else:
            scores = zip(study.columns, found["values"], found["weights"])
            row |= {"status": "done"} | {
                column: value for column, value, weight in scores if weight
            }
            row[f"{study.rank_by}_sd_over_seeds"] = found["deviations"][study.job.ranked]
        rows.append([row.get(column, "") for column in header])
    file.write(csv_lines(rows))
