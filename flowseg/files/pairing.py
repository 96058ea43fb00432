"""Finding each picture's mask or truth by name."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from flowseg.errors import InputError, UsageError
from flowseg.files.finding import PathLike, files_in
from flowseg.files.formats import SUFFIXES


class NoPartnerError(InputError):
    """A picture has no mask, truth or examples."""


def cores_of(stem: str) -> Iterator[str]:
    """A name with words taken off one end, as "x" is of "x_mask" and of "mask_x".

    A number is not such a word: "x_2" is another picture than "x".
    """
    for gap in re.finditer(r"[-_. ]+", stem):
        before, after = stem[: gap.start()], stem[gap.end() :]
        if before and re.match(r"\d*[^\W\d_]", after):
            yield before
        if after and re.search(r"[^\W\d_]\d*$", before):
            yield after


class Partners:
    """One file for all pictures, or a folder of files that are paired with them by stem."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        if not (os.fspath(path) and self.path.exists()):
            raise UsageError(f'There is no such file or folder: "{path}".')
        self.is_folder = self.path.is_dir()
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_core: dict[str, list[Path]] = defaultdict(list)
        for file in files_in(self.path) if self.is_folder else ():
            if file.suffix.lower() in (*SUFFIXES, ".mat"):
                self._by_stem[file.stem].append(file)
                for core in set(cores_of(file.stem)):
                    self._by_core[core].append(file)
        self._pictures: dict[str, list[Path]] = {}
        self._pictures_in = cache(_pictures_in)

    def expect(self, pictures: Iterable[Path]) -> None:
        """Take note of the whole batch, so that no picture gets what is another's."""
        self._pictures = _by_stem(pictures if self.is_folder else ())

    @property
    def files(self) -> list[Path]:
        """All that its folder offers."""
        return [file for files in self._by_stem.values() for file in files]

    def holds(self, file: Path) -> bool:
        """Whether a file is one of the partners."""
        candidates = self._by_stem.get(file.stem, ()) if self.is_folder else [self.path]
        return any(_is_same(file, candidate) for candidate in candidates)

    def of(self, picture: Path) -> Path:
        """Where a stem repeats, on either side, the subfolders must agree, and then the suffix."""
        if not self.is_folder:
            return self.path
        exact = self._by_stem.get(picture.stem, [])
        longer = (
            f for f in self._by_core.get(picture.stem, ()) if not self._is_anothers(f, picture)
        )
        has_namesakes = len({each.parent for each in self._pictures.get(picture.stem, ())}) > 1
        candidates: list[Path] = []
        for group in ((file for file in exact if not _is_same(file, picture)), longer, exact):
            candidates = candidates or self._nearest(list(group), picture, has_namesakes)
        if len(candidates) > 1:
            names = ", ".join(file.relative_to(self.path).as_posix() for file in candidates[:4])
            raise InputError(f"{picture}: {self.path} has several files for it: {names}.")
        if not candidates:
            where = " in a subfolder like the picture's" if has_namesakes else ""
            raise NoPartnerError(
                f'{picture}: {self.path} has no file named "{picture.stem}"{where}.'
            )
        return candidates[0]

    def _nearest(self, files: list[Path], picture: Path, has_namesakes: bool) -> list[Path]:
        alike = [file for file in files if self._has_subfolder_of(file, picture)]
        files = alike if has_namesakes else alike or files
        return [file for file in files if file.name == picture.name] or files

    def _has_subfolder_of(self, file: Path, picture: Path) -> bool:
        parts = file.parent.relative_to(self.path).parts
        return bool(parts) and picture.absolute().parent.parts[-len(parts) :] == parts

    def _is_anothers(self, file: Path, picture: Path) -> bool:
        """Whether a picture of the batch, or one beside this one, fits the file as well."""
        rivals = {file.stem, *cores_of(file.stem)} - {picture.stem, *cores_of(picture.stem)}
        return any(
            not _is_same(other, file)
            for pictures in (self._pictures, self._pictures_in(picture.parent))
            for stem in rivals
            for other in pictures.get(stem, ())
        )


def _is_same(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def _by_stem(files: Iterable[Path]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for file in files:
        found[file.stem].append(file)
    return found


def _pictures_in(folder: Path) -> dict[str, list[Path]]:
    with suppress(OSError):
        return _by_stem(file for file in folder.iterdir() if file.suffix.lower() in SUFFIXES)
    return {}
