"""Values for judging a segmentation."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from flowseg.arrays import Doubles, Ids, Integers, Mask
from flowseg.graph.value import Laws, Value, array_of
from flowseg.values.labels import Labels
from flowseg.values.raster import Raster


class Truth(Raster):
    """True segmentations, as segmentations × rows × columns. Masked pixels are not scored."""

    ids: Ids = array_of(np.int32)
    mask: Mask | None = array_of(np.bool_, default=None)

    @classmethod
    def from_labels(cls, labels: Labels) -> "Truth":
        return cls(labels.ids[None], labels.mask)

    @property
    def shape(self) -> tuple[int, int]:
        return self.ids.shape[1], self.ids.shape[2]

    def layout(self) -> Laws:
        yield "ids are segmentations × rows × columns", self.ids.ndim == 3 and len(self.ids) > 0
        yield from super().layout()

    def laws(self) -> Laws:
        yield "ids are not negative", self.ids.min() >= 0

    def first(self) -> Labels:
        """The first segmentation, with its ids raised by 1 so that none is drawn as rejected."""
        return Labels((self.ids[0] + 1) * self.valid, self.mask)

    def png(self, context: Sequence[Value] = ()) -> bytes:
        return self.first().png()


class Contingency(NamedTuple):
    """The pixels that each label shares with each region of one truth, where there are any."""

    labels: Integers
    regions: Integers
    pixels: Doubles

    def sizes(self, ids: Integers) -> Doubles:
        """For each entry, the whole area of its label or of its region."""
        places = np.unique(ids, return_inverse=True)[1]
        return np.asarray(np.bincount(places, self.pixels)[places], np.float64)

    def intersections_over_unions(self) -> Doubles:
        return self.pixels / (self.sizes(self.labels) + self.sizes(self.regions) - self.pixels)


class Overlaps(Value):
    """Rows of (truth, label, region, pixels): all that region scores need."""

    entries: Integers = array_of(np.int64)

    def layout(self) -> Laws:
        yield "entries have four columns", self.entries.ndim == 2 and self.entries.shape[1] == 4

    def laws(self) -> Laws:
        yield "entries have pixels", (self.entries[:, 3] > 0).all()

    def tables(self) -> Iterator[Contingency]:
        """One for each truth."""
        for truth in np.unique(self.entries[:, 0]):
            _, labels, regions, pixels = self.entries[self.entries[:, 0] == truth].T
            yield Contingency(labels, regions, pixels.astype(np.float64))

    def _repr_html_(self) -> str:
        return f"<p>{len(self.entries)} overlaps with {len(list(self.tables()))} truths</p>"


class Score(Value):
    """A number for one image. Over many, scores are averaged by weight; 0 means undefined here."""

    value: float
    better: Literal["higher", "lower", "neither"] = "higher"
    weight: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "value", float(self.value))
        object.__setattr__(self, "weight", float(self.weight))
        super().__post_init__()

    def laws(self) -> Laws:
        yield "a score is finite", np.isfinite(self.value)
        yield "its weight is not negative", 0 <= self.weight < np.inf
        yield "better is higher, lower or neither", self.better in ("higher", "lower", "neither")

    def _repr_html_(self) -> str:
        return f"<p>{self.value:.5g}</p>"
