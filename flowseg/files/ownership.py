"""The one way in which results reach the disk.

A file is replaced or deleted only if flowseg wrote it, for the same purpose, and it has not changed
since. Files appear whole, and those of one result appear together.
"""

import hashlib
import itertools
import json
import logging
import os
import signal
import threading
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from flowseg.errors import UsageError
from flowseg.files.journal import Journal

LEDGER = ".flowseg-written"
"""A line of JSON for each file that was written in a folder: its name, purpose and SHA-256."""
_LOCK, _JOURNAL = ".flowseg-unfinished", ".flowseg-journal"
_CLOCK_SLACK_SECONDS = 2


class Owner:
    """Of the files that one kind of result puts in one folder."""

    def __init__(
        self,
        folder: Path,
        purpose: str,
        inputs: Collection[Path] = (),
        *,
        overwrite: bool = False,
    ) -> None:
        """`inputs` are the resolved paths that the work reads, which are never replaced."""
        self.folder, self.purpose, self.inputs, self.overwrite = folder, purpose, inputs, overwrite

    def check(self, names: Iterable[str]) -> None:
        """Raise UsageError unless each of these may be written."""
        existing = [name for name in names if os.path.lexists(self.folder / name)]
        if self.overwrite or not existing:
            return
        written = self.written()
        for name in existing:
            if cause := self._objection(self.folder / name, written.get(name)):
                raise UsageError(f"{self.folder / name} {cause}. Write elsewhere, or move it away.")

    def _objection(self, path: Path, expected: str | None) -> str | None:
        if path.resolve() in self.inputs:
            return f"is an input of this {self.purpose}, and not flowseg's to replace"
        finished = self.finished_without_digest(path.name) if expected is None else None
        if not path.is_file() or (expected is None and finished is None):
            return "is not flowseg's to replace"
        if finished is not None:
            is_unchanged = path.stat().st_mtime <= finished + _CLOCK_SLACK_SECONDS
        else:
            is_unchanged = self.digest(path) == expected
        return None if is_unchanged else "has been changed since flowseg wrote it"

    def written(self) -> Mapping[str, str]:
        """The digest of what was last written here for this purpose, by name."""
        found = {}
        with suppress(OSError):
            for line in (self.folder / LEDGER).read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # cut off by a full disk
                    name, purpose, digest = json.loads(line)
                    if purpose == self.purpose:
                        found[name] = digest
        return found

    def finished_without_digest(self, name: str) -> float | None:
        """If a file is known to be ours by other signs, the time by which it had been written."""
        return None

    def digest(self, path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def note(self, staged: Mapping[str, Path]) -> None:
        """Just before files take their places, so that a full disk cannot leave them unclaimed."""
        lines = (json.dumps([name, self.purpose, self.digest(staged[name])]) for name in staged)
        with (self.folder / LEDGER).open("a", encoding="ascii") as ledger:
            ledger.write("".join(f"\n{line}" for line in lines))

    def write(self, files: Mapping[str, bytes], stale: Iterable[str] = ()) -> None:
        with self.staging() as stage:
            for name, content in files.items():
                stage.add(name, [content])
            stage.commit(stale)

    def write_rerun(self, name: str, content: bytes, has_failures: bool) -> None:
        """What is made from only some of its inputs does not take an earlier result away."""
        path = self.folder / name
        if has_failures and path.is_file() and path.read_bytes() != content:
            point_out(self.set_aside([name]))
        self.write({name: content})

    @contextmanager
    def staging(self) -> Iterator["Stage"]:
        """Nothing changes unless the stage is committed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        stage = Stage(self)
        try:
            yield stage
        finally:
            for path in stage.paths.values():
                path.unlink(missing_ok=True)

    def remove(self, names: Collection[str]) -> None:
        self.check(names)
        for name in names:
            (self.folder / name).unlink(missing_ok=True)

    def set_aside(self, names: Collection[str]) -> list[Path]:
        """Rename those that exist, as best.yaml to best.earlier-1.yaml."""
        self.check(names)
        paths = [self.folder / name for name in names if (self.folder / name).exists()]
        for number in itertools.count(1):
            targets = [path.with_stem(f"{path.stem}.earlier-{number}") for path in paths]
            if not any(map(os.path.lexists, targets)):
                break
        return [path.rename(target) for path, target in zip(paths, targets)]

    @contextmanager
    def locked(self) -> Iterator[Journal]:
        """Keep other runs out of the folder. The journal stays unless the block ends well."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / _LOCK, timeout=0)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise UsageError(
                f"Another run is writing to {self.folder}. Wait for it, or write elsewhere."
            ) from None
        except OSError as error:
            raise UsageError(f"{self.folder}: cannot be written: {error.strerror}.") from None
        try:
            yield Journal(self.folder / _JOURNAL)
            (self.folder / _JOURNAL).unlink(missing_ok=True)
        finally:
            with suppress(OSError):
                (self.folder / _LOCK).unlink()
            lock.release()


class Stage:
    """Files under hidden names, waiting to take their places together."""

    def __init__(self, owner: Owner) -> None:
        self.owner = owner
        self.paths: dict[str, Path] = {}

    def open(self, name: str) -> BinaryIO:
        self.paths[name] = self.owner.folder / hidden_name()
        return self.paths[name].open("xb")

    def add(self, name: str, pieces: Iterable[bytes]) -> None:
        with self.open(name) as file:
            file.writelines(pieces)

    def commit(self, stale: Iterable[str] = ()) -> None:
        """`stale` names the earlier result's files. Those that are not replaced are deleted."""
        folder, gone = self.owner.folder, [name for name in stale if name not in self.paths]
        self.owner.check([*(name for name in self.paths if not self._is_there(name)), *gone])
        with uninterrupted():
            self.owner.note(self.paths)
            for name in gone:
                (folder / name).unlink(missing_ok=True)
            for name, path in self.paths.items():
                path.replace(folder / name)

    def _is_there(self, name: str) -> bool:
        """Nothing is lost by writing the same bytes again, whoever wrote them."""
        old, new = self.owner.folder / name, self.paths[name]
        is_alike = old.is_file() and old.stat().st_size == new.stat().st_size
        return is_alike and old.read_bytes() == new.read_bytes()


def point_out(set_aside: Iterable[Path]) -> None:
    names = ", ".join(map(str, set_aside))
    logging.getLogger("flowseg").warning(f"The earlier results stay, as {names}")


def hidden_name() -> str:
    return f".flowseg-{uuid.uuid4().hex}"


@contextmanager
def uninterrupted() -> Iterator[None]:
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
