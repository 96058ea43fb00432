from collections.abc import Sequence
from typing import Any

import numpy as np

from flowseg import drawing
from flowseg.base.arrays import Doubles, Mask
from flowseg.errors import InputError
from flowseg.graph.value import Laws, Value, array_of
from flowseg.values.channels import are_names
from flowseg.values.samples import Samples


class Seeds(Value):
    """Starting points for classes, each with the number of pixels that it is worth.

    A peak in one plane of a larger space is `known` only in that plane's channels. None means that
    every seed is known in all channels.
    """

    points: Doubles = array_of(np.float64)
    weights: Doubles = array_of(np.float64)
    channels: tuple[str, ...]
    known: Mask | None = array_of(np.bool_, default=None)

    def __len__(self) -> int:
        return len(self.weights)

    def layout(self) -> Laws:
        yield "channels have distinct names", are_names(self.channels)
        yield (
            "points are seeds × channels, each with a weight",
            self.points.shape == (self.weights.size, len(self.channels)) and self.weights.ndim == 1,
        )
        yield (
            "known is shaped like points",
            self.known is None or self.known.shape == self.points.shape,
        )

    def laws(self) -> Laws:
        yield "points are finite", np.isfinite(self.points).all()
        yield "weights are not negative", (np.isfinite(self.weights) & (self.weights >= 0)).all()

    @property
    def known_channels(self) -> Mask:
        """`known` as an array, also where it is None."""
        return np.ones(self.points.shape, np.bool_) if self.known is None else self.known

    def take(self, indices: Any) -> "Seeds":
        known = None if self.known is None else self.known[indices]
        return Seeds(self.points[indices], self.weights[indices], self.channels, known)

    def starts_for(self, samples: Samples) -> Doubles:
        """The points, after checking that a fit of these samples can start from them."""
        if not self.known_channels.all():
            raise InputError("the seeds lie in separate planes. Join them with synthesise_3d.")
        if len(samples) and not len(self):
            raise InputError("there are no seeds to start from.")
        return self.points

    def marks(self) -> Doubles:
        """The points for a plot, NaN where unknown."""
        return np.where(self.known_channels, self.points, np.nan)

    def png(self, context: Sequence[Value] = ()) -> bytes:
        under = (v for v in context if isinstance(v, Samples) and v.channels == self.channels)
        shown = next(under, Samples.none(self.channels))
        return drawing.plots.feature_space(
            shown.points, shown.counts, self.channels, shown.resolution, seeds=self.marks()
        )
