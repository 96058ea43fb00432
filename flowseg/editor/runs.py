"""Running a draft on one picture, as far as it goes."""

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from flowseg.compose.model_stages import left_out_of_models
from flowseg.editor.album import Album
from flowseg.editor.teacher import Lesson, Teacher, applied, named
from flowseg.editor.workspace import Work
from flowseg.fitting.applying import MODEL
from flowseg.fitting.stages import decision
from flowseg.graph.caching.memory import MemoryCache
from flowseg.graph.caching.store import Store
from flowseg.graph.engine.executor import Executor, Outcome
from flowseg.graph.engine.observing import Observer, Record
from flowseg.graph.language.edits import without_inputs
from flowseg.graph.plan import Plan, make_plan
from flowseg.graph.spec import Spec, owner
from flowseg.jobs.cases import Case
from flowseg.pipeline import Pipeline
from flowseg.values import Examples, Value
from flowseg.values.raster import Raster

Attach = Callable[[Spec], Mapping[str, Any]]
"""Gives a patch that adds reports or scores."""


@dataclass
class Ran:
    """By the names that the draft has for them."""

    values: dict[str, Value] = field(default_factory=dict)
    identities: dict[str, str | None] = field(default_factory=dict)
    records: dict[str, Record] = field(default_factory=dict)
    lesson: Lesson | None = None


def result_of(spec: Spec) -> str:
    """The source of the labels, or else of the first output."""
    return spec.outputs.get("labels") or next(iter(spec.outputs.values()), "")


@dataclass(frozen=True)
class Runs:
    """Those on one picture."""

    album: Album
    teacher: Teacher
    index: int
    case: Case
    cache: MemoryCache
    cancel: threading.Event
    observer: Observer | None = None
    history: str = ""

    def picture(self) -> Value:
        port = self.album.port
        return self._execute(Plan({port: self.album.kind}, {}, {port: port}), {}).values[port]

    def of(self, work: Work, names: Collection[str]) -> Ran:
        """What cannot run, for want of an input or after a failure, is left out."""
        ran, pipeline = Ran(), work.sound.pipeline
        last, inputs = self._last_stage(work, ran)
        if last is pipeline:
            self._gather(ran, pipeline, inputs, names, work)
            return ran
        # What is shown comes from the model, as in a batch. The nodes that teach it run apart.
        spec, classifier = pipeline.spec, owner(decision(pipeline.spec).classifier)
        later = {classifier, *spec.downstream(classifier)}
        early = [name for name in names if owner(spec.follow(name)) not in later]
        self._gather(ran, pipeline, self._examples(work) if early else {}, early, work)
        if MODEL in inputs:
            sources = {name: spec.follow(name) for name in names if name not in early}
            self._gather(ran, last, inputs, sources.values(), work)
            ran.values[classifier] = inputs[MODEL].classifier
            ran.values |= {n: ran.values[to] for n, to in sources.items() if to in ran.values}
        for name in ran.records.keys() & left_out_of_models(spec):
            note = "A model leaves this node out, since it would change areas."
            ran.records[name] = replace(ran.records[name], notes=(*ran.records[name].notes, note))
        return ran

    def attached(self, work: Work, attach: Attach, **more: Any) -> Outcome | None:
        """The nodes that a patch adds, with `more` inputs. None if there is no result to add to."""
        pipeline, inputs = self._last_stage(work, Ran())
        spec = self._specialised(pipeline, inputs)
        if "labels" not in spec.outputs or not (patch := attach(spec)):
            return None
        spec = Pipeline.sound(spec, pipeline.name).extend(patch).spec
        return self._execute(make_plan(spec, spec.outputs), inputs | more)

    def _last_stage(self, work: Work, ran: Ran) -> tuple[Pipeline, dict[str, Any]]:
        """The pipeline that gives the result, and its inputs that are not files."""
        pipeline = work.sound.pipeline
        if not self.album.examples_port or not (applying := applied(pipeline)):
            return pipeline, self._examples(work)
        classifier = owner(decision(pipeline.spec).classifier)
        if self.observer:
            self.observer.started(classifier)
        ran.lesson, is_new = self.teacher.lesson(work, self.cancel)
        fitted, _, cost = ran.lesson
        if not fitted:
            return applying, {}
        reason = "It is fitted to the examples of all the pictures."
        status: Any = "computed" if is_new else "cached"
        ran.records[classifier] = Record(status, cost if is_new else 0, cost, reason)
        return applying, {MODEL: named(fitted, work)}

    def _examples(self, work: Work) -> dict[str, Examples]:
        if not self.album.examples_port:
            return {}
        examples = self.teacher.sketches.of(work, self.index)
        if examples is None and isinstance(picture := self.picture(), Raster):
            examples = Examples(np.zeros(picture.shape, np.int32))
        return {self.album.examples_port: examples} if examples else {}

    def _specialised(self, pipeline: Pipeline, inputs: Mapping[str, Any]) -> Spec:
        given = {**self.case.given, **inputs}
        spec = pipeline.specialised(given).spec
        return without_inputs(spec, spec.inputs.keys() - given.keys())

    def _gather(
        self,
        ran: Ran,
        pipeline: Pipeline,
        inputs: Mapping[str, Any],
        names: Collection[str],
        work: Work,
    ) -> None:
        if not names:
            return
        spec = self._specialised(pipeline, inputs)
        wanted = {name: spec.follow(name) for name in [self.album.port, *names]}
        plan = make_plan(spec, {n: to for n, to in wanted.items() if not spec.missing(to)})
        outcome = self._execute(plan, inputs)
        ran.values |= outcome.values
        ran.identities |= {name: outcome.identities.get(to) for name, to in plan.wanted.items()}
        for task, record in outcome.records.items():
            name = _name_in(work.sound.spec, task)
            is_part = task != name and task.startswith(f"{name}/") and name in ran.records
            if is_part:
                ran.records[name] = _together(ran.records[name], record)
            elif name not in ran.records or record.status == "computed":
                ran.records[name] = record

    def _execute(self, plan: Plan, inputs: Mapping[str, Any]) -> Outcome:
        prepared = replace(self.case, given={**self.case.given, **inputs}).prepared(plan)
        executor = Executor(Store.of(self.cache), self.history, True, self.observer, self.cancel)
        return executor.run(plan, prepared)


def _name_in(spec: Spec, task: str) -> str:
    """A model's stages stand for the node that they replace, or else for those that they copy."""
    outer, _, inner = task.partition("/")
    return next((name for name in (task, outer, inner) if name in spec.steps), task)


def _together(one: Record, other: Record) -> Record:
    order = ["cached", "computed", "failed"]
    worse = max(one, other, key=lambda record: order.index(record.status))
    seconds, cost = one.seconds + other.seconds, one.cost + other.cost
    return replace(worse, seconds=seconds, cost=cost, notes=one.notes + other.notes)
