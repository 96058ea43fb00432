"""One model from the examples of all the pictures, fitted again when they change."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NamedTuple

from flowseg import nodes
from flowseg.editor.album import Album, stamps_of
from flowseg.editor.sketches import Sketches
from flowseg.editor.workspace import Work
from flowseg.errors import InputError, NodeError, UsageError
from flowseg.fitting import Fitted, applying, fit
from flowseg.fitting.stages import decision
from flowseg.graph.caching.memory import MemoryCache
from flowseg.graph.language.serialising import as_data
from flowseg.graph.plan import make_plan
from flowseg.pipeline import Pipeline
from flowseg.values import Model

_MOST_KEPT = 8


class Lesson(NamedTuple):
    fitted: Fitted | None
    trouble: str
    """Why there is no model, or which pictures it left out."""
    seconds: float


def applied(pipeline: Pipeline) -> Pipeline | None:
    """None if no model can stand for it. Then each picture is run on its own examples."""
    with suppress(UsageError):
        if pipeline.spec.steps[decision(pipeline.spec).node].node is nodes.classify_by_network:
            return applying(pipeline)
    return None


@dataclass
class Teacher:
    album: Album
    sketches: Sketches
    cache: MemoryCache
    _lessons: list[tuple[Any, Lesson]] = field(default_factory=list)

    def lesson(self, work: Work, cancel: threading.Event | None = None) -> tuple[Lesson, bool]:
        """And whether it was learned just now."""
        spec = work.sound.pipeline.spec
        stages = as_data(spec, make_plan(spec, {"classifier": decision(spec).classifier}))["nodes"]
        stamps = [stamps_of(self.album.case(index)) for index in self.sketches.pictures(work)]
        key = stages, stamps, work.strokes, [each.label for each in work.classes]
        if known := next((lesson for then, lesson in self._lessons if then == key), None):
            return known, False
        started = perf_counter()
        try:
            fitted = self._fit(work, cancel)
            lesson = Lesson(fitted, "\n".join(fitted.errors), perf_counter() - started)
        except (InputError, NodeError, UsageError) as error:
            lesson = Lesson(None, str(error), 0)
        self._lessons = [(key, lesson), *self._lessons[:_MOST_KEPT]]
        return lesson, True

    def _fit(self, work: Work, cancel: threading.Event | None) -> Fitted:
        paths = self.album.paths
        examples = {str(paths[i]): self.sketches.of(work, i) for i in self.sketches.pictures(work)}
        if len({label for each in examples.values() if each for label in each.labels}) < 2:
            raise InputError("Paint examples of at least two classes. The backdrop is one too.")
        inputs = {**self.album.inputs, str(self.album.examples_port): examples}
        options: Any = {**self.album.options, "cache": self.cache, "cancel": cancel}
        return fit(work.sound.pipeline, list(examples), inputs=inputs, **options)


def named(fitted: Fitted, work: Work) -> Model:
    legend = fitted.model.legend
    return fitted.model.renamed({c.label: c.name for c in work.classes if c.label in legend})
