"""The output folder. Only files that flowseg wrote are ever replaced or deleted."""

import os
import shutil
import signal
import threading
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from flowseg.batch.job import Product
from flowseg.batch.records import RECORD, is_result, read_record
from flowseg.errors import InputError
from flowseg.files.file import File
from flowseg.files.writing import json_file, write_file


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.resolved = path, path.resolve()

    def holds_result(self, file: Path) -> bool:
        """Whether flowseg wrote this file into this output folder."""
        file = file.resolve()
        return file.parent.parent == self.resolved and is_result(file)

    def _source(self, picture: Path) -> str:
        """Relative, so that pictures and results can be moved together."""
        try:
            return Path(os.path.relpath(picture.resolve(), self.resolved)).as_posix()
        except ValueError:  # another drive
            return picture.resolve().as_posix()

    def assign(self, pictures: Sequence[Path]) -> list[str]:
        """A subfolder for each picture: its stem, or stem-2 and so on where that is another's."""
        wanted = {self._source(picture): picture for picture in pictures}
        names: dict[Path, str] = {}
        taken = {"summary.csv", "contact-sheet.html"}
        stems = {_stem(picture).casefold() for picture in pictures}
        for entry in sorted(self.path.iterdir()):
            record = read_record(entry)
            if record.get("source") in wanted and wanted[record["source"]] not in names:
                names[wanted[record["source"]]] = entry.name
            if record and entry.name.casefold() in stems and not self._source_exists(record):
                names |= self._adopt(entry.name, record, pictures, names)
            if record or not entry.is_dir():
                taken.add(entry.name.casefold())
        last: dict[str, int] = {}
        for picture in pictures:
            name = stem = _stem(picture)
            while picture not in names:
                if name.casefold() not in taken and (name == stem or name.casefold() not in stems):
                    names[picture] = name
                    taken.add(name.casefold())
                else:
                    last[stem] = last.get(stem, 1) + 1
                    name = f"{stem}-{last[stem]}"
        return [names[picture] for picture in pictures]

    def _source_exists(self, record: dict[str, Any]) -> bool:
        return (self.resolved / str(record["source"])).exists()

    def _adopt(
        self, name: str, record: dict[str, Any], pictures: Sequence[Path], names: Collection[Path]
    ) -> dict[Path, str]:
        """A picture that has moved keeps its folder."""
        digests = [given["sha256"] for given in record.get("inputs", {}).values()][:1]
        for picture in pictures:
            with suppress(InputError):
                if (
                    _stem(picture) == name
                    and picture not in names
                    and File(picture).sha256 in digests
                ):
                    return {picture: name}
        return {}

    def write(self, name: str, picture: Path, product: Product, inputs: Collection[Path]) -> None:
        folder = self.path / name
        record = product.record | {"source": self._source(picture), "files": list(product.files)}
        try:
            with _uninterrupted():
                if folder.exists():
                    _rewrite(folder, product.files, record, inputs)
                else:
                    _create(folder, product.files | {RECORD: json_file(record)})
        except OSError as error:
            raise InputError(f"{picture}: {folder} cannot be written: {error.strerror}.") from None

    def outdated(self, names: Collection[str], pipeline: Any) -> list[Path]:
        """Result folders outside a batch that another pipeline made, or whose picture has gone."""
        others = (entry for entry in sorted(self.path.iterdir()) if entry.name not in names)
        return [
            entry
            for entry in others
            if (record := read_record(entry))
            and (record.get("pipeline") != pipeline or not self._source_exists(record))
        ]

    def discard(self, name: str, inputs: Collection[Path]) -> None:
        """Remove an earlier result, so that it is not taken for one of this run."""
        folder = self.path / name
        files = read_record(folder).get("files")
        if files is not None and not _any_is_input(folder, files, inputs):
            with _uninterrupted(), suppress(OSError):
                for file in [*files, RECORD]:
                    (folder / file).unlink(missing_ok=True)
                folder.rmdir()


def _stem(picture: Path) -> str:
    return picture.stem.encode(errors="ignore").decode().strip(". ") or "picture"


def _any_is_input(folder: Path, files: Collection[str], inputs: Collection[Path]) -> bool:
    return any((folder / file).resolve() in inputs for file in files)


def _create(folder: Path, files: dict[str, bytes]) -> None:
    partial = folder.with_name(f".flowseg-{uuid.uuid4().hex}")
    try:
        partial.mkdir()
        for name, content in files.items():
            (partial / name).write_bytes(content)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _rewrite(
    folder: Path, files: dict[str, bytes], record: dict[str, Any], inputs: Collection[Path]
) -> None:
    old = read_record(folder)
    ours = [*old["files"], RECORD] if old else []
    for name in [*files, RECORD]:
        if name not in ours and (folder / name).exists():
            raise InputError(f"{folder / name} is not flowseg's to replace. Choose another -o.")
    if _any_is_input(folder, [*files, *ours], inputs):
        raise InputError(f"{folder} holds an input of this run. Choose another -o.")
    # Should the process die, this marks the folder as unfinished, and remembers what is ours.
    every = list(dict.fromkeys([*old.get("files", ()), *files]))
    unfinished = {key: record[key] for key in ("format", "versions", "source")} | {"files": every}
    write_file(folder / RECORD, json_file(unfinished))
    for name in every:
        (folder / name).unlink(missing_ok=True)
    for name, content in files.items():
        write_file(folder / name, content)
    write_file(folder / RECORD, json_file(record))


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held = []
    previous = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if held:
            signal.raise_signal(signal.SIGINT)
