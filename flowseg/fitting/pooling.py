"""The samples or lessons of many pictures as one, in bounded memory."""

from collections.abc import Sequence

import numpy as np

from flowseg.errors import InputError
from flowseg.toolkit.cells import united
from flowseg.values import Lessons, Samples


class SamplePool:
    """Unites samples by cell. Cells are `cell` resolutions wide, and double if too many."""

    def __init__(self, cell: float = 1.0, most_cells: int = 200_000) -> None:
        self._parts: list[Samples] = []
        self._most_cells, self._cell = most_cells, cell

    def add(self, samples: Samples) -> None:
        if self._parts and samples.channels != self._parts[0].channels:
            raise InputError("Samples with different channels cannot be pooled.")
        self._parts.append(samples)
        if len(self._parts) > 64 or sum(map(len, self._parts[1:])) > self._most_cells:
            self.samples()

    def samples(self) -> Samples:
        pooled = self._parts[0].replace(
            points=np.concatenate([part.points for part in self._parts]),
            counts=np.concatenate([part.counts for part in self._parts]),
        )
        while len(pooled := united(pooled, self._cell)) > self._most_cells:
            self._cell *= 2
        self._parts = [pooled]
        return pooled


def thinned(lessons: Lessons, most: int) -> Lessons:
    """About `most` rows at most, which stand for the same pixels of each class."""
    step = -(-len(lessons) // max(most, 1))
    if step <= 1:
        return lessons
    counts, kept = lessons.counts.copy(), []
    for label in np.unique(lessons.ids):
        rows = np.flatnonzero(lessons.ids == label)
        counts[rows[::step]] = lessons.counts[rows].sum() / len(rows[::step])
        kept += rows[::step].tolist()
    return lessons.replace(points=lessons.points[kept], ids=lessons.ids[kept], counts=counts[kept])


def in_common_ids(parts: Sequence[Lessons]) -> list[Lessons]:
    """Each picture numbers the colours that it has. Give each colour one id in all of them."""
    if not any(part.colours for part in parts):
        return list(parts)
    # Strokes that happen to be all grey or white were read as ids.
    palettes = [
        {k: part.colours[k - 1] if part.colours else "#" + f"{k:02x}"[:2] * 3 for k in part.labels}
        for part in parts
    ]
    colours = tuple(sorted({colour for palette in palettes for colour in palette.values()}))
    renumbered = []
    for part, palette in zip(parts, palettes):
        table = np.zeros(max(palette, default=0) + 1, np.int32)
        table[list(palette)] = [colours.index(colour) + 1 for colour in palette.values()]
        renumbered.append(part.replace(ids=table[part.ids], colours=colours))
    return renumbered


def joined(parts: Sequence[Lessons]) -> Lessons:
    if any(part.channels != parts[0].channels for part in parts):
        raise InputError("Pictures with different channels cannot be pooled.")
    rows = "points", "ids", "counts"
    return parts[0].replace(**{n: np.concatenate([getattr(p, n) for p in parts]) for n in rows})
