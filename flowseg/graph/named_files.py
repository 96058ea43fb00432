"""Settings that are annotated `pathlib.Path`: files or folders that a node reads."""

import dataclasses
import hashlib
import stat
import time
import typing
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pydantic
import pydantic_core

from flowseg.graph.codec import digest_json
from flowseg.paths import walk

if TYPE_CHECKING:
    from flowseg.graph.node import AnyNode
    from flowseg.graph.plan import Task

_SETTLED_NANOSECONDS = 3 * 10**9
"""A file's times are too coarse to show a change that follows another sooner than this."""


def mentions_path(hint: Any, seen: tuple[Any, ...] = ()) -> bool:
    if not isinstance(hint, type):
        return any(mentions_path(part, seen) for part in typing.get_args(hint))
    if issubclass(hint, pydantic.BaseModel):
        parts = [field.annotation for field in hint.model_fields.values()]
    else:
        parts = list(getattr(hint, "__annotations__", {}).values())
    is_within = hint not in seen and any(mentions_path(part, (*seen, hint)) for part in parts)
    return issubclass(hint, Path) or is_within


def paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, pydantic.BaseModel) or dataclasses.is_dataclass(value):
        yield from paths_in(getattr(value, "__dict__", {}))
    elif isinstance(value, dict | list | tuple | set | frozenset):
        for part in value.values() if isinstance(value, dict) else value:
            yield from paths_in(part)


def _with_paths(data: Any, paths: Any, change: Callable[[Path], str]) -> Any:
    """JSON, with each text that is one of the paths changed."""
    if isinstance(data, dict):
        return {key: _with_paths(part, paths, change) for key, part in data.items()}
    if isinstance(data, list):
        return [_with_paths(part, paths, change) for part in data]
    return change(Path(data)) if isinstance(data, str) and Path(data) in paths else data


def anchored(node: "AnyNode", settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The settings that hold paths, made absolute, so that a saved pipeline works anywhere."""
    found = {}
    for name in settings.keys() & node.path_settings:
        with suppress(pydantic.ValidationError, RuntimeError):  # reported by the check
            adapter = pydantic.TypeAdapter(node.hints[name])
            paths = set(paths_in(adapter.validate_json(pydantic_core.to_json(settings[name]))))
            found[name] = _with_paths(
                settings[name], paths, lambda path: str((folder / path.expanduser()).absolute())
            )
    return found


def identities(task: "Task") -> dict[str, Any]:
    """The settings that hold paths, with each path as its last name and its content's digest.

    The name counts, since readers go by suffixes and people put meaning into stems.
    """
    return {
        name: _with_paths(
            task.settings_json[name], task.paths, lambda path: f"{path.name} ({_digest(path)})"
        )
        for name in task.node.path_settings
    }


def contents_of(path: Path) -> Iterator[tuple[str, Path]]:
    """What is in a folder, in depth, by relative name. A file has only itself, named "."."""
    if path.is_file():
        yield ".", path
    for folder, files in walk(path):
        for entry in (folder, *files):
            yield entry.relative_to(path).as_posix(), entry


def _digest(path: Path) -> str:
    if not path.exists():
        return "missing"
    parts = [(name, _file_digest(entry)) for name, entry in contents_of(path)]
    return digest_json(parts or time.time_ns())[:32]  # a pipe or a device is never the same


def _file_digest(path: Path) -> str:
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):
            return ""
        is_settled = (
            time.time_ns() - max(found.st_ctime_ns, found.st_mtime_ns) > _SETTLED_NANOSECONDS
        )
        stamp = found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
        return (_hashed if is_settled else _hashed.__wrapped__)(path, stamp)
    except OSError:
        return "unreadable"


@lru_cache(maxsize=4096)
def _hashed(path: Path, stamp: tuple[int, ...]) -> str:
    """Once for a batch, since a model's weights can be large."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
