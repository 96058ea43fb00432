"""A study, loaded and checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from flowseg.compose.catalogue import STUDIES, new_loader
from flowseg.compose.score_nodes import Scorer, inferred_wires, scorers_of, usual_scores
from flowseg.errors import PipelineError, Place, Problem, UsageError, suggest
from flowseg.files.finding import PathLike
from flowseg.files.reading_options import Reading, ReadingOptions
from flowseg.graph.language.document import Document, read_document
from flowseg.jobs.cases import Cases
from flowseg.jobs.listing import Pictures, collected, entries_of, is_path, is_several
from flowseg.jobs.sources import Sources
from flowseg.studies.generated import Scenes
from flowseg.studies.image_job import StudyJob
from flowseg.studies.study_file import DataEntry, StudyFile
from flowseg.studies.variants import Variant, VariantBuilder
from flowseg.values import Image


class ImageSet(NamedTuple):
    """Pictures with their truths, or a number of generated scenes."""

    images: list[Any] | dict[str, Any]
    """Paths, or pictures in memory."""
    truth: Any
    scenes: int | None

    @property
    def has_truth(self) -> bool:
        return self.truth is not None or bool(self.scenes)


@dataclass(frozen=True)
class Study:
    name: str
    description: str
    variants: list[Variant]
    """The baseline first."""
    scorers: list[Scorer]
    rank_by: str
    data: dict[str, ImageSet]
    """The set to "report" on, and any set to "choose" the best variant on."""
    inputs: dict[str, Any]
    repeats: int
    reading: Reading
    files: set[Path]
    """Its pipeline files."""

    @property
    def columns(self) -> list[str]:
        return [*(scorer.name for scorer in self.scorers), "seconds"]

    @cached_property
    def job(self) -> StudyJob:
        pipelines = (variant.pipeline for variant in self.variants)
        has_truth, ranked = self.data["report"].has_truth, self.columns.index(self.rank_by)
        return StudyJob(pipelines, self.repeats, self.scorers, has_truth, ranked)

    def cases(self, name: str) -> Cases:
        """Those of one of its sets."""
        data, plan = self.data[name], self.job.plan
        if data.images:
            named = self.inputs | ({"truth": data.truth} if "truth" in plan.inputs else {})
            sources = Sources(plan, data.images, named, self.reading)
            if len(self.data) > 1 and (listed := sources.in_order & self.inputs.keys()):
                raise UsageError(f'"{min(listed)}" serves two sets, so give it as a dict by name.')
            return sources
        if data.scenes and set(plan.inputs) <= {"image", "truth"}:
            first_seed = 10**6 if name == "choose" else 0
            return Scenes(range(first_seed, first_seed + data.scenes), self.reading)
        raise UsageError(f'The study "{self.name}" needs images. Give --images and --truth.')

    @cached_property
    def notes(self) -> list[str]:
        """All wiring that was inferred rather than written, and the settings that swaps dropped."""
        has_truth = self.data["report"].has_truth
        notes: list[str] = []
        for variant in self.variants:
            notes += variant.pipeline.notes
            notes += inferred_wires(variant.pipeline.spec, self.scorers, has_truth)
        return list(dict.fromkeys(notes))

    def work(self) -> tuple[int, int]:
        """Stages to run for each image: shared, and if each variant ran alone. Scores aside."""
        stages = [stage for each in self.job.variants for repeat in each for stage in repeat.stages]
        return len(set(stages)), len(stages)


def load_study(
    study: PathLike | Mapping[str, Any],
    *,
    images: Pictures | None = None,
    truth: Pictures | None = None,
    inputs: Mapping[str, Any] | None = None,
    **reading: Unpack[ReadingOptions],
) -> Study:
    """A built-in study, a file, or the same as a dict. Raises PipelineError with every mistake.

    `images`, `truth`, `inputs` and the reading options replace the study's own.
    """
    loader = new_loader()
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
    own_inputs = {name: _located(given, document.folder) for name, given in file.inputs.items()}
    inputs = own_inputs | {name: _located(given, Path()) for name, given in (inputs or {}).items()}
    variants = VariantBuilder(file, document, loader, inputs).build()

    has_image = all(Image in variant.pipeline.spec.inputs.values() for variant in variants)
    usual = usual_scores(data["report"].has_truth, has_image)
    scorers = scorers_of(file.scores or usual, document.place("scores"))
    loaded = Study(
        name=Path(document.origin).stem,
        description=file.description,
        variants=variants,
        scorers=scorers,
        rank_by=file.rank_by or scorers[0].name,
        data=data,
        inputs=inputs,
        repeats=file.repeats,
        reading=_reading(file, document, reading),
        files=loader.files,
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


def _located(given: Any, folder: Path) -> Any:
    """A path from where it starts. What is in memory stays there."""
    if is_several(given):
        return collected(given)  # a study can be run twice
    return folder / Path(given).expanduser() if is_path(given) else given


def _images(given: Any, folder: Path) -> list[Any] | dict[str, Any]:
    entries = [] if given is None else entries_of(given)
    return entries if isinstance(entries, dict) else [_located(each, folder) for each in entries]


def _data(file: StudyFile, document: Document, images: Any, truth: Any) -> dict[str, ImageSet]:
    def of(entry: StudyFile | DataEntry) -> ImageSet:
        own = _images(entry.images, document.folder)
        if own and entry.scenes:
            text = 'a set has either "images" or "scenes".'
            raise PipelineError([Problem(document.place("scenes"), text, "Remove one.")])
        return ImageSet(own, _located(entry.truth, document.folder), entry.scenes)

    sets = {"report": of(file)}
    if given := _images(images, Path()):
        sets["report"] = sets["report"]._replace(images=given, scenes=None)
    if truth is not None:
        sets["report"] = sets["report"]._replace(truth=_located(truth, Path()))
    if file.choose_on:
        sets["choose"] = of(file.choose_on)
    return sets
