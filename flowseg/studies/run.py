"""A study from start to end."""

import json
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import flowseg
from flowseg.batch.sources import Case, Sources
from flowseg.errors import FlowsegError, UsageError
from flowseg.files.finding import PathLike
from flowseg.files.writing import CSV_START, csv_lines, json_file, replacing, table_file, write_file
from flowseg.graph import libraries
from flowseg.graph.cache import Cache
from flowseg.pipeline import cache_for_jobs
from flowseg.progress import tracked
from flowseg.studies.file_model import FORMAT
from flowseg.studies.findings import Findings, Measurements, level_columns
from flowseg.studies.job import StudyJob
from flowseg.studies.journal import Journal
from flowseg.studies.report import report
from flowseg.studies.scenes import generated_scene
from flowseg.studies.study import Study, load_study
from flowseg.studies.tables import latex
from flowseg.workers import Workers

_RECORD = "study.json"
_RESULTS = ("results.csv", "summary.csv", "summary.tex", "best.yaml", "report.html")


class ImageSet:
    """The images of one of a study's sets, from files or generated."""

    def __init__(self, study: Study, name: str) -> None:
        data, plan = study.data[name], study.job.plan
        self.sources: Sources | None = None
        self.names: Sequence[str]
        if data.images:
            named = study.inputs | ({"truth": data.truth} if "truth" in plan.inputs else {})
            self.sources = Sources(plan, data.images, named)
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
        return (Case({"image": image, "truth": truth}) for image, truth in scenes)


def ablate(
    study: Study | PathLike | Mapping[str, Any],
    output: PathLike,
    *,
    images: PathLike | Iterable[PathLike] | None = None,
    truth: PathLike | None = None,
    cache: Cache | str | Path | bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Findings:
    """Run every variant of a study on every image, and write the results into a folder."""
    if not isinstance(study, Study):
        study = load_study(study, images=images, truth=truth)
    elif images or truth:
        raise UsageError("A loaded study has its data already. Give them to load_study.")
    sets = {name: ImageSet(study, name) for name in study.data}
    folder = _claim(Path(output), study)
    job = replace(study.job, cache=cache_for_jobs(cache, scheduler))
    journal, workers = Journal(folder / ".flowseg-journal"), Workers(jobs, scheduler)
    findings = Findings(
        study, {name: Measurements(study, len(s.names)) for name, s in sets.items()}
    )
    with replacing(folder / "results.csv") as results:
        results.write(CSV_START + csv_lines([_header(study)]))
        for name, images_of_set in sets.items():
            entries = _entries(job, images_of_set, journal, workers)
            with closing(entries):
                for index, entry in enumerate(
                    tracked(entries, len(images_of_set.names), study.name)
                ):
                    findings.sets[name].add(index, images_of_set.names[index], entry)
                    _write_rows(results, study, name, images_of_set.names[index], entry)
    _write_findings(folder, findings)
    journal.path.unlink()
    return findings


def _claim(folder: Path, study: Study) -> Path:
    """Make the folder ready, without any results of an earlier study."""
    is_ours = False
    with suppress(OSError, ValueError, LookupError, TypeError):
        is_ours = "flowseg" in json.loads((folder / _RECORD).read_bytes())["versions"]
    for name in (_RECORD, *_RESULTS):
        if (folder / name).resolve() in study.files:
            raise UsageError(f"{folder / name} is an input of this study. Choose another -o.")
        if (folder / name).exists() and not is_ours:
            raise UsageError(f"{folder / name} is not flowseg's to replace. Choose another -o.")
    record = {
        "format": FORMAT,
        "versions": {"flowseg": flowseg.__version__, **libraries.base_versions()},
        "variants": {variant.name: variant.pipeline.spec.as_data() for variant in study.variants},
    }
    folder.mkdir(parents=True, exist_ok=True)
    write_file(folder / _RECORD, json_file(record))
    for name in _RESULTS:
        (folder / name).unlink(missing_ok=True)
    return folder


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
    with closing(workers.map(job, cases, len(indices) - len(done), weight)) as computed:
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


def _write_findings(folder: Path, findings: Findings) -> None:
    write_file(folder / "summary.csv", table_file(findings.summary))
    write_file(folder / "summary.tex", latex(findings).encode(errors="replace"))
    if findings.best_index is not None:
        best = findings.study.variants[findings.best_index]
        comment = f"# The best variant: {json.dumps(best.name)}\n"
        write_file(folder / "best.yaml", (comment + best.pipeline.to_yaml()).encode())
    with replacing(folder / "report.html") as file:
        file.writelines(report(findings))
