"""Loading, building, editing and running pipelines from Python."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from flowseg.compose.catalogue import BUILT_IN, new_loader, vocabulary
from flowseg.compose.class_count import settings_for_count
from flowseg.compose.model_stages import model_steps, with_models
from flowseg.compose.report_nodes import REPORTS, is_report, reporting
from flowseg.errors import PipelineError, Place, Problem, UsageError, suggest
from flowseg.files import inputs as input_files
from flowseg.files.ownership import Owner
from flowseg.files.reading_options import Reading, ReadingOptions
from flowseg.graph.address import Address
from flowseg.graph.caching.store import CacheOption, Store
from flowseg.graph.diagram import FORMATS, svg
from flowseg.graph.engine.executor import Executor
from flowseg.graph.engine.observing import Record
from flowseg.graph.language.document import Document, parse_document, read_document
from flowseg.graph.language.edits import misfits, without_inputs
from flowseg.graph.language.loader import Loader
from flowseg.graph.language.serialising import as_data, dump
from flowseg.graph.node import AnyNode
from flowseg.graph.plan import Plan, make_plan
from flowseg.graph.spec import Spec
from flowseg.graph.value import Value

_OTHER_KINDS = {
    "pipeline": ("this is a study, not a pipeline.", "Use flowseg ablate; --dry-run only checks."),
    "classes": ("this is a model, not a pipeline.", "Run apply-model with --input model=FILE."),
}
"""Files that are mistaken for pipelines, by a key that gives them away."""


@dataclass(frozen=True)
class Result(Mapping[str, Any]):
    """A run's outputs by name, with any nodes that were kept."""

    outputs: Mapping[str, Value]
    nodes: Mapping[str, Record]
    """Each node's status, seconds, notes, and reason for running."""

    def __getitem__(self, name: str) -> Any:
        if name not in self.outputs:
            is_known = name in self.nodes or name in REPORTS
            mend = f"Ask with keep=[{name!r}]." if is_known else suggest(name, [*self, *self.nodes])
            raise KeyError(f"{name!r} is not among {list(self.outputs)}. {mend}")
        return self.outputs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.outputs)

    def __len__(self) -> int:
        return len(self.outputs)


class Pipeline:
    """A checked graph of nodes. It is immutable: each edit returns a new pipeline."""

    def __init__(
        self, inputs: Mapping[str, type[Value] | str] | None = None, description: str = ""
    ) -> None:
        """Start a pipeline that has these inputs and no nodes yet."""
        loader = new_loader()
        data = {"inputs": dict(inputs or {}), "description": description}
        spec = loader.apply(Document(data, "Pipeline()"))
        loader.require_sound(spec)
        self._adopt(spec, "pipeline")

    def _adopt(self, spec: Spec, name: str) -> None:
        self.spec, self.name = spec, name
        self._plans: dict[tuple[str, ...], Plan] = {}

    @classmethod
    def checked(cls, spec: Spec, name: str, loader: Loader) -> "Pipeline":
        """From what a loader read. Raises PipelineError with every mistake."""
        loader.require_sound(spec)
        return cls.sound(spec, name)

    @classmethod
    def sound(cls, spec: Spec, name: str) -> "Pipeline":
        """From a Spec in which the check found nothing."""
        pipeline = cls.__new__(cls)
        pipeline._adopt(spec, name)
        return pipeline

    @property
    def description(self) -> str:
        return self.spec.description

    @property
    def notes(self) -> tuple[str, ...]:
        """What swaps did with settings and ports that did not carry over."""
        return self.spec.notes

    def extend(self, patch: Mapping[str, Any], *, origin: str = "extend()") -> "Pipeline":
        """Apply what a file with `extends:` would hold. `origin` is its place in messages."""
        loader = new_loader()
        spec = loader.apply(Document(dict(patch), origin), self.spec)
        return Pipeline.checked(spec, self.name, loader)

    def add(self, name: str, use: "AnyNode | Pipeline | str", /, **given: Any) -> "Pipeline":
        """Add a node or a pipeline. Keywords wire its ports and set its settings."""
        if name in self.spec.steps:
            raise UsageError(f'There is a node "{name}" already. Use swap to replace it.')
        return self._edited("add()", {name: use}, _addressed(name, given))

    def swap(self, name: str, use: "AnyNode | Pipeline | str", /, **given: Any) -> "Pipeline":
        """Replace a node. Wires and settings that the new one shares carry over; see `notes`."""
        return self.edit(swap={name: use}, set=_addressed(name, given))

    def set(self, name: str, /, **given: Any) -> "Pipeline":
        """Change a node's settings, or rewire its ports."""
        return self.edit(set=_addressed(name, given))

    def skip(self, *names: str) -> "Pipeline":
        """Remove nodes. Each one's input of its output's type is passed on in its place."""
        return self.edit(skip=names)

    def with_classes(self, count: int | None) -> "Pipeline":
        """Ask for exactly this many classes, where a picture has that many colours.

        None leaves it as it is. A pipeline that cannot be told a number raises UsageError.
        """
        if count is None:
            return self
        return self.edit(set=settings_for_count(self.spec, count, Path(self.name).name))

    def output(self, **sources: str | None) -> "Pipeline":
        """Name the sources to return. None removes an output."""
        return self.extend({"outputs": sources})

    def edit(
        self,
        *,
        swap: Mapping[str, "AnyNode | Pipeline | str"] | None = None,
        set: Mapping[str, Any] | None = None,
        skip: Iterable[str] = (),
    ) -> "Pipeline":
        """Swap, then set (by "node.setting"), then skip, and check only the end result."""
        for name in swap or ():
            if name not in self.spec.steps and name not in self.spec.nested:
                text, mend = self.spec.missing(name) or (f'"{name}" is not a node.', "")
                raise PipelineError([Problem(Place(f"swap {name}"), text, mend)])
        try:
            return self._edited("swap", swap or {}, set or {}, skip)
        except PipelineError as error:
            # What a misfit breaks further down is no help, unless other edits were to mend that.
            causes = [] if set or skip else list(misfits(self.spec, swap or {}, vocabulary()))
            raise PipelineError(causes or error.problems) from None

    def _edited(
        self,
        verb: str,
        uses: Mapping[str, Any],
        settings: Mapping[str, Any],
        skip: Iterable[str] = (),
    ) -> "Pipeline":
        loader, spec = new_loader(), self.spec
        changes = {Address.parse(text): value for text, value in settings.items()}

        def change(origin: str, name: str, entry: dict[str, Any]) -> Spec:
            return loader.apply(Document({"nodes": {name: entry}}, origin), spec)

        for name, use in uses.items():
            use = use.spec if isinstance(use, Pipeline) else use
            ports = [Address(name, port) for port in loader.ports_of(use)]
            wires = {port.key: changes.pop(port) for port in ports if port in changes}
            spec = change(f"{verb} {name}", name, {"use": use, "in": wires})
        for address, value in changes.items():
            if not address.key:
                text, mend = "write it as NODE.SETTING=VALUE.", _where_set(spec, address.node)
                raise loader.refusal(Place(f"set {address}"), text, mend)
            step = spec.steps.get(address.node)
            part = "in" if step and step.node and address.key in step.node.ports else "with"
            spec = change(f"set {address}", address.node, {part: {address.key: value}})
        for name in skip:
            spec = change(f"skip {name}", name, {"skip": True})
        return Pipeline.checked(spec, self.name, loader)

    def plan(self, keep: Iterable[str] = ()) -> Plan:
        """The nodes that the outputs and `keep` need, in running order."""
        keep = as_names(keep)
        if keep not in self._plans:
            kept = {name: self.spec.follow(name) for name in keep}
            for name, source in kept.items():
                if fault := self.spec.missing(source):
                    raise PipelineError([Problem(Place(f"keep {name}"), *fault)])
            if not kept and not self.spec.outputs:
                raise PipelineError([_no_outputs(self.spec)])
            more = {name: source for name, source in kept.items() if name not in self.spec.outputs}
            self._plans[keep] = make_plan(self.spec, self.spec.outputs | more)
        return self._plans[keep]

    def specialised(self, inputs: Mapping[str, Any]) -> "Pipeline":
        """Without the optional inputs that are not given, and with the stages of any model."""
        spec = without_inputs(self.spec, [n for n in self.spec.optional if inputs.get(n) is None])
        if spec is self.spec and not model_steps(spec):
            return self
        loader = new_loader()
        spec = with_models(spec, inputs, loader)
        return self if spec is self.spec else Pipeline.checked(spec, self.name, loader)

    def run(self, *, cache: CacheOption = True, keep: Iterable[str] = (), **inputs: Any) -> Result:
        """Run on inputs given by name, as paths, arrays or values. `mask=` masks the picture.

        `cache` is True for the usual folder, False for none, a folder, or a MemoryCache. `keep`
        names more nodes to return, or reports such as "classes", "preview" and "borders".

        Keywords that are no inputs may be `classes`, how many to give; `observer`, an Observer;
        `cancel`, a threading.Event that stops the run before its next node; and the reading
        options, such as `page` and `bits`.
        """

        def taken(*names: str) -> Any:
            options = [name for name in names if name in inputs and name not in self.spec.inputs]
            return {name: inputs.pop(name) for name in options}

        reading, control = taken(*ReadingOptions.__annotations__), taken("observer", "cancel")
        counted = self.with_classes(taken("classes").get("classes"))
        keep, pipeline = as_names(keep), counted.specialised(inputs)
        if reports := [name for name in keep if is_report(self.spec, name)]:
            pipeline = pipeline.extend(reporting(pipeline.spec, reports))
        plan = pipeline.plan(name for name in keep if name not in pipeline.spec.outputs)
        input_files.check_names(inputs, plan.inputs, self.spec.inputs)
        picture = input_files.picture_among(plan.inputs)
        prepared = input_files.prepare(inputs, plan.inputs, picture, Reading.of(reading))
        outcome = Executor(Store.of(cache), self.name, **control).run(plan, prepared)
        return Result(outcome.values, outcome.records)

    def to_yaml(self) -> str:
        """One flat file that loads back equal."""
        return dump(as_data(self.spec))

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Without `overwrite`, it replaces only a file that is as `save` wrote it."""
        path, content = Path(path), self.to_yaml().encode(errors="replace")
        parse_document(content, f"{path} (not written)", path.parent, [])
        Owner(path.parent, "pipeline", overwrite=overwrite).write({path.name: content})

    def diagram(self, format: Literal["mermaid", "dot", "svg"] = "mermaid") -> str:
        """The typed graph of the nodes that the outputs need."""
        return FORMATS[format](self.plan())

    def _repr_svg_(self) -> str:
        wanted = self.spec.outputs or {name: name for name in self.spec.steps}
        return svg(make_plan(self.spec, wanted))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pipeline) and self.spec == other.spec

    def __repr__(self) -> str:
        return f"<Pipeline {Path(self.name).stem}: {', '.join(self.spec.steps)}>"


def _no_outputs(spec: Spec) -> Problem:
    return Problem(spec.places[()], "the pipeline has no outputs.", "Add outputs: {labels: NODE}.")


def _addressed(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    return {str(Address(name, key)): value for key, value in given.items()}


def _where_set(spec: Spec, setting: str) -> str:
    having = [name for name, s in spec.steps.items() if s.node and setting in s.node.defaults]
    addresses = " or ".join(str(Address(name, setting)) for name in having)
    return f"Did you mean {addresses}?" if having else ""


def as_names(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def load(pipeline: "str | os.PathLike[str] | Pipeline") -> Pipeline:
    """A built-in pipeline by name, or a pipeline file. Raises PipelineError with every mistake."""
    if isinstance(pipeline, Pipeline):
        return pipeline
    loader, name = new_loader(), os.fspath(pipeline)
    spec = loader.load(name, Path(), Place(name))
    if loader.problems and not spec.steps:
        data = read_document(Path(name), []).data
        for key, advice in _OTHER_KINDS.items():
            if isinstance(data, dict) and key in data:
                raise PipelineError([Problem(Place(name), *advice)])
    if not spec.outputs:
        loader.problems.append(_no_outputs(spec))
    return Pipeline.checked(spec, name if name in BUILT_IN else str(Path(name).resolve()), loader)
