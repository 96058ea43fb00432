"""Loading, building, editing and running pipelines from Python."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from flowseg.errors import PipelineError, Place, Problem, UsageError, suggest
from flowseg.files import inputs as input_files
from flowseg.files.options import Reading, ReadingOptions
from flowseg.files.ownership import Owner
from flowseg.graph.cache import Cache
from flowseg.graph.check import problems_in
from flowseg.graph.diagram import FORMATS, svg
from flowseg.graph.document import Document, dump, parse_document
from flowseg.graph.edits import misfits
from flowseg.graph.execute import execute
from flowseg.graph.loader import Loader
from flowseg.graph.node import AnyNode
from flowseg.graph.plan import Plan, make_plan
from flowseg.graph.run import Record
from flowseg.graph.spec import Spec, node_and_setting
from flowseg.graph.value import Value
from flowseg.models import with_models
from flowseg.reports import REPORTS, is_report, reporting

_FOLDER = Path(__file__).parent / "pipelines"
BUILT_IN = dict(sorted((file.stem, file) for file in _FOLDER.glob("*.yaml")))
STUDIES = dict(sorted((file.stem, file) for file in (_FOLDER / "studies").glob("*.yaml")))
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
    """Each node's status, seconds, and reason for running."""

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
        loader = Loader(BUILT_IN)
        data = {"inputs": dict(inputs or {}), "description": description}
        self._adopt(loader.apply(Document(data, "Pipeline()")), "pipeline", loader)

    def _adopt(self, spec: Spec, name: str, loader: Loader) -> None:
        if problems := [*loader.problems, *problems_in(spec)]:
            raise PipelineError(problems)
        self.spec, self.name = spec, name
        self._plans: dict[tuple[str, ...], Plan] = {}

    @classmethod
    def checked(cls, spec: Spec, name: str, loader: Loader) -> "Pipeline":
        """From what a loader read. Raises PipelineError with every mistake."""
        pipeline = cls.__new__(cls)
        pipeline._adopt(spec, name, loader)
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
        loader = Loader(BUILT_IN)
        spec = loader.apply(Document(dict(patch), origin), self.spec)
        return Pipeline.checked(spec, self.name, loader)

    def add(self, name: str, use: "AnyNode | Pipeline | str", /, **given: Any) -> "Pipeline":
        """Add a node or a pipeline. Keywords wire its ports and set its settings."""
        if name in self.spec.steps:
            raise UsageError(f'There is a node "{name}" already. Use swap to replace it.')
        return self._edited("add()", {name: use}, _qualified(name, given))

    def swap(self, name: str, use: "AnyNode | Pipeline | str", /, **given: Any) -> "Pipeline":
        """Replace a node. Wires and settings that the new one shares carry over; see `notes`."""
        return self.edit(swap={name: use}, set=_qualified(name, given))

    def set(self, name: str, /, **given: Any) -> "Pipeline":
        """Change a node's settings, or rewire its ports."""
        return self.edit(set=_qualified(name, given))

    def skip(self, *names: str) -> "Pipeline":
        """Remove nodes. Each one's input of its output's type is passed on in its place."""
        return self.edit(skip=names)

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
            causes = [] if set or skip else list(misfits(self.spec, swap or {}))
            raise PipelineError(causes or error.problems) from None

    def _edited(
        self,
        verb: str,
        uses: Mapping[str, Any],
        settings: Mapping[str, Any],
        skip: Iterable[str] = (),
    ) -> "Pipeline":
        loader, spec, settings = Loader(BUILT_IN), self.spec, dict(settings)

        def change(origin: str, name: str, entry: dict[str, Any]) -> Spec:
            return loader.apply(Document({"nodes": {name: entry}}, origin), spec)

        for name, use in uses.items():
            use = use.spec if isinstance(use, Pipeline) else use
            keys = [f"{name}.{port}" for port in loader.ports_of(use)]
            wires = {key.rpartition(".")[2]: settings.pop(key) for key in keys if key in settings}
            spec = change(f"{verb} {name}", name, {"use": use, "in": wires})
        for address, value in settings.items():
            name, key = node_and_setting(address)
            if not key:
                text, mend = "write it as NODE.SETTING=VALUE.", _where_set(spec, name)
                raise loader.refusal(Place(f"set {address}"), text, mend)
            node = spec.steps[name].node if name in spec.steps else None
            part = "in" if node and key in node.ports else "with"
            spec = change(f"set {address}", name, {part: {key: value}})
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
                mend = "Add outputs: {labels: NODE}."
                raise PipelineError([Problem(self.spec.places[()], "it has no outputs.", mend)])
            wanted = self.spec.outputs | {
                n: s for n, s in kept.items() if n not in self.spec.outputs
            }
            self._plans[keep] = make_plan(self.spec, wanted)
        return self._plans[keep]

    def specialised(self, inputs: Mapping[str, Any]) -> "Pipeline":
        """With the stages that any model among the inputs records."""
        loader = Loader(BUILT_IN)
        spec = with_models(self.spec, inputs, loader)
        return self if spec is self.spec else Pipeline.checked(spec, self.name, loader)

    def run(
        self, *, cache: Cache | str | Path | bool = True, keep: Iterable[str] = (), **inputs: Any
    ) -> Result:
        """Run on inputs given by name, as paths, arrays or values. `mask=` masks the picture.

        `cache` is True for the usual folder, False for none, or a folder. `keep` names more
        nodes to return, or the reports "classes", "preview", "regions" and "outlines". Keywords
        that are no inputs may be the reading options, such as `page` and `bits`.
        """
        options = ReadingOptions.__annotations__.keys() - self.spec.inputs.keys()
        reading: Any = {name: inputs.pop(name) for name in options & inputs.keys()}
        keep, pipeline = as_names(keep), self.specialised(inputs)
        if reports := [name for name in keep if is_report(self.spec, name)]:
            pipeline = pipeline.extend(reporting(pipeline.spec, reports))
        plan = pipeline.plan(name for name in keep if name not in pipeline.spec.outputs)
        input_files.check_names(inputs, plan.inputs, self.spec.inputs)
        picture = input_files.picture_among(plan.inputs)
        prepared = input_files.prepare(inputs, plan.inputs, picture, Reading.of(reading))
        return Result(*execute(plan, prepared, as_cache(cache), history=self.name))

    def to_yaml(self) -> str:
        """One flat file that loads back equal."""
        return dump(self.spec.as_data())

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Without `overwrite`, it replaces only a file that is as `save` wrote it."""
        path, content = Path(path), self.to_yaml().encode(errors="replace")
        parse_document(content, f"{path} (not written)", path.parent, [])
        Owner(path.parent, "pipeline", overwrite=overwrite).write({path.name: content})

    def diagram(self, format: Literal["mermaid", "dot", "svg"] = "mermaid") -> str:
        """The typed graph of the nodes that the outputs need."""
        return FORMATS[format](self.plan())

    def _repr_svg_(self) -> str:
        return svg(
            make_plan(self.spec, self.spec.outputs or {name: name for name in self.spec.steps})
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pipeline) and self.spec == other.spec

    def __repr__(self) -> str:
        return f"<Pipeline {Path(self.name).stem}: {', '.join(self.spec.steps)}>"


def _qualified(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{name}.{key}": value for key, value in given.items()}


def _where_set(spec: Spec, setting: str) -> str:
    having = [name for name, s in spec.steps.items() if s.node and setting in s.node.defaults]
    addresses = " or ".join(f"{name}.{setting}" for name in having)
    return f"Did you mean {addresses}?" if having else ""


def as_names(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def as_cache(cache: Cache | str | Path | bool | None) -> Cache | None:
    if isinstance(cache, str | Path):
        return Cache(Path(cache))
    return Cache() if cache is True else cache or None


def cache_for_jobs(cache: Cache | str | Path | bool, scheduler: str | None) -> Cache | bool:
    """What a job carries: this machine's cache, or only whether a cluster's workers use theirs."""
    return bool(cache) if scheduler else as_cache(cache) or False


def load(pipeline: "str | os.PathLike[str] | Pipeline") -> Pipeline:
    """A built-in pipeline by name, or a pipeline file. Raises PipelineError with every mistake."""
    if isinstance(pipeline, Pipeline):
        return pipeline
    loader, name = Loader(BUILT_IN), os.fspath(pipeline)
    spec = loader.load(name, Path(), Place(name))
    for key, text in _OTHER_KINDS.items():
        if not spec.steps and any(p.text == f'unknown key "{key}".' for p in loader.problems):
            raise PipelineError([Problem(Place(name), *text)])
    if not spec.outputs:
        mend = "Add outputs: {labels: NODE}."
        loader.problems.append(Problem(spec.places[()], "the pipeline has no outputs.", mend))
    return Pipeline.checked(spec, name if name in BUILT_IN else str(Path(name).resolve()), loader)
