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
from flowseg.graph.address import Address
from flowseg.graph.language.document import Document, read_document
from flowseg.graph.language.loader import Loader
from flowseg.jobs.cases import Cases
from flowseg.jobs.listing import Pictures, collected, entries_of, is_path, is_several
from flowseg.jobs.sources import Sources
from flowseg.studies.generated import Scenes
from flowseg.studies.image_job import StudyJob
from flowseg.studies.ranges import Ranges, has_setting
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
    file: StudyFile
    baseline_name: str
    search: Ranges | None
    best_level: Ranges | None

    @property
    def objective_columns(self) -> dict[int, float | None]:
        """The weight of each score that choices go by. None is 1 or -1, whichever is better."""
        objective = self.file.objective or self.rank_by
        weights = {objective: None} if isinstance(objective, str) else objective
        return {self.columns.index(name): weight for name, weight in weights.items()}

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
        options = "--choose-on and --choose-truth" if name == "choose" else "--images and --truth"
        raise UsageError(f'The study "{self.name}" needs images. Give {options}.')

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
    choose_on: Mapping[str, Any] | None = None,
    inputs: Mapping[str, Any] | None = None,
    trials: int | None = None,
    **reading: Unpack[ReadingOptions],
) -> Study:
    """A built-in study, a file, or the same as a dict. Raises PipelineError with every mistake.

    The keywords replace the study's own.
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
    file.trials = trials or file.trials
    data = _data(file, document, images, truth, choose_on)
    own_inputs = {name: _located(given, document.folder) for name, given in file.inputs.items()}
    inputs = own_inputs | {name: _located(given, Path()) for name, given in (inputs or {}).items()}
    builder = VariantBuilder(file, document, loader, inputs)
    variants = builder.build()
    search, best_level = _ranges(file, document, variants, loader)

    has_image = all(Image in variant.pipeline.spec.inputs.values() for variant in variants)
    usual = usual_scores(data["report"].has_truth, has_image)
    aims = [file.objective] if isinstance(file.objective, str) else list(file.objective or ())
    scorers = scorers_of(file.scores or ([] if aims else usual), document.place("scores"))
    unlisted = [name for name in aims if name not in ("seconds", *(each.name for each in scorers))]
    scorers += scorers_of(unlisted or ([] if scorers else usual), document.place("objective"))
    loaded = Study(
        name=Path(document.origin).stem,
        description=file.description,
        variants=variants,
        scorers=scorers,
        rank_by=file.rank_by or next(iter(aims), scorers[0].name),
        data=data,
        inputs=inputs,
        repeats=file.repeats,
        reading=_reading(file, document, reading),
        files=loader.files,
        file=file,
        baseline_name=next(iter(builder.bases)),
        search=search,
        best_level=best_level,
    )
    if loaded.rank_by not in loaded.columns:
        mend = suggest(loaded.rank_by, loaded.columns)
        raise loader.refusal(document.place("rank_by"), f'"{loaded.rank_by}" is not scored.', mend)
    if isinstance(file.objective, dict) and not any(file.objective.values()):
        raise loader.refusal(document.place("objective"), "every weight is 0.")
    if len({each.has_truth for each in data.values()}) > 1:
        raise loader.refusal(document.place("choose_on"), "only one of the sets has truths.")
    loaded.work()  # checks the scores' wiring
    return loaded


def _ranges(
    file: StudyFile, document: Document, variants: list[Variant], loader: Loader
) -> tuple[Ranges | None, Ranges | None]:
    """Those of `search` and of `best_level`."""
    search = best_level = None
    if file.search:
        if len(variants) > 1 or file.vary or file.best_level:
            text = 'a study with "search" has one pipeline, and no "vary" or "best_level".'
            raise loader.refusal(document.place("search"), text, "Search those too.")
        search = Ranges(document.part("search"), variants[0].pipeline, loader)
    if file.best_level:
        part = document.part("best_level")
        if isinstance(file.best_level, str):
            part = Document({file.best_level: "auto"}, document.origin, {(): part.place().line})
        if len(part.data) > 1 or not Address.parse(next(iter(part.data))).key:
            raise loader.refusal(part.place(), "it takes one setting, such as cut.level.")
        if next(iter(part.data)) in file.vary:
            raise loader.refusal(part.place(), 'that setting is also under "vary".', "Remove one.")
        pipelines = [variant.pipeline for variant in variants]
        having = (each for each in pipelines if has_setting(each.spec, next(iter(part.data))))
        best_level = Ranges(part, next(having, pipelines[0]), loader)
    if loader.problems:
        raise PipelineError(loader.problems)
    return search, best_level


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


def _data(
    file: StudyFile,
    document: Document,
    images: Any,
    truth: Any,
    choose_on: Mapping[str, Any] | None,
) -> dict[str, ImageSet]:
    def of(entry: StudyFile | DataEntry) -> ImageSet:
        own = _images(entry.images, document.folder)
        if own and entry.scenes:
            text = 'a set has either "images" or "scenes".'
            raise PipelineError([Problem(document.place("scenes"), text, "Remove one.")])
        return ImageSet(own, _located(entry.truth, document.folder), entry.scenes)

    def replaced(own: ImageSet, images: Any = None, truth: Any = None) -> ImageSet:
        if given := _images(images, Path()):
            own = own._replace(images=given, scenes=None)
        return own if truth is None else own._replace(truth=_located(truth, Path()))

    sets = {"report": replaced(of(file), images, truth)}
    if choose_on and not set(choose_on) <= {"images", "truth"}:
        raise UsageError('choose_on= takes {"images": ..., "truth": ...}.')
    if file.choose_on or choose_on:
        sets["choose"] = replaced(of(file.choose_on or DataEntry(scenes=None)), **(choose_on or {}))
    return sets
