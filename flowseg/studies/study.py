"""A study, loaded and checked."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from flowseg.errors import PipelineError, Place, Problem, UsageError, suggest
from flowseg.files.finding import PathLike
from flowseg.files.options import Reading, ReadingOptions
from flowseg.graph.document import Document, read_document
from flowseg.graph.loader import Loader
from flowseg.graph.merge import MergedPlan
from flowseg.pipeline import BUILT_IN, STUDIES
from flowseg.studies.file_model import DataEntry, StudyFile
from flowseg.studies.job import Run, StudyJob, merge_runs
from flowseg.studies.scoring import WITH_TRUTH, WITHOUT_TRUTH, Scorer, inferred_wires, scorers_of
from flowseg.studies.variants import Variant, VariantBuilder
from flowseg.values import Image


class Data(NamedTuple):
    """Pictures with their truths, or a number of generated scenes."""

    images: list[Path]
    truth: Path | None
    scenes: int | None

    @property
    def has_truth(self) -> bool:
        return bool(self.truth or self.scenes)


@dataclass(frozen=True)
class Study:
    name: str
    description: str
    variants: list[Variant]
    """The baseline first."""
    scorers: list[Scorer]
    rank_by: str
    data: dict[str, Data]
    """The set to "report" on, and any set to "choose" the best variant on."""
    inputs: dict[str, Path]
    repeats: int
    reading: Reading
    files: set[Path]
    """Its pipeline files."""

    @property
    def columns(self) -> list[str]:
        return [*(scorer.name for scorer in self.scorers), "seconds"]

    @cached_property
    def job(self) -> StudyJob:
        merged, has_truth = MergedPlan(), self.data["report"].has_truth
        runs: list[list[Run]] = [
            merge_runs(merged, variant.pipeline, self.repeats, self.scorers, has_truth)
            for variant in self.variants
        ]
        return StudyJob.of(merged, runs, self.columns.index(self.rank_by))

    @cached_property
    def notes(self) -> list[str]:
        """All wiring that was inferred rather than written, and the settings that swaps dropped."""
        has_truth = self.data["report"].has_truth
        notes: list[str] = []
        for variant in self.variants:
            notes += variant.pipeline.notes
            notes += inferred_wires(variant.pipeline, self.scorers, has_truth)
        return list(dict.fromkeys(notes))

    def work(self) -> tuple[int, int]:
        """Stages to run for each image: shared, and if each variant ran alone. Scores aside."""
        stages = [stage for runs in self.job.runs for run in runs for stage in run.stages]
        return len(set(stages)), len(stages)


def load_study(
    study: PathLike | Mapping[str, Any],
    *,
    images: PathLike | Iterable[PathLike] | None = None,
    truth: PathLike | None = None,
    **reading: Unpack[ReadingOptions],
) -> Study:
    """A built-in study, a file, or the same as a dict. Raises PipelineError with every mistake.

    `images`, `truth` and the reading options replace the study's own.
    """
    loader = Loader(BUILT_IN)
    if isinstance(study, Mapping):
        document = Document(dict(study), "study")
    elif (path := STUDIES.get(str(study), Path(study))).is_file():
        document = read_document(path, loader.problems)
    else:
        text = f'there is no built-in study or file "{study}".'
        raise loader.refusal(Place(str(study)), text, suggest(str(study), STUDIES))
    keys = set(document.data) if isinstance(document.data, dict) else set()
    if "pipeline" not in keys and keys & {"nodes", "extends"}:
        mend = 'A study names it under "pipeline", and its factors under "vary".'
        raise loader.refusal(Place(document.origin), "this is a pipeline, not a study.", mend)
    file = document.validated(StudyFile, loader.problems)
    data = _data(file, document, images, truth)
    inputs = {name: document.folder / path.expanduser() for name, path in file.inputs.items()}
    variants = VariantBuilder(file, document, loader, inputs).build()

    has_image = all(Image in variant.pipeline.spec.inputs.values() for variant in variants)
    usual = [*WITH_TRUTH * data["report"].has_truth, *WITHOUT_TRUTH[not has_image :]]
    scorers = scorers_of(file.scores or usual, document.place("scores"))
    loaded = Study(
        Path(document.origin).stem,
        file.description,
        variants,
        scorers,
        file.rank_by or scorers[0].name,
        data,
        inputs,
        file.repeats,
        _reading(file, document, reading),
        loader.files,
    )
    if loaded.rank_by not in loaded.columns:
        mend = suggest(loaded.rank_by, loaded.columns)
        raise loader.refusal(document.place("rank_by"), f'"{loaded.rank_by}" is not scored.', mend)
    if len({each.has_truth for each in data.values()}) > 1:
        raise loader.refusal(document.place("choose_on"), "only one of the sets has truths.")
    loaded.work()  # checks the scores' wiring
    return loaded


def _reading(file: StudyFile, document: Document, given: ReadingOptions) -> Reading:
    own: Any = {name: getattr(file, name) for name in ReadingOptions.__annotations__}
    try:
        Reading.of(own, file.ignore)
    except UsageError as error:
        raise PipelineError([Problem(document.place(), str(error))]) from None
    replaced = {name: option for name, option in given.items() if option is not None}
    return Reading.of(own | replaced, file.ignore)


def _data(
    file: StudyFile, document: Document, images: Any, truth: PathLike | None
) -> dict[str, Data]:
    def listed(paths: Any) -> list[Path]:
        return (
            [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths or ()))
        )

    def beside(entry: StudyFile | DataEntry) -> Data:
        paths = [document.folder / path.expanduser() for path in listed(entry.images)]
        if paths and entry.scenes:
            text = 'a set has either "images" or "scenes".'
            raise PipelineError([Problem(document.place("scenes"), text, "Remove one.")])
        return Data(paths, entry.truth and document.folder / entry.truth.expanduser(), entry.scenes)

    report = beside(file)
    report = report._replace(images=listed(images), scenes=None) if images else report
    report = report._replace(truth=Path(truth)) if truth else report
    return {"report": report} | ({"choose": beside(file.choose_on)} if file.choose_on else {})
