"""Walking folders, and naming one place from another."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path


def walk(
    top: Path, wanted: Callable[[str], bool] = lambda name: True
) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder with its files, sorted and in depth. Links are followed, to each folder once."""
    visited = set()
    for folder, subfolders, names in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(filter(wanted, subfolders))
        yield Path(folder), [Path(folder, name) for name in sorted(filter(wanted, names))]


def seen_from(resolved_folder: Path, path: Path) -> str:
    """A relative path where there is one, so that data and results can be moved together."""
    target = path.resolve()
    try:
        return Path(os.path.relpath(target, resolved_folder)).as_posix()
    except ValueError:  # another drive
        return target.as_posix()
