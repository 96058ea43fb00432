"""The samples of many pictures as one, in bounded memory."""

import numpy as np

from flowseg.errors import InputError
from flowseg.toolkit.cells import united
from flowseg.values import Samples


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
