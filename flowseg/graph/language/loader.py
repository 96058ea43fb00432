"""From pipeline files to one flat Spec. An edit is a small file that extends the pipeline."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import pydantic
import pydantic_core
from pydantic import BaseModel, ConfigDict, Field

from flowseg.errors import PipelineError, Place, Problem, nearest, suggest
from flowseg.graph.address import Address
from flowseg.graph.check import problems_in
from flowseg.graph.language import edits
from flowseg.graph.language.document import MAX_BYTES, MAX_LEVELS, Document, read_document
from flowseg.graph.language.serialising import FORMAT
from flowseg.graph.language.vocabulary import Vocabulary
from flowseg.graph.node import AnyNode, as_json
from flowseg.graph.settings import paths_in, with_paths
from flowseg.graph.spec import Spec, Step, owner

MAX_NODES = 10_000
NAME = r"\w[\w-]*"


class NodeEntry(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    use: Any = Field(None, description="A node, a built-in pipeline or a pipeline file.")
    wires: dict[str, str | None] | None = Field(None, alias="in", description="Port: source.")
    settings: dict[str, Any] | None = Field(None, alias="with", description="Setting: value.")
    skip: bool = Field(False, description="Pass this node's input on in place of its output.")


class PipelineFile(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    extends: Annotated[str | None, Field(description="The pipeline that this one changes.")] = None
    inputs: dict[str, Any] | None = Field(None, description="Name: type.")
    nodes: dict[str, Any] | None = Field(None, description="Name: {use, in, with}.")
    outputs: dict[str, str | None] | None = Field(None, description="Name: source.")
    description: str | None = Field(None, description="What the pipeline is for.")
    format: int = Field(FORMAT, ge=1, le=FORMAT, description="The version of this file format.")


class Loader:
    """Reads a pipeline and all that it includes, gathering mistakes in `problems`."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.problems: list[Problem] = []
        self._reading: list[Path] = []
        self._read: dict[Path, tuple[Spec, int]] = {}
        self._bytes = 0

    def load(self, name: str, folder: Path, place: Place) -> Spec:
        """A built-in pipeline, or the file at a path from `folder`."""
        path = self.vocabulary.pipelines.get(name) or folder / name
        if not _is_file(path):
            text = f'there is no built-in pipeline or file "{name}".'
            raise self.refusal(place, text, suggest(name, self.vocabulary.pipelines))
        identity = path.resolve()
        if identity in self._reading:
            circle = [*self._reading[self._reading.index(identity) :], identity]
            chain = " -> ".join(file.name for file in circle)
            raise self.refusal(place, f"the pipeline includes itself: {chain}.", "Break the chain.")
        if len(self._reading) >= MAX_LEVELS:
            raise self.refusal(place, f"pipelines nest past the limit of {MAX_LEVELS} levels.")
        if identity in self._read:
            self._spend(self._read[identity][1], place)
        else:
            before = self._bytes
            document = read_document(path, self.problems)
            self._spend(document.size, place)
            self._reading.append(identity)
            self._read[identity] = self.apply(document), self._bytes - before
            self._reading.pop()
        return self._read[identity][0]

    @property
    def files(self) -> set[Path]:
        """All that it has read."""
        return set(self._read)

    def _spend(self, size: int, place: Place) -> None:
        self._bytes += size
        if self._bytes > MAX_BYTES:
            raise self.refusal(place, "included pipelines expand past the limit of 1 MB.")

    def refusal(self, place: Place, text: str, mend: str = "") -> PipelineError:
        """For a mistake after which nothing more can be checked."""
        return PipelineError([*self.problems, Problem(place, text, mend)])

    def require_sound(self, spec: Spec) -> None:
        """Raise PipelineError with every mistake in a Spec, and in what was read for it."""
        if problems := [*self.problems, *problems_in(spec, self.vocabulary.nodes.values())]:
            raise PipelineError(problems)

    def _report(self, place: Place, text: str, mend: str = "") -> None:
        self.problems.append(Problem(place, text, mend))

    def apply(self, document: Document, base: Spec | None = None) -> Spec:
        """The pipeline that a document describes, on top of `base` or of what it extends."""
        file = document.validated(PipelineFile, self.problems)
        if file.extends is not None:
            base = self.load(file.extends, document.folder, document.place("extends"))
        spec = base.copy() if base else Spec()
        spec.places[()] = document.place()
        if file.description is not None:
            spec.description = file.description
        for name, kind in (file.inputs or {}).items():
            self._add_input(spec, name, kind, document.place("inputs", name))
        skipped = {}
        for name in file.nodes or {}:
            part = document.part("nodes", name)
            if part.data is None and name in spec.steps:
                del spec.steps[name]
                continue
            entry = part.validated(NodeEntry, self.problems, f'node "{name}": ')
            self._add_node(spec, name, entry, part)
            if entry.skip and name in spec.steps:
                skipped[name] = part.place()
            if len(spec.steps) > MAX_NODES:
                raise self.refusal(part.place(), f"more than the limit of {MAX_NODES:,} nodes.")
        for name, source in (file.outputs or {}).items():
            spec.places["outputs", name] = document.place("outputs", name)
            if source is None:
                spec.outputs.pop(name, None)
            elif self._is_name(name, NAME, spec.places["outputs", name]):
                spec.outputs[name] = source
        for name, place in skipped.items():
            if problem := edits.skip(spec, name, place):
                self.problems.append(problem)
        edits.follow_forwards(spec)
        return spec

    def _is_name(self, name: str, pattern: str, place: Place) -> bool:
        if not (is_name := bool(re.fullmatch(pattern, name))):
            self._report(place, f'"{name}" cannot be a name.', 'Use letters, digits, "_" and "-".')
        return is_name

    def _add_input(self, spec: Spec, name: str, kind: Any, place: Place) -> None:
        types = self.vocabulary.types
        spec.places["inputs", name] = place
        spec.optional -= {name}
        if isinstance(kind, str) and kind.endswith("?"):
            kind, spec.optional = kind.removesuffix("?"), spec.optional | {name}
        if kind is None:
            spec.inputs.pop(name, None)
        elif name in ("cache", "keep"):
            self._report(place, f'"{name}" is an option of run, not an input.', "Rename it.")
        elif self._is_name(name, NAME, place):
            spec.inputs[name] = kind if isinstance(kind, type) else types.get(str(kind))
            if spec.inputs[name] is None:
                mend = suggest(str(kind), types)
                self._report(place, f'input "{name}": unknown type "{kind}".', mend)

    def _add_node(self, spec: Spec, name: str, entry: NodeEntry, part: Document) -> None:
        if not self._is_name(name, rf"{NAME}(/{NAME})*", part.place()):
            return
        given = _step_as_written(entry, part)
        if entry.use is None and name not in spec.steps:
            self._edit_missing(spec, name, given)
            return
        node = spec.steps[name].node if entry.use is None else self.vocabulary.node(entry.use)
        if isinstance(entry.use, Spec):
            self._nest(spec, name, entry.use, given, part.folder)
            return
        if node is None and self._names_pipeline(entry.use):
            inner = self.load(entry.use, part.folder, part.place("use"))
            self._nest(spec, name, inner, given, part.folder)
            return
        if node is None and entry.use is not None:
            mend = nearest(str(entry.use), [*self.vocabulary.nodes, *self.vocabulary.pipelines])
            mend = mend or '"flowseg nodes" lists them. Your own need @flowseg.node and --plugin.'
            self._report(part.place("use"), f'node "{name}": unknown node "{entry.use}".', mend)
        step = spec.steps.get(name, given)
        if name in spec.steps and node is not None and node is not step.node:
            step = edits.swapped(spec, name, node, part.place("use"), given)
        _vacate(spec, name)
        spec.steps[name] = _overlaid(replace(step, node=node), given, part.folder)

    def _edit_missing(self, spec: Spec, name: str, given: Step) -> None:
        if name in spec.forwards or any(owner(source) == name for source in spec.forwards):
            inner = [other for other in spec.steps if other.startswith(f"{name}/")]
            text = f'"{name}" is {"a pipeline" if inner else "skipped"}, so it cannot be changed.'
            mend = f'Name a node in it, such as "{inner[0]}".' if inner else 'Give it a "use".'
            self._report(given.place(), text, mend)
            return
        mend = f'A new node needs a "use". {spec.suggest(name)}'
        self._report(given.place(), f'there is no node "{name}" to change.', mend)
        spec.steps[name] = given

    def ports_of(self, use: Any) -> list[str]:
        """The ports of whatever a `use` may name."""
        if node := self.vocabulary.node(use):
            return list(node.ports)
        if self._names_pipeline(use):
            use = self.load(use, Path(), Place(use))
        return list(use.inputs) if isinstance(use, Spec) else []

    def _names_pipeline(self, use: Any) -> bool:
        return isinstance(use, str) and (
            use in self.vocabulary.pipelines or "." in use or "/" in use
        )

    def _nest(self, spec: Spec, name: str, inner: Spec, given: Step, folder: Path) -> None:
        """Add another pipeline's nodes as `name/inner`. Its inputs are the ports."""
        where = f'node "{name}": '
        replaced = spec.steps.pop(name, None)
        wires = {**(replaced.wires if replaced else spec.nested.get(name, {})), **given.wires}
        for port in [port for port, to in given.wires.items() if to and port not in inner.inputs]:
            text = f'{where}the pipeline has no input "{port}".'
            self._report(given.place("in", port), text, suggest(port, inner.inputs))
        inner = edits.without_inputs(inner, [p for p in inner.optional if not wires.get(p)])
        for port in [port for port in inner.inputs if not wires.get(port)]:
            mend = f"Add in: {{{port}: SOURCE}}."
            self._report(given.place(), f'{where}port "{port}" is not wired.', mend)

        def outside(source: str) -> str:
            return wires.get(source) or source if source in inner.inputs else f"{name}/{source}"

        _vacate(spec, name)
        spec.nested[name] = wires
        spec.notes += inner.notes
        for inner_name, step in inner.steps.items():
            rewired = {port: outside(source) for port, source in step.wires.items()}
            outer: dict[tuple[str, ...], Place] = {
                ("in", port): given.place("in", source)
                for port, source in step.wires.items()
                if source in inner.inputs
            }
            places = {**step.places, **outer}
            spec.steps[f"{name}/{inner_name}"] = replace(step, wires=rewired, places=places)
        for label, source in inner.outputs.items():
            spec.forwards.setdefault(name, outside(source))
            spec.forwards[f"{name}.{label}"] = outside(source)
        for key, value in given.settings.items():
            target, setting = Address.parse(key)
            place = given.place("with", key)
            if target in inner.steps and setting:
                change = Step(None, {}, {setting: value}, {("with", setting): place})
                changed = f"{name}/{target}"
                spec.steps[changed] = _overlaid(spec.steps[changed], change, folder)
            else:
                mend = f"Write NODE.SETTING. {suggest(target, inner.steps)}"
                self._report(place, f'{where}"{key}" is no setting of the pipeline.', mend)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a name too long for the file system
        return False


def _step_as_written(entry: NodeEntry, part: Document) -> Step:
    wires = {port: source or "" for port, source in (entry.wires or {}).items()}
    settings = as_json(entry.settings or {})
    places: dict[tuple[str, ...], Place] = {(): part.place()}
    places |= {("in", port): part.place("in", port) for port in wires}
    places |= {("with", key): part.place("with", key) for key in settings}
    return Step(None, wires, settings, places)


def _overlaid(step: Step, change: Step, folder: Path) -> Step:
    """`folder` is where the change's paths start."""
    wires = {port: source for port, source in {**step.wires, **change.wires}.items() if source}
    places = {**step.places, **change.places, (): step.place()}
    settings = {**step.settings, **change.settings}
    if step.node:
        settings |= _anchored(step.node, change.settings, folder)
    return replace(step, wires=wires, settings=settings, places=places)


def _anchored(node: AnyNode, settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The settings that hold paths, made absolute, so that a saved pipeline works anywhere."""
    found = {}
    for name in settings.keys() & node.path_settings:
        with suppress(pydantic.ValidationError, RuntimeError):  # reported by the check
            adapter = pydantic.TypeAdapter(node.hints[name])
            paths = set(paths_in(adapter.validate_json(pydantic_core.to_json(settings[name]))))
            found[name] = with_paths(
                settings[name], paths, lambda path: str((folder / path.expanduser()).absolute())
            )
    return found


def _vacate(spec: Spec, name: str) -> None:
    """Forget the skip or the inner pipeline that had this name."""
    if spec.nested.pop(name, None) is not None:
        spec.steps = {
            key: step for key, step in spec.steps.items() if not key.startswith(f"{name}/")
        }
    if name in spec.forwards:
        spec.forwards = {key: to for key, to in spec.forwards.items() if owner(key) != name}
