"""Values for judging a segmentation."""

from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from flowseg.base.arrays import Bytes, Doubles, Ids, Integers, Mask, read_only
from flowseg.drawing import rasters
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

    @cached_property
    def boundaries(self) -> Mask:
        """Of each segmentation."""
        return read_only(self.boundary_of(self.ids), None)

    def boundary_of(self, ids: Ids) -> Mask:
        """The scored pixels whose id differs from a scored one to the right or below."""
        edge = np.zeros(ids.shape, np.bool_)
        across, down = (np.s_[..., :-1], np.s_[..., 1:]), (np.s_[..., :-1, :], np.s_[..., 1:, :])
        for here, there in (across, down):
            differs = ids[here] != ids[there]
            if self.mask is not None:
                differs &= self.mask[here] & self.mask[there]
            edge[here] |= differs
        return edge

    def first(self) -> Labels:
        """The first segmentation, with its ids raised by 1 so that none is drawn as rejected."""
        return Labels((self.ids[0] + 1) * self.valid, self.mask)

    def drawn(self, pick: rasters.Pick) -> Bytes:
        return self.first().drawn(pick)


class Contingency(NamedTuple):
    """An entry for each label and each region of one truth that share any pixels."""

    labels: Integers
    pixels: Doubles
    rows: Integers
    """The entry's true region, numbered from 0 without gaps."""
    columns: Integers
    """Its label, likewise."""
    region_sizes: Doubles
    """The whole area of its true region."""
    label_sizes: Doubles

    @classmethod
    def of(cls, labels: Integers, regions: Integers, shared: Integers) -> "Contingency":
        rows, columns = (np.unique(ids).searchsorted(ids) for ids in (regions, labels))
        pixels = shared.astype(np.float64)
        areas: Any = (np.bincount(places, pixels)[places] for places in (rows, columns))
        return cls(*(read_only(part, None) for part in (labels, pixels, rows, columns, *areas)))

    def intersections_over_unions(self) -> Doubles:
        return self.pixels / (self.label_sizes + self.region_sizes - self.pixels)


class Overlaps(Value):
    """Rows of (truth, label, region, pixels): all that region scores need."""

    entries: Integers = array_of(np.int64)

    def layout(self) -> Laws:
        yield "entries have four columns", self.entries.ndim == 2 and self.entries.shape[1] == 4

    def laws(self) -> Laws:
        yield "entries have pixels", (self.entries[:, 3] > 0).all()

    @cached_property
    def tables(self) -> tuple[Contingency, ...]:
        """One for each truth."""
        truths = self.entries[:, 0]
        return tuple(
            Contingency.of(*self.entries[truths == each, 1:].T) for each in np.unique(truths)
        )

    def _repr_html_(self) -> str:
        return f"<p>{len(self.entries)} overlaps with {len(self.tables)} truths</p>"


class Reruns(Value):
    """How a picture's labels changed with each of some invisible changes to it."""

    agreements: Doubles = array_of(np.float64)
    """The share of the pixels that kept their class."""
    classes_gained: Integers = array_of(np.int64)

    def layout(self) -> Laws:
        shapes = {self.agreements.shape, self.classes_gained.shape}
        yield "its arrays are vectors of one length", shapes == {(self.agreements.size,)}
        yield "there is a rerun", self.agreements.size > 0

    def laws(self) -> Laws:
        yield "shares lie in 0..1", ((self.agreements >= 0) & (self.agreements <= 1)).all()

    def _repr_html_(self) -> str:
        return f"<p>{', '.join(f'{share:.1%}' for share in self.agreements)} agree</p>"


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
