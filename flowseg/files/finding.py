"""From files, folders and patterns to a list of pictures, and their partners by name."""

import glob
import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from flowseg.errors import InputError, UsageError
from flowseg.files.formats import SUFFIXES

PathLike = str | os.PathLike[str]


def find_files(
    given: PathLike | Iterable[PathLike],
    *,
    never: Callable[[Path], bool],
    unless_named: Callable[[Path], bool],
) -> list[Path]:
    """Each file once, in the order given. Folders are searched in depth, but not hidden ones.

    A name that matches nothing is kept, and so reported like any unreadable file, unless no name
    matches anything.
    """
    paths = [given] if isinstance(given, str | os.PathLike) else list(given)
    if not all(isinstance(each, str | os.PathLike) for each in paths):
        raise UsageError("Many pictures are given as files, folders or patterns, not as arrays.")
    entries = list(map(str, paths))
    found: dict[str, Path] = {}
    barren = []
    for entry in entries:
        named = [file for file in _named_by(entry) if not never(file)]
        files = [file for file in named if file == Path(entry) or not unless_named(file)]
        barren += [] if files else [entry]
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    names = ", ".join(barren) or "the inputs"
    nothing = f"There are no pictures in {names}. Results of earlier runs do not count."
    if not found:
        raise UsageError(nothing)
    if not any(map(os.path.exists, found)):  # before a typo can replace a whole batch's summary
        raise InputError("\n".join(f"{path}: no such file or folder." for path in found.values()))
    if barren:
        logging.getLogger("flowseg").warning(nothing)
    return list(found.values())


def _named_by(entry: str) -> Iterator[Path]:
    is_pattern = glob.escape(entry) != entry and not Path(entry).exists()
    matches = sorted(glob.glob(entry, recursive=True)) if is_pattern else []  # noqa: PTH207
    for path in map(Path, matches or [entry]):
        if path.is_dir():
            yield from (file for file in _walk(path) if file.suffix.lower() in SUFFIXES)
        elif not matches or path.suffix.lower() in SUFFIXES:
            yield path


def _walk(top: Path) -> Iterator[Path]:
    visited = set()
    for folder, subfolders, names in os.walk(top, followlinks=True):
        if os.path.realpath(folder) in visited:  # through a link
            subfolders.clear()
            continue
        visited.add(os.path.realpath(folder))
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


class Partners:
    """One file for all pictures, or a folder of files that are paired with them by stem."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        if not (os.fspath(path) and self.path.exists()):
            raise UsageError(f'There is no such file or folder: "{path}".')
        self.is_folder = self.path.is_dir()
        self.by_stem: dict[str, list[Path]] = defaultdict(list)
        for file in _walk(self.path) if self.is_folder else ():
            if file.suffix.lower() in (*SUFFIXES, ".mat"):
                self.by_stem[file.stem].append(file)

    def holds(self, file: Path) -> bool:
        """Whether a file is one of the partners."""
        candidates = self.by_stem.get(file.stem, ()) if self.is_folder else [self.path]
        return any(file.resolve() == candidate.resolve() for candidate in candidates)

    def of(self, picture: Path, *, has_namesakes: bool = False) -> Path:
        """Where a stem repeats, on either side, the subfolders must agree, and then the suffix."""
        if not self.is_folder:
            return self.path
        candidates = self.by_stem.get(picture.stem, [])
        alike = [file for file in candidates if self._has_subfolder_of(file, picture)]
        candidates = alike if has_namesakes else alike or candidates
        candidates = [file for file in candidates if file.name == picture.name] or candidates
        if len(candidates) != 1:
            count = "several files" if candidates else "no file"
            where = " in a subfolder like the picture's" * has_namesakes
            raise InputError(f'{picture}: {self.path} has {count} named "{picture.stem}"{where}.')
        return candidates[0]

    def _has_subfolder_of(self, file: Path, picture: Path) -> bool:
        parts = file.parent.relative_to(self.path).parts
        return bool(parts) and picture.absolute().parent.parts[-len(parts) :] == parts
