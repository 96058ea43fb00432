"""From files, folders and patterns to a list of pictures."""

import glob
import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from flowseg.base.paths import walk
from flowseg.errors import InputError, UsageError
from flowseg.files.formats import SUFFIXES

PathLike = str | os.PathLike[str]

# The thumbnails, bins and snapshots of network drives, archives and Windows.
_HOUSEKEEPING = {
    *("@eadir", "@__thumb", "@recycle", "@recently-snapshot", "#recycle", "#snapshot"),
    *("__macosx", "$recycle.bin", "system volume information"),
}


def find_files(
    entries: Iterable[PathLike],
    *,
    never: Callable[[Path], bool],
    unless_named: Callable[[Path], bool],
    suffixes: Collection[str] = SUFFIXES,
) -> list[Path]:
    """Each file once, in the order given. Folders are searched in depth, but not hidden ones.

    A name that matches nothing is kept, and so reported like any unreadable file, unless no name
    matches anything.
    """
    found: dict[str, Path] = {}
    barren = []
    for entry in map(str, entries):
        named = [file for file in _named_by(entry, suffixes) if not never(file)]
        files = [file for file in named if file == Path(entry) or not unless_named(file)]
        if not files:
            barren.append(entry)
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


def _named_by(entry: str, suffixes: Collection[str]) -> Iterator[Path]:
    is_pattern = glob.escape(entry) != entry and not Path(entry).exists()
    matches = sorted(glob.glob(entry, recursive=True)) if is_pattern else []  # noqa: PTH207
    unnamed = _HOUSEKEEPING - {part.lower() for part in Path(entry).parts}
    for path in map(Path, matches or [entry]):
        if any(part.lower() in unnamed for part in path.parts):
            continue
        if path.is_dir():
            yield from (file for file in files_in(path) if file.suffix.lower() in suffixes)
        elif not matches or path.suffix.lower() in suffixes:
            yield path


def files_in(top: Path) -> Iterator[Path]:
    for _, files in walk(top, _is_users):
        yield from files


def _is_users(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _HOUSEKEEPING
