"""Each combination of levels as a checked pipeline."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from flowseg.compose.report_nodes import has_labels
from flowseg.errors import PipelineError
from flowseg.graph.language.document import Document
from flowseg.graph.language.loader import Loader
from flowseg.graph.spec import Spec
from flowseg.pipeline import Pipeline
from flowseg.studies import factors as varying
from flowseg.studies.study_file import StudyFile

UNCHANGED = "as is"


class Variant(NamedTuple):
    name: str
    levels: dict[str, str]
    pipeline: Pipeline
    own_level: Any = None
    """What was chosen for it under `best_level`."""
    is_at_an_end: bool = False
    """Of the range for that."""


class VariantBuilder:
    def __init__(
        self, file: StudyFile, document: Document, loader: Loader, inputs: Mapping[str, Any]
    ) -> None:
        self.inputs = inputs
        self.file, self.document, self.loader = file, document, loader
        self.bases = self._bases()
        self.factors = {
            name: varying.read_levels(name, document.part("vary", name), loader.problems)
            for name in file.vary
        }
        self.labels = {name: list(levels) for name, levels in self.factors.items() if levels}
        if len(self.bases) > 1:
            self.labels = {"pipeline": list(self.bases)} | self.labels

    def _bases(self) -> dict[str, Spec]:
        given, place = self.file.pipeline, self.document.place("pipeline")
        bases: dict[str, Spec] = {}
        for each in given if isinstance(given, list) else [given]:
            if isinstance(each, Pipeline):
                name = Path(each.name).stem
                bases[f"{name} {len(bases) + 1}" if name in bases else name] = each.spec
            elif isinstance(each, str | Path):
                bases[str(each)] = self.loader.load(str(each), self.document.folder, place)
        if not bases:
            raise self.loader.refusal(place, "the study has no pipeline.", "Add pipeline: kotera.")
        if len(bases) != len(given if isinstance(given, list) else [given]):
            raise self.loader.refusal(place, "name each pipeline once, by name or path.")
        return bases

    def _choices(self) -> list[varying.Choice]:
        file, place = self.file, self.document.place("vary")

        def listed(key: str) -> list[varying.Choice]:
            if not getattr(file, key):
                return []
            return list(
                varying.read_choices(self.document.part(key), self.labels, self.loader.problems)
            )

        combine = file.combine or ("list" if file.variants else "product")
        choices: list[varying.Choice] = []
        if combine != "list":
            choices += varying.combinations(self.labels, combine, place)
        choices += listed("variants")
        varying.refuse_past_limit(len(choices), place)
        excluded = listed("exclude")
        return [c for c in choices if not any(rule.items() <= c.items() for rule in excluded)]

    def _pipeline(self, choice: varying.Choice) -> Pipeline | None:
        """None if it has mistakes, which are noted."""
        loader = Loader(self.loader.vocabulary)
        spec = self.bases[choice.get("pipeline", next(iter(self.bases)))]
        levels = [
            self.factors[name][label] for name, label in choice.items() if name in self.factors
        ]
        try:
            for level in sorted(levels, key=lambda level: level.phase):
                spec = loader.apply(level.patch, spec)
            pipeline = Pipeline.checked(spec, "study", loader)
            pipeline = pipeline.specialised(self.inputs)
            if not has_labels(spec):
                place = self.document.place("pipeline")
                raise loader.refusal(place, 'the pipeline needs an output "labels", of Labels.')
            return pipeline
        except PipelineError as error:
            known = {(problem.place, problem.text) for problem in self.loader.problems}
            hint = f" (In the variant {_name(choice)}.)" if len(choice) > 1 else ""
            self.loader.problems += [
                problem._replace(mend=problem.mend + hint)
                for problem in error.problems
                if (problem.place, problem.text) not in known
            ]
            return None

    def build(self) -> list[Variant]:
        choices = [{}, *self._choices()]
        pipelines = [self._pipeline(choice) for choice in choices]
        if self.loader.problems:
            raise PipelineError(self.loader.problems)
        baseline = _essence(pipelines[0])
        as_is = {name: self._level_as_is(name, baseline) for name in self.labels}
        variants: dict[str, Variant] = {}
        for choice, pipeline in zip(choices, pipelines):
            assert pipeline is not None
            name = _name({key: label for key, label in choice.items() if label != as_is[key]})
            variants.setdefault(name, Variant(name, as_is | choice, pipeline))
        return list(variants.values())

    def _level_as_is(self, name: str, baseline: Any) -> str:
        """The level of a factor that changes nothing in the baseline, if one is listed."""
        labels = (x for x in self.labels[name] if _essence(self._pipeline({name: x})) == baseline)
        return next(labels, UNCHANGED)


def _name(choice: varying.Choice) -> str:
    return ", ".join(f"{name}={label}" for name, label in choice.items()) or "baseline"


def _essence(pipeline: Pipeline | None) -> Any:
    """What a pipeline computes, with defaults filled in."""
    plan = pipeline and pipeline.plan()
    return plan and (dict(plan.tasks), plan.wanted)
