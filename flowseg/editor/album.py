"""The pictures that the editor was given, each with the files that go with it."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from flowseg.draft import Draft
from flowseg.errors import InputError
from flowseg.files.file import File
from flowseg.files.finding import PathLike
from flowseg.files.formats import SUFFIXES
from flowseg.files.inputs import READERS
from flowseg.files.pairing import Partners
from flowseg.files.reading_options import Reading, ReadingOptions
from flowseg.graph.plan import Plan
from flowseg.jobs.cases import Case
from flowseg.jobs.listing import Listed
from flowseg.jobs.sources import Sources
from flowseg.values import Depth, Examples

MAX_DROPPED = 2_000_000_000
"""In bytes, all together."""
_SAMPLES = Path(__file__).parent / "samples"


class Album:
    def __init__(
        self,
        draft: Draft,
        entries: Sequence[PathLike],
        inputs: Mapping[str, PathLike],
        truth: PathLike | None,
        options: ReadingOptions,
        ignore: Any,
    ) -> None:
        self.options, self.reading = options, Reading.of(options, ignore)
        pipeline = draft.pipeline.specialised(inputs)
        declared, needed = pipeline.spec.typed(pipeline.spec.inputs), pipeline.plan().inputs
        self.examples_port = next((name for name in needed if needed[name] is Examples), None)
        self.examples = inputs.get(self.examples_port or "")
        """The file or folder of examples to start from."""
        self.inputs = {name: path for name, path in inputs.items() if name != self.examples_port}
        """The others."""
        kinds = {
            name: kind
            for name, kind in declared.items()
            if name != self.examples_port and (name in needed or name in inputs)
        }
        self.truths = Partners(truth) if truth else None
        others = [Partners(path) for path in (truth, self.examples) if path]
        is_depth = next(iter(kinds.values()), None) is Depth
        samples = ["room.tif"] if is_depth else ["coffee.jpg", "chelsea.jpg"]
        self.entries = [os.fspath(each) for each in entries] or [str(_SAMPLES / s) for s in samples]
        self._sources = Sources(
            Plan(kinds, {}, {}),
            self.entries,
            self.inputs,
            self.reading,
            never=lambda file: any(each.holds(file) for each in others),
        )
        self.port, self.kind = self._sources.port, kinds[self._sources.port]
        self.pictures = list(self._sources.pictures)
        if self.truths:
            self.truths.expect(self.paths)
        self.given = len(self.pictures)
        """How many there were before any were dropped in."""
        self._dropped: list[Path] = []
        self._dropped_bytes = 0

    @property
    def paths(self) -> list[Path]:
        return [picture.given for picture in self.pictures]

    @property
    def folders(self) -> set[Path]:
        """Those of all that it was given."""
        paths = [*self.paths[: self.given], *map(Path, self.inputs.values())]
        return {(path if path.is_dir() else path.parent).resolve() for path in paths}

    def case(self, index: int) -> Case:
        return self._sources.case_of(self.pictures[index])

    def truth(self, index: int) -> File:
        """Raises InputError if this picture has none."""
        assert self.truths
        return File.under(self.reading, self.truths.of(self.paths[index]), is_partner=True)

    def example_name(self, index: int) -> Path:
        """Pictures of one name are told apart by their folders, as pairing expects."""
        own = self.paths[index].absolute()
        rivals = {path.absolute() for path in self.paths if path.stem == own.stem} - {own}
        for depth in range(len(own.parent.parts)):
            folders = own.parent.parts[::-1][:depth]
            rivals = {each for each in rivals if each.parent.parts[::-1][:depth] == folders}
            if not rivals:
                return Path(*folders[::-1], f"{own.stem}.png")
        raise InputError(f"{own.name} and {min(rivals).name} would share examples. Rename one.")

    def add(self, name: str, content: bytes) -> int:
        """Keep a dropped picture until the editor stops, and give its place."""
        is_plain = Path(name).name == name and name.isprintable() and len(name.encode()) < 250
        if not (is_plain and Path(name).suffix.lower() in SUFFIXES):
            raise InputError(f"{name[:250]} is not the name of a picture.")
        if self._dropped_bytes + len(content) > MAX_DROPPED:
            raise InputError(f"Dropped pictures may have {MAX_DROPPED // 10**9} GB in all.")
        path = Path(tempfile.mkdtemp(prefix="flowseg-")) / name
        try:
            path.write_bytes(content)
            READERS[self.kind](File.under(self.reading, path))
        except (InputError, OSError) as error:
            shutil.rmtree(path.parent)
            raise InputError(str(error).replace(str(path), name)) from None
        self._dropped.append(path.parent)
        self._dropped_bytes += len(content)
        self.pictures.append(listed := Listed(name, path))
        return self.pictures.index(listed)

    def close(self) -> None:
        for folder in self._dropped:
            shutil.rmtree(folder, ignore_errors=True)


def stamps_of(case: Case) -> list[tuple[str, int, int]]:
    """They change when one of its files does."""
    stamps = []
    for file in case.files.values():
        with suppress(OSError):
            found = Path(file.path).stat()
            stamps.append((str(file), found.st_mtime_ns, found.st_size))
    return stamps
