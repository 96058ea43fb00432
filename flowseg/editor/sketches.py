"""Each picture's examples: those of any file, with the strokes on top."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from flowseg.base.arrays import Ids
from flowseg.drawing import rasters
from flowseg.editor.album import Album
from flowseg.editor.workspace import Painted, TaughtClass, Work
from flowseg.errors import UsageError
from flowseg.files.examples import MOST_CLASSES
from flowseg.files.file import File
from flowseg.files.finding import PathLike
from flowseg.files.pairing import NoPartnerError, Partners
from flowseg.files.reading import read_examples
from flowseg.fitting.lessons import in_common_ids
from flowseg.values import Examples


class _Stored(NamedTuple):
    file: File
    labels: Ids
    """The class of each of its ids."""


class Sketches:
    def __init__(self, album: Album, examples: PathLike | None, names: dict[int, str]) -> None:
        self._folder, self._names = examples, names
        self.stored: dict[int, _Stored] = {}
        self._colours: dict[int, str] = {}
        self.unpaired: list[Path] = []
        """The files of examples that no picture goes with."""
        if examples:
            self._read(album, Partners(examples))
        self._drawn = lru_cache(maxsize=4)(self._draw)

    def _read(self, album: Album, partners: Partners) -> None:
        if not partners.is_folder and len(album.paths) > 1:
            raise UsageError("Each picture has its own examples. Give a folder of them.")
        partners.expect(album.paths)
        files, swatches = {}, []
        for index, path in enumerate(album.paths):
            with suppress(NoPartnerError):
                files[index] = File.under(album.reading, partners.of(path), is_partner=True)
                examples = read_examples(files[index])
                swatches.append(examples.replace(ids=np.array([[0, *examples.labels]])))
        common, self._colours = in_common_ids(swatches)
        for index, own, shared in zip(files, swatches, common):
            labels = np.zeros(own.highest + 1, np.int32)
            labels[own.ids[0]] = shared.ids[0]
            self.stored[index] = _Stored(files[index], labels)
        self.unpaired = sorted({*partners.files} - {Path(file.path) for file in files.values()})

    def pair_again(self, album: Album) -> None:
        """After a picture is dropped in. Only saved examples have labels that cannot change."""
        if self._folder and self._names:
            self._read(album, Partners(self._folder))
            self._drawn.cache_clear()

    @property
    def _stored_labels(self) -> set[int]:
        drawn = {label for each in self.stored.values() for label in each.labels.tolist()}
        return {*drawn, *self._names} - {0}

    def first_classes(self) -> tuple[TaughtClass, ...]:
        return tuple(map(self._class, sorted(self._stored_labels or {1, 2})))

    def new_class(self, work: Work) -> TaughtClass:
        """Under a label that nothing was ever painted in."""
        if len(work.classes) >= MOST_CLASSES:
            raise UsageError(f"There may be {MOST_CLASSES} classes.")
        used = {each.label for each in work.classes} | {each.stroke.label for each in work.strokes}
        return self._class(max({0, *used, *self._stored_labels}) + 1)

    def _class(self, label: int) -> TaughtClass:
        colour = f"#{rasters.distinct_colours(np.array([label])).tobytes().hex()}"
        name = self._names.get(label, f"class {label}")
        return TaughtClass(label, name, self._colours.get(label, colour))

    def pictures(self, work: Work) -> list[int]:
        """Those that have examples."""
        return sorted({*self.stored, *(each.picture for each in work.strokes)})

    def of(self, work: Work, picture: int) -> Examples | None:
        strokes = tuple(each for each in work.strokes if each.picture == picture)
        if not (strokes or picture in self.stored):
            return None
        return self._drawn(picture, strokes, tuple(each.label for each in work.classes))

    def _draw(self, picture: int, strokes: tuple[Painted, ...], kept: tuple[int, ...]) -> Examples:
        if stored := self.stored.get(picture):
            ids = read_examples(stored.file).relabelled(stored.labels).ids
        else:
            ids = np.zeros(strokes[0].shape, np.int32)
        examples = Examples(ids).painted(each.stroke for each in strokes)
        labels = np.arange(examples.highest + 1)
        return Examples(examples.relabelled(labels * np.isin(labels, kept)).ids)
