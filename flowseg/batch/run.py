"""A batch from start to end."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, Unpack

from flowseg.batch.folders import OutputFolder
from flowseg.batch.job import Job
from flowseg.batch.records import read_record
from flowseg.batch.sources import Case, Sources
from flowseg.batch.summary import SUMMARIES, Finished, Summaries
from flowseg.errors import FlowsegError, UsageError, suggest
from flowseg.files.finding import PathLike
from flowseg.files.options import Reading, ReadingOptions
from flowseg.graph.cache import Cache
from flowseg.graph.plan import make_plan
from flowseg.pipeline import Pipeline, as_names, cache_for_jobs, load
from flowseg.progress import tracked
from flowseg.reports import context_of, has_labels, reporting
from flowseg.workers import Workers

EXPORTS = ("masks", "regions", "outlines")


def run_batch(
    pipeline: Pipeline | PathLike,
    pictures: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    inputs: Mapping[str, Any] | None = None,
    keep: Iterable[str] = (),
    export: Collection[str] = (),
    pixels_per_mm: float | None = None,
    cache: Cache | str | Path | bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_finished: Callable[[Finished], None] = lambda finished: None,
    **reading: Unpack[ReadingOptions],
) -> list[Finished]:
    """Run on files, folders and patterns, and write a folder of results for each picture.

    A picture that fails is reported in the returned list, and the rest go on. After an
    interrupted batch, results that are up to date already are left as they are.
    """
    export, keep = as_names(export), as_names(keep)
    pipeline = _with_reports(load(pipeline).specialised(inputs or {}), export, pixels_per_mm)
    job = _job(pipeline, list(keep), "masks" in export, cache_for_jobs(cache, scheduler))
    folder, summaries = OutputFolder(Path(output)), Summaries(Path(output))
    sources = Sources(job.plan, pictures, inputs, Reading.of(reading), never=folder.holds_result)
    with summaries.locked() as is_resuming:
        summaries.check(SUMMARIES)
        names = dict(zip(sources.paths, folder.assign(sources.paths)))
        finished = {path: Finished(path, folder.path / name) for path, name in names.items()}
        to_do = sources.paths
        if is_resuming:
            pairs = zip(to_do, sources.cases())
            to_do = [p for p, case in pairs if not _is_up_to_date(job, case, finished[p].folder)]
        cases = sources.cases(to_do, send=bool(scheduler))
        with closing(Workers(jobs, scheduler).map(job, job.plan, cases, len(to_do))) as products:
            results = zip(products, to_do, sources.cases(to_do))
            for product, path, case in tracked(results, len(to_do), "Segmenting"):
                summaries.withdraw()
                read = {Path(file.path).resolve() for file in case.files.values()}
                try:
                    if isinstance(product, FlowsegError):
                        raise product
                    folder.write(names[path], path, product, read)
                except FlowsegError as error:
                    finished[path] = finished[path]._replace(error=str(error))
                on_finished(finished[path])
        _point_out_leftovers(folder, finished.values(), job, sources)
        summaries.save(list(finished.values()))
    return list(finished.values())


def _point_out_leftovers(
    folder: OutputFolder, batch: Collection[Finished], job: Job, sources: Sources
) -> None:
    """They are the only results of their pictures, so they are not ours to delete."""
    warn = logging.getLogger("flowseg").warning
    if failed := [each.folder.name for each in batch if each.error and read_record(each.folder)]:
        warn(
            f"{folder.path} has earlier results of pictures that failed this time. "
            f"They stay, but are not in summary.csv: {_few(failed)}"
        )
    made_by = job.resolved, job.files_read()
    outdated = [
        name
        for name, picture, record in folder.others({each.folder.name for each in batch})
        if (record.get("pipeline"), record.get("read", {})) != made_by
        or not picture.exists()
        or not sources.case(picture).is_like(record["inputs"])
    ]
    if outdated:
        warn(
            f"{folder.path} has older results, of other settings, models or masks, or of pictures "
            f"that have gone. They stay, but are not in summary.csv: {_few(outdated)}"
        )


def _with_reports(
    pipeline: Pipeline, exports: Collection[str], pixels_per_mm: float | None
) -> Pipeline:
    for name in set(exports) - set(EXPORTS):
        raise UsageError(f'"{name}" cannot be exported. {suggest(name, EXPORTS)}')
    if exports and not has_labels(pipeline.spec):
        raise UsageError('Exports need a pipeline with an output "labels".')
    wanted = ["classes", "preview", *(name for name in ("regions", "outlines") if name in exports)]
    patch = reporting(pipeline.spec, wanted, pixels_per_mm)
    return pipeline.extend(patch, origin="--pixels-per-mm")


def _job(pipeline: Pipeline, keep: list[str], masks: bool, cache: Cache | bool) -> Job:
    running = pipeline.plan(keep).tasks
    kept = {name: context_of(pipeline.spec, name, running) for name in keep}
    drawn = [*kept, *(other for context in kept.values() for other in context)]
    wanted = pipeline.spec.outputs | {f"keep {name}": pipeline.spec.follow(name) for name in drawn}
    plan = make_plan(pipeline.spec, wanted)
    resolved = pipeline.spec.as_data()
    resolved["nodes"] = {
        name: resolved["nodes"][name] | {"with": task.settings_json}
        for name, task in plan.tasks.items()
    }
    return Job(plan, list(pipeline.spec.outputs), kept, resolved, cache, pipeline.name, masks)


def _few(names: list[str]) -> str:
    return ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)


def _is_up_to_date(job: Job, case: Case, folder: Path) -> bool:
    record = read_record(folder)
    if not record.get("signature") or not all((folder / name).exists() for name in record["files"]):
        return False
    try:
        return bool(record["signature"] == job.signature(case.prepared(job.plan)))
    except FlowsegError:
        return False
