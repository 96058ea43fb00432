"""A batch from start to end."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack

from flowseg.batch.picture_job import PictureJob
from flowseg.batch.subfolders import Subfolders
from flowseg.batch.summary import Finished, Summaries
from flowseg.compose.report_nodes import REPORTS, USUAL, has_labels, reporting
from flowseg.errors import UsageError, suggest
from flowseg.files.finding import PathLike
from flowseg.files.reading_options import Reading
from flowseg.jobs.listing import Listed, Pictures
from flowseg.jobs.result_folders import read_record
from flowseg.jobs.runner import Runner, RunOptions
from flowseg.jobs.sources import Sources
from flowseg.pipeline import Pipeline, as_names, load
from flowseg.values import Table

EXPORTS = ("masks", "regions", "outlines", "colours", "borders")


def run_batch(
    pipeline: Pipeline | PathLike,
    pictures: Pictures,
    output: PathLike,
    *,
    inputs: Mapping[str, Any] | None = None,
    classes: int | None = None,
    keep: Iterable[str] = (),
    export: Collection[str] = (),
    pixels_per_mm: float | None = None,
    on_finished: Callable[[Finished], None] = lambda finished: None,
    **options: Unpack[RunOptions],
) -> list[Finished]:
    """Run on files, folders, patterns or arrays, and write a folder of results for each picture.

    A picture that fails is reported in the returned list, and the rest go on. After an
    interrupted batch, results that are up to date already are left as they are.
    """
    runner, reading = Runner.and_reading(options)
    export = as_names(export)
    pipeline = load(pipeline).with_classes(classes)
    pipeline = _with_reports(pipeline.specialised(inputs or {}), export, pixels_per_mm)
    job = PictureJob(pipeline, as_names(keep), masks="masks" in export)
    has_objects = pipeline.spec.gives(pipeline.spec.outputs.get("objects", ""), Table)
    folder, summaries = Subfolders(Path(output)), Summaries(Path(output), has_objects)
    sources = Sources(job.plan, pictures, inputs, Reading.of(reading), never=folder.holds_result)
    batch = []
    with summaries.locked() as journal:
        summaries.check(summaries.names)
        places = folder.assign(sources.pictures)

        def is_intact(index: int, signature: str) -> bool:
            return places[index].has_results_of(signature)

        with runner.run(job, sources, "Segmenting", journal, is_intact) as results:
            for picture, place, done in zip(sources.pictures, places, results):
                batch.append(Finished(picture.path or picture.name, place.folder))
                if done.entry is None:
                    summaries.withdraw()
                    batch[-1] = batch[-1]._replace(error=place.take(done))
                    on_finished(batch[-1])
        _point_out_leftovers(folder, batch, job, sources)
        summaries.save(batch)
    return batch


def _point_out_leftovers(
    folder: Subfolders, batch: Collection[Finished], job: PictureJob, sources: Sources
) -> None:
    """They are the only results of their pictures, so they are not ours to delete."""
    warn = logging.getLogger("flowseg").warning
    if failed := [each.folder.name for each in batch if each.error and read_record(each.folder)]:
        warn(
            f"{folder.path} has earlier results of pictures that failed this time. "
            f"They stay, but are not in summary.csv: {_few(failed)}"
        )
    made_by = job.resolved, job.files_read()

    def is_outdated(picture: Path | None, record: dict[str, Any]) -> bool:
        if (record.get("pipeline"), record.get("read", {})) != made_by:
            return True
        if picture is None:  # it was in memory, so there is no more to compare
            return False
        now = sources.case_of(Listed(str(picture), picture))
        return not (picture.exists() and now.is_like(record["inputs"]))

    others = folder.others({each.folder.name for each in batch})
    outdated = [name for name, picture, record in others if is_outdated(picture, record)]
    if outdated:
        warn(
            f"{folder.path} has older results, of other settings, models or masks, or of pictures "
            f"that have gone. They stay, but are not in summary.csv: {_few(outdated)}"
        )


def _with_reports(
    pipeline: Pipeline, exports: Collection[str], pixels_per_mm: float | None
) -> Pipeline:
    for name in exports:
        if name not in EXPORTS:
            raise UsageError(f'"{name}" cannot be exported. {suggest(name, EXPORTS)}')
    if exports and not has_labels(pipeline.spec):
        raise UsageError('Exports need a pipeline with an output "labels".')
    wanted = [name for name in REPORTS if name in (*USUAL, *exports, *pipeline.spec.outputs)]
    patch = reporting(pipeline.spec, wanted, pixels_per_mm)
    return pipeline.extend(patch, origin="--pixels-per-mm")


def _few(names: list[str]) -> str:
    shown = ", ".join(names[:5])
    return f"{shown} and {len(names) - 5} more" if len(names) > 5 else shown
