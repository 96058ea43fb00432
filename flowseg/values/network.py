from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.base.arrays import Floats, Ids, read_only
from flowseg.graph.value import Laws, Value, array_of
from flowseg.kernels.networks import choose_labels, score_points
from flowseg.values.channels import are_names


class Network(Value):
    """A classifier with one layer of hidden units. The class with the highest score wins.

    The scores of a vector x are `output @ [max(hidden @ [x, 1], 0), 1]`: logarithms of the
    classes' probabilities, up to a constant.
    """

    hidden: Floats = array_of(np.float32)
    """Units × the channels and then a bias."""
    output: Floats = array_of(np.float32)
    """Classes × the units and then a bias."""
    channels: tuple[str, ...]
    labels: tuple[int, ...]
    """Of each class."""

    def __len__(self) -> int:
        return len(self.labels)

    def layout(self) -> Laws:
        yield "channels have distinct names", are_names(self.channels)
        yield "units weigh each channel", self.hidden.shape[1:] == (len(self.channels) + 1,)
        yield "classes weigh each unit", self.output.shape == (len(self), len(self.hidden) + 1)
        yield "it has units and classes", len(self.hidden) > 0 and len(self) > 0
        yield "labels are distinct", len(set(self.labels)) == len(self)
        yield "labels are from 1 to 65,535", all(0 < label < 2**16 for label in self.labels)

    def laws(self) -> Laws:
        yield "it is finite", np.isfinite(self.hidden).all() and np.isfinite(self.output).all()

    def scores(self, planar: NDArray[Any]) -> Floats:
        """Classes × points, from channels × points."""
        scores = np.empty((len(self), planar.shape[1]), np.float32)
        score_points(self.hidden, self.output, self._checked(planar), scores)
        return scores

    def probabilities(self, planar: NDArray[Any]) -> Floats:
        scores = self.scores(planar)
        odds = np.exp(scores - scores.max(axis=0))
        return np.asarray(odds / odds.sum(axis=0))

    def decide(self, planar: NDArray[Any]) -> Ids:
        """The label of each column of a channels × points array."""
        ids = np.empty(planar.shape[1], np.int32)
        choose_labels(self.scores(planar), np.array(self.labels, np.int32), ids)
        return ids

    def _checked(self, planar: NDArray[Any]) -> Floats:
        if len(planar) != len(self.channels):
            raise ValueError(f"Expected {len(self.channels)} rows, one for each channel.")
        return read_only(planar, np.float32)

    def _repr_html_(self) -> str:
        sizes = len(self.channels), len(self.hidden), len(self)
        return "<p>A network of {} channels, {} units and {} classes</p>".format(*sizes)
