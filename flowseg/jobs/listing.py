"""The pictures that a caller gives: files, or what is in memory."""

import copy
import os
from collections.abc import Collection, Iterable, Mapping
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


def is_several(given: Any) -> bool:
    return isinstance(given, Iterable) and not (is_path(given) or isinstance(given, InMemory))


def collected(several: Iterable[Any]) -> list[Any] | dict[str, Any]:
    """As a list, or as a dict by name."""
    if isinstance(several, Mapping):
        by_name = {str(name): each for name, each in several.items()}
        if len(by_name) < len(several):
            raise UsageError('Two keys of a dict make the same name, as 1 and "1" do.')
        return by_name
    if isinstance(several, Collection):
        return list(several)
    # A camera's frames, or a file's pages, may come as one object that is filled again each time.
    return [
        each.copy() if isinstance(each, PIL.Image.Image) else copy.deepcopy(each)
        for each in several
    ]


def entries_of(pictures: Any, stacks: bool = True) -> list[Any] | dict[str, Any]:
    """One for each picture, folder or pattern. With `stacks`, an array of four axes is several."""
    is_stack = stacks and isinstance(pictures, np.ndarray) and pictures.ndim == 4
    return collected(pictures) if is_stack or is_several(pictures) else [pictures]


def listed_in_memory(entries: list[Any] | dict[str, Any]) -> list[Listed]:
    if isinstance(entries, dict):
        listed = [Listed(name, given) for name, given in entries.items()]
    else:
        listed = [Listed(f"picture-{n}", given, False) for n, given in enumerate(entries, 1)]
    if not listed:
        raise UsageError("There are no pictures.")
    for each in listed:
        if not isinstance(each.given, InMemory):
            raise UsageError(
                f"{each.name} is {each.given!r:.40}. Give a list of files, folders and patterns, "
                "or else a list or a dict of arrays, Pillow images or values."
            )
    return listed


def as_file_name(name: str) -> Path:
    """What a picture in memory is paired as. Only a picture's suffix is no part of its stem."""
    return Path(name if Path(name).suffix.lower() in (*SUFFIXES, ".array") else f"{name}.array")
