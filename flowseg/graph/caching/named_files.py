"""The identities of the files and folders that a node's settings lead to."""

import hashlib
import stat
import time
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from flowseg.base.paths import walk
from flowseg.graph.caching.codec import digest_json
from flowseg.graph.plan import Task
from flowseg.graph.settings import with_paths

_SETTLED_NANOSECONDS = 3 * 10**9
"""A file's times are too coarse to show a change that follows another sooner than this."""


def identities(task: Task) -> dict[str, Any]:
    """The settings that hold paths, with each path as its last name and its content's digest.

    The name counts, since readers go by suffixes and people put meaning into stems. Files that the
    node fetches are under "fetched files", which no setting can be called.
    """

    def identity(path: Path) -> str:
        return f"{path.name} ({digest_of(path)})"

    found = {
        name: with_paths(task.settings_json[name], task.paths, identity)
        for name in task.node.path_settings
    }
    if task.node.fetches:
        found["fetched files"] = [identity(path) for path in task.fetched()]
    return found


def contents_of(path: Path) -> Iterator[tuple[str, Path]]:
    """What is in a folder, in depth, by relative name. A file has only itself, named "."."""
    if path.is_file():
        yield ".", path
    for folder, files in walk(path):
        for entry in (folder, *files):
            yield entry.relative_to(path).as_posix(), entry


def digest_of(path: Path) -> str:
    if not path.exists():
        return "missing"
    parts = [(name, _file_digest(entry)) for name, entry in contents_of(path)]
    return digest_json(parts or time.time_ns())[:32]  # a pipe or a device is never the same


def _file_digest(path: Path) -> str:
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):
            return ""
        age = time.time_ns() - max(found.st_ctime_ns, found.st_mtime_ns)
        stamp = found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
        if age > _SETTLED_NANOSECONDS:
            return _hashed(path, stamp)
        return _hashed.__wrapped__(path, stamp)
    except OSError:
        return "unreadable"


@lru_cache(maxsize=4096)
def _hashed(path: Path, stamp: tuple[int, ...]) -> str:
    """Once for a batch, since a model's weights can be large."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
