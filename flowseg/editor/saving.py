"""Writing the work, and the command that runs it on a folder."""

import json
import os
import re
import shlex
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pydantic

from flowseg.compose.catalogue import PLUGINS
from flowseg.draft import Draft
from flowseg.editor.album import Album
from flowseg.editor.outbox import Message
from flowseg.editor.teacher import Teacher, applied, named
from flowseg.editor.workspace import Work
from flowseg.errors import InputError, UsageError
from flowseg.files.examples import MARKER, examples_file
from flowseg.files.finding import files_in
from flowseg.files.held_files import HeldFiles
from flowseg.files.model_files import model_file
from flowseg.files.ownership import Owner
from flowseg.fitting import applying
from flowseg.fitting.applying import MODEL
from flowseg.pipeline import Pipeline

_NAMES = pydantic.TypeAdapter(dict[int, str])
"""What the marker of saved examples holds: the name of each class."""


class Companions(NamedTuple):
    """The names of what is saved beside a pipeline that is taught."""

    examples: str
    model: str
    applying: str

    @classmethod
    def of(cls, name: str) -> "Companions":
        stem = Path(name).stem
        return cls(f"{stem}-examples", f"{stem}-model.json", f"{stem}-apply.yaml")


class Earlier(NamedTuple):
    """What was saved beside a pipeline before, to go on from."""

    examples: Path | None
    names: dict[int, str]
    files: HeldFiles

    @classmethod
    def of(cls, draft: Draft, album: Album) -> "Earlier":
        given = Path(album.examples) if album.examples else None
        folder, companions = draft.folder, Companions.of(draft.name)
        own, model = folder / companions.examples, folder / companions.model
        is_saved = draft.path and album.examples_port and (own / MARKER).exists()
        if not is_saved or (given and given.resolve() != own):
            return cls(given, {}, HeldFiles(folder))
        try:
            names = _NAMES.validate_json((own / MARKER).read_bytes())
        except pydantic.ValidationError:
            raise InputError(f"{own / MARKER} should hold the names of classes, as JSON.") from None
        paths = [own / MARKER, *files_in(own), *([model] if model.is_file() else [])]
        seen = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        return cls(own, names, HeldFiles(folder, seen))


class Saver:
    def __init__(self, work: Work, album: Album, teacher: Teacher, held: HeldFiles) -> None:
        self.album, self.teacher, self._held = album, teacher, held
        self.file = Draft.open(work.draft.name)
        """As it is on disk."""
        self._saved = work.with_draft(self.file)

    def is_saved(self, work: Work) -> bool:
        return work == self._saved

    def has_unsaved_strokes(self, work: Work) -> bool:
        return (work.classes, work.strokes) != (self._saved.classes, self._saved.strokes)

    def unsaved(self, work: Work) -> str:
        told = ""
        if self.has_unsaved_strokes(work):
            told += "The last strokes or classes were not saved.\n"
        if work.sound != self.file:
            told += f"This pipeline was not saved:\n\n{self._text(work.sound)}"
        return told

    def preview(self, work: Work, name: str | None) -> Message:
        name = self._usual_name() if name is None else name
        path = self._path(name)
        companions = Companions.of(path.name)
        pipeline, files = self._to_run(work, path)
        if MODEL in files:
            files = {"examples": companions.examples, **files}
        others = [*files.values(), *([pipeline] if pipeline == companions.applying else [])]
        is_untaught = MODEL in files and not self.teacher.lesson(work)[0].fitted
        if is_untaught:
            others.remove(companions.model)
        return {
            "name": name,
            "folder": str(path.parent),
            "text": self._text(work.draft),
            "others": others,
            "command": "" if is_untaught else self._command(*self._to_run(work, path)),
            "isSaved": self.is_saved(work) and path == self.file.path,
        }

    def save(self, work: Work, name: str) -> None:
        """Nothing is written unless all of it may be."""
        path, draft = self._path(name), self._in_file(work.draft)
        companions, folder = Companions.of(path.name), path.parent
        files = self._taught_files(work, companions) if self.album.examples_port else {}
        for each in files:
            if not (folder / each).parent.resolve().is_relative_to(folder):
                raise UsageError(f"{folder / each} leads out of {folder}.")
        stale = self._stale(companions, files)
        self._held.check([*(name for name in files if files[name]), *stale])
        needs_own = self._to_run(work, path)[0] == companions.applying
        if needs_own:
            Owner(folder, "pipeline").check([companions.applying])
        self.file = draft.save(path)
        for each in files:
            (folder / each).parent.mkdir(parents=True, exist_ok=True)
        if files:
            self._held.write(files, stale)
        if needs_own:
            applying(draft.pipeline).save(folder / companions.applying)
        self._saved = work

    def _stale(self, companions: Companions, files: dict[str, bytes]) -> list[str]:
        """What was saved under this name before, and is no longer part of the work."""
        examples = self._held.folder / companions.examples
        if unpaired := [p.name for p in self.teacher.sketches.unpaired if examples in p.parents]:
            raise UsageError(
                f"{examples} has strokes for pictures that are not open: "
                f"{', '.join(unpaired[:5])}. Open those too, or save under another name."
            )
        own = (companions.examples, companions.model)
        return [
            name for name in self._held.digests if Path(name).parts[0] in own and name not in files
        ]

    def _in_file(self, draft: Draft) -> Draft:
        """An undone draft may be from before the last save."""
        return replace(draft, name=self.file.name, content=self.file.content)

    def _text(self, draft: Draft) -> str:
        return self._in_file(draft).text()

    def _usual_name(self) -> str:
        if self.file.path:
            return self.file.path.name
        names = (f"my-{self.file.name}{f'-{n}' if n > 1 else ''}.yaml" for n in count(1))
        return next(name for name in names if not os.path.lexists(self.file.folder / name))

    def _path(self, name: str) -> Path:
        if self.file.path and name == self.file.path.name:
            return self.file.path
        if not re.fullmatch(r'[^./\\:*?"<>|][^/\\:*?"<>|]{0,100}', name) or not name.isprintable():
            raise UsageError("Give a plain file name, without a folder.")
        path = self.file.folder.resolve() / name
        path = path if path.suffix in (".yaml", ".yml") else path.with_name(f"{name}.yaml")
        if path.is_symlink():
            raise UsageError(f"{path} exists already. Give another name.")
        return path

    def _taught_files(self, work: Work, companions: Companions) -> dict[str, bytes]:
        sketches, files = self.teacher.sketches, {}
        colours = {each.label: each.colour for each in work.classes}
        palette = tuple(colours.get(k, "#000000") for k in range(1, max(colours, default=0) + 1))
        for index in sketches.pictures(work):
            examples = sketches.of(work, index)
            name = Path(companions.examples) / self.album.example_name(index)
            assert examples
            files[name.as_posix()] = examples_file(examples.replace(colours=palette))
            files[(name.parent / MARKER).as_posix()] = b""
        names = {each.label: each.name for each in work.classes}
        files[f"{companions.examples}/{MARKER}"] = json.dumps(names).encode()
        if applied(work.draft.pipeline) and (fitted := self.teacher.lesson(work)[0].fitted):
            files[companions.model] = model_file(named(fitted, work))
        return files

    def _to_run(self, work: Work, path: Path) -> tuple[str, dict[str, str]]:
        """The pipeline for a batch, and the inputs that are saved with it."""
        companions, port = Companions.of(path.name), self.album.examples_port
        if not port:
            return path.name, {}
        if not (pipeline := applied(work.sound.pipeline)):
            return path.name, {port: companions.examples}
        name = "apply-model" if _is_as_apply_model(pipeline) else companions.applying
        return name, {MODEL: companions.model}

    def _command(self, pipeline: str, saved: dict[str, str]) -> str:
        folder = self.file.folder.resolve()
        entries = (Path(entry) for entry in self.album.entries)
        pictures = dict.fromkeys(_typed(e.parent if e.is_file() else e) for e in entries)
        words = [pipeline if pipeline == "apply-model" else _typed(folder / pipeline), *pictures]
        inputs = {**self.album.inputs, **{port: folder / name for port, name in saved.items()}}
        for port, path in inputs.items():
            words += ["--input", f"{port}={_typed(Path(path))}"]
        for option, value in self.album.options.items():
            if value is not None:
                listed = ",".join(map(str, value)) if isinstance(value, list | tuple) else value
                words += [f"--{option.replace('_', '-')}", str(listed)]
        for plugin in PLUGINS.values():
            words += ["--plugin", _typed(Path(str(plugin.__file__)))]
        return shlex.join(["flowseg", "run", *words])


def _typed(path: Path) -> str:
    """As short as it can be, and never like an option."""
    path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return f"./{path}" if str(path).startswith("-") else str(path)


def _is_as_apply_model(pipeline: Pipeline) -> bool:
    def work_of(pipeline: Pipeline) -> object:
        plan = pipeline.plan()
        return list(plan.wanted), [(t.node, set(t.wires), t.settings) for t in plan.tasks.values()]

    return work_of(pipeline) == work_of(Draft.open("apply-model").pipeline)
