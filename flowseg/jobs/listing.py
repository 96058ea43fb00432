"""The pictures that a caller gives: files, or what is in memory."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL.Image

from flowseg.errors import UsageError
from flowseg.files.finding import PathLike
from flowseg.files.formats import SUFFIXES
from flowseg.values import Value

InMemory = np.ndarray | PIL.Image.Image | Value
Pictures = PathLike | InMemory | Iterable[PathLike] | Iterable[InMemory] | Mapping[str, InMemory]


class Listed(NamedTuple):
    name: str
    given: Any
    """A Path, or the picture itself."""
    is_named: bool = True
    """If not, its name only tells its place in a list."""

    @property
    def path(self) -> Path | None:
        return self.given if isinstance(self.given, Path) else None


def is_path(given: Any) -> bool:
    return isinstance(given, str | os.PathLike)


def holds_any_in_memory(given: Any) -> bool:
    if isinstance(given, Mapping):
        given = list(given.values())
    parts = given if isinstance(given, list | tuple) else [given]
    return any(isinstance(part, InMemory) for part in parts)


def entries_of(pictures: Any, stacks: bool = True) -> list[Any] | dict[str, Any]:
    """One for each picture, folder or pattern. With `stacks`, an array of four axes is several."""
    if isinstance(pictures, Mapping):
        return {str(name): picture for name, picture in pictures.items()}
    if stacks and isinstance(pictures, np.ndarray) and pictures.ndim == 4:
        return list(pictures)
    is_one = (
        is_path(pictures) or isinstance(pictures, InMemory) or not isinstance(pictures, Iterable)
    )
    return [pictures] if is_one else list(pictures)


def listed_in_memory(entries: list[Any] | dict[str, Any]) -> list[Listed]:
    if isinstance(entries, dict):
        listed = [Listed(name, given) for name, given in entries.items()]
    else:
        numbered = enumerate(entries, 1)
        listed = [Listed(f"picture-{number}", given, False) for number, given in numbered]
    if not listed or not all(isinstance(each.given, InMemory) for each in listed):
        raise UsageError(
            "Give pictures as files, folders and patterns, or else as arrays, Pillow images or "
            "values: in a list, or in a dict by name."
        )
    return listed


def as_file_name(name: str) -> Path:
    """What a picture in memory is paired as. Only a picture's suffix is no part of its stem."""
    return Path(name if Path(name).suffix.lower() in SUFFIXES else f"{name}.array")
