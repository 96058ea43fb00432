"""A pipeline file while it is being edited."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from flowseg.compose.catalogue import BUILT_IN, known_nodes, new_loader
from flowseg.errors import PipelineError, Problem, UsageError, suggest
from flowseg.files.held_files import HeldFiles
from flowseg.graph.check import problems_in
from flowseg.graph.language import placing
from flowseg.graph.language.document import Document, parse_document
from flowseg.graph.language.restating import Data, restated, settings_of, skips_in, with_skips
from flowseg.graph.language.rewriting import encoding_of, rewritten
from flowseg.graph.node import AnyNode
from flowseg.graph.spec import Spec, Step
from flowseg.pipeline import Pipeline, load


@dataclass(frozen=True, eq=False)
class Draft:
    """It is immutable, like a Pipeline. But it may have `problems`, and it remembers its text."""

    spec: Spec
    """With the skipped nodes still in place."""
    skipped: frozenset[str]
    name: str
    """Of the built-in pipeline or the file that it was opened from."""
    content: bytes
    """What that file holds, or a line that extends the built-in pipeline."""
    base: Spec
    """The pipeline that it extends."""

    @classmethod
    def open(cls, pipeline: str | os.PathLike[str]) -> "Draft":
        """From a built-in pipeline or a file. Raises PipelineError with every mistake."""
        name = load(pipeline).name
        if name in BUILT_IN:
            content, folder = f"extends: {name}\n".encode(), Path()
        else:
            content, folder = Path(name).read_bytes(), Path(name).parent
        data = parse_document(content, name, folder, []).data
        spec = _read(with_skips(data, ()), folder)
        base = _read({"extends": data.get("extends")}, folder)
        return cls(spec, frozenset(skips_in(data) & spec.steps.keys()), name, content, base)

    @property
    def path(self) -> Path | None:
        """None for a built-in pipeline."""
        return None if self.name in BUILT_IN else Path(self.name)

    @property
    def folder(self) -> Path:
        """Where its relative paths start."""
        return self.path.parent if self.path else Path.cwd()

    @cached_property
    def _checked(self) -> tuple[Spec, list[Problem]]:
        loader = new_loader()
        skips = {name: {"skip": True} for name in self.spec.steps if name in self.skipped}
        spec = loader.apply(Document({"nodes": skips}, "skip"), self.spec)
        return spec, [*loader.problems, *problems_in(spec, loader.vocabulary.nodes.values())]

    @property
    def problems(self) -> list[Problem]:
        """What keeps it from running. Each has the name of its `node`, if it is one node's."""
        return self._checked[1]

    @cached_property
    def pipeline(self) -> Pipeline:
        """Raises PipelineError if there are problems."""
        if self.problems:
            raise PipelineError(self.problems)
        return Pipeline.sound(self._checked[0], self.name)

    def set(self, name: str, /, **given: Any) -> "Draft":
        """Change a node's settings, or rewire its ports. None leaves a port open."""
        ports = self.node(name).ports
        wires = {key: source for key, source in given.items() if key in ports}
        settings = {key: value for key, value in given.items() if key not in ports}
        return self._patched({"nodes": {name: {"in": wires, "with": settings}}})

    def defaults(self, name: str) -> dict[str, Any]:
        """A node's settings in the pipeline that this one extends, or else as it declares them."""
        node, inherited = self.node(name), self.base.steps.get(name)
        is_inherited = inherited and inherited.node is node
        return settings_of(inherited if is_inherited else Step(node, {}, {}, {}))

    def swap(self, name: str, use: str) -> "Draft":
        """Replace a node, as `Pipeline.swap` does. But plain text never becomes a path or code."""
        old, new = self.node(name), _known(use)
        risky = {*new.path_settings} - {*old.path_settings}
        risky |= {*new.code_settings} - {*old.code_settings}
        step = self.spec.steps[name]
        step = replace(step, settings={k: v for k, v in step.settings.items() if k not in risky})
        spec = replace(self.spec, steps={**self.spec.steps, name: step})
        return replace(self, spec=spec)._patched({"nodes": {name: {"use": new}}})

    def skip(self, name: str, is_skipped: bool = True) -> "Draft":
        self.node(name)
        return replace(self, skipped=self.skipped | {name} if is_skipped else self.skipped - {name})

    def add(self, use: str, after: str | None = None) -> "Draft":
        """Add a node under a free name, wired by type. It takes what it can from `after`."""
        return self._patched(placing.addition(self.spec, _known(use), after))

    def insert(self, use: str, name: str | None, port: str) -> "Draft":
        """Put a node on the wire into a node's port. With no name, `port` is an output."""
        source = self._source(name, port)
        return self._patched(placing.insertion(self.spec, _known(use), source, name, port))

    def remove(self, name: str) -> "Draft":
        """Later nodes get its input, if that can stand for it. Otherwise their ports are open."""
        self.node(name)
        return self.skip(name, False)._patched(placing.removal(self.spec, name))

    def output(self, **sources: str) -> "Draft":
        return self._patched({"outputs": sources})

    def swaps(self, name: str) -> list[str]:
        """The nodes that fit in this one's place."""
        kind = self.spec.type_of(name, {}) or self.node(name).first_output.type
        others = set(placing.givers(kind, known_nodes())) - {self.node(name).name}
        present = self.skip(name, False)
        return [use for use in sorted(others) if self._fits(present.swap(name, use), name)]

    def insertions(self, name: str | None, port: str) -> list[str]:
        """The nodes that fit on the wire into a port."""
        source = self._source(name, port)
        wanted = placing.needed_by(self.spec, name, port)
        found = []
        for use in placing.givers(wanted, known_nodes()):
            draft = self.insert(use, name, port)
            added = draft._source(name, port)
            takes_it = source in draft.spec.steps[added].wires.values()
            if takes_it and draft.spec.gives(added, wanted) and self._fits(draft, added):
                found.append(use)
        return found

    def _fits(self, edited: "Draft", name: str) -> bool:
        """Whether all that an edit leaves to do is to choose settings, or among sources."""
        if {problem.node for problem in edited.problems} - {p.node for p in self.problems} - {name}:
            return False
        return placing.can_be_wired(edited.spec, name)

    def sources(self, name: str | None, port: str) -> list[str]:
        """Those that fit a port, and would make no cycle."""
        return placing.sources_for(self.spec, name, port)

    def text(self) -> str:
        """Its file, changed no more than it must be. Comments, order and layout stay."""
        data = with_skips(parse_document(self.content, self.name, self.folder, []).data, ())
        data = restated(data, self.spec, self.base, partial(_read, folder=self.folder))
        text = self.content.decode(encoding_of(self.content))
        return rewritten(text, with_skips(data, sorted(self.skipped)))

    def save(self, path: str | os.PathLike[str] | None = None) -> "Draft":
        """Write a new file, or its own if that has not changed. Gives the draft of that file."""
        if not (path := path or self.path):
            raise UsageError(f"{self.name} is built in. Give the name of a file to save to.")
        wanted = _meaning(self.pipeline.spec)
        path, content = Path(path).resolve(), self.text().encode(encoding_of(self.content))
        document = parse_document(content, f"{path} (not written)", path.parent, [])
        if _meaning(new_loader().apply(document)) != wanted:
            raise UsageError(
                f"{path} would not give this pipeline, so it is not written. "
                "Has a file that it extends or uses changed?"
            )
        seen = {path.name: self.content} if path == self.path else {}
        HeldFiles(path.parent, seen).write({path.name: content})
        return replace(self, name=str(path), content=content)

    def __eq__(self, other: object) -> bool:
        """Whether they have the same nodes, wires and settings, however those are written."""
        if not isinstance(other, Draft):
            return False
        return self.skipped == other.skipped and _meaning(self.spec) == _meaning(other.spec)

    def _patched(self, patch: Mapping[str, Any]) -> "Draft":
        loader = new_loader()
        document = Document(dict(patch), "edit", folder=self.folder)
        spec = loader.apply(document, replace(self.spec, notes=()))
        if loader.problems:
            raise PipelineError(loader.problems)
        return replace(self, spec=spec)

    def node(self, name: str) -> AnyNode:
        step = self.spec.steps.get(name)
        if not (step and step.node):
            raise UsageError(f'There is no node "{name}". {self.spec.suggest(name)}')
        return step.node

    def _source(self, name: str | None, port: str) -> str:
        if name is not None:
            self.node(name)
        wires = self.spec.outputs if name is None else self.spec.steps[name].wires
        if port not in wires:
            raise UsageError(f'No wire leads to "{port}". {suggest(port, wires)}')
        return wires[port]


def _known(use: str) -> AnyNode:
    """By name alone, so that no file is read."""
    if use not in (nodes := known_nodes()):
        raise UsageError(f'There is no node type "{use}". {suggest(use, nodes)}')
    return nodes[use]


def _read(data: Data, folder: Path) -> Spec:
    return new_loader().apply(Document(data, "draft", folder=folder))


def _meaning(spec: Spec) -> Any:
    steps = {name: (step.node, step.wires, settings_of(step)) for name, step in spec.steps.items()}
    return spec.inputs, spec.optional, steps, spec.outputs
