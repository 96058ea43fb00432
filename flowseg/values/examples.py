"""What a user shows of each class, and the features of those pixels."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from flowseg import drawing
from flowseg.base.arrays import Doubles, Floats, Ids
from flowseg.graph.value import Laws, Value, array_of
from flowseg.kernels.brush import paint_stroke
from flowseg.values.channels import are_names
from flowseg.values.labels import Labels


class Stroke(NamedTuple):
    """A round brush along some points (x, y), where the first pixel's centre is at 0.5."""

    label: int
    """0 erases."""
    radius: float
    points: Sequence[tuple[float, float]]


class Examples(Labels):
    """The classes of some pixels, or of all. 0 is unlabelled."""

    colours: tuple[str, ...] = ()
    """Those of ids 1, 2 and so on, such as "#ff0000", if they were drawn in colours."""
    are_ids: bool = True
    """False if the ids only number this picture's colours."""

    @property
    def labels(self) -> tuple[int, ...]:
        """The classes that have examples, in order."""
        return tuple((np.flatnonzero(self.counts()[1:]) + 1).tolist())

    def laws(self) -> Laws:
        yield from super().laws()
        yield "each id has a colour, or none has", not 0 < len(self.colours) < self.highest

    def painted(self, strokes: Iterable[Stroke]) -> Self:
        """With the pixels whose centres each stroke covers set to its label."""
        ids = self.ids.copy()
        for label, radius, points in strokes:
            paint_stroke(ids, np.array(points, np.float64).reshape(-1, 2), float(radius), label)
        return self.replace(ids=ids)


class Lessons(Value):
    """What a classifier learns from: pixels' features as rows, each with its class.

    Rows of class 0 are drawn from the unlabelled pixels. They tell how common each class is.
    """

    points: Floats = array_of(np.float32)
    ids: Ids = array_of(np.int32)
    counts: Doubles = array_of(np.float64)
    """How many pixels each row stands for."""
    channels: tuple[str, ...]
    resolution: tuple[float, ...]
    spacings: tuple[float, ...]
    """Of each channel's grid, in pixels."""
    finer: tuple[int, ...]
    """For each channel, the place of the one that it blurs, or -1."""
    of_edges: tuple[str, ...] = ()
    """As in Layered."""
    colours: tuple[str, ...] = ()
    are_ids: bool = True
    """Both as in Examples."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def labels(self) -> tuple[int, ...]:
        """The classes that have examples, in order."""
        return tuple(np.unique(self.ids[self.ids > 0]).tolist())

    def layout(self) -> Laws:
        size = len(self.channels)
        yield "channels have distinct names", are_names(self.channels)
        yield "points are rows × channels", self.points.shape == (len(self.ids), size)
        yield "each row has a count", self.counts.shape == self.ids.shape
        described = self.resolution, self.spacings, self.finer
        yield "each channel is described", all(len(part) == size for part in described)

    def laws(self) -> Laws:
        yield "points are finite", np.isfinite(self.points).all()
        yield "ids are not negative", (self.ids >= 0).all()
        yield "counts are positive", (self.counts > 0).all()

    def png(self, context: Sequence[Value] = ()) -> bytes:
        """The examples, in the first three channels."""
        points = self.points[self.ids > 0, :3].astype(np.float64)
        counts = np.ones(len(points))
        return drawing.plots.feature_space(points, counts, self.channels[:3], self.resolution[:3])
