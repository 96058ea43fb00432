import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from flowseg import drawing
from flowseg.base import threads
from flowseg.base.arrays import Doubles, Ids, axes_of, read_only
from flowseg.base.lanes import WIDTH
from flowseg.errors import InputError
from flowseg.graph.value import Laws, Value, array_of
from flowseg.kernels.gaussians import Discriminant, cheapest_components, whiten
from flowseg.values.channels import are_names
from flowseg.values.samples import Samples


class Mixture(Value):
    """Gaussian components, and the rule that decides between them. Label k is component k, from 1.

    Under the rule "nearest" only the means count; under "bayes", weights and covariances too. A
    point is rejected if its squared distance from the winner (Euclidean or Mahalanobis, by the
    rule) reaches that component's threshold. Weights sum to the share of pixels not rejected.
    """

    means: Doubles = array_of(np.float64)
    covariances: Doubles = array_of(np.float64)
    weights: Doubles = array_of(np.float64)
    channels: tuple[str, ...]
    rule: Literal["nearest", "bayes"] = "bayes"
    thresholds: Doubles | None = array_of(np.float64, default=None)
    converged: bool = True

    @classmethod
    def of_centres(
        cls, centres: Doubles, channels: tuple[str, ...], radius: float | None = None
    ) -> "Mixture":
        """Classes by the nearest centre, which reject what is `radius` or more from all."""
        count, size = centres.shape
        covariances = np.broadcast_to(np.eye(size), (count, size, size))
        thresholds = None if radius is None else np.full(count, radius * radius)
        return cls(centres, covariances, np.ones(count) / count, channels, "nearest", thresholds)

    def __len__(self) -> int:
        return len(self.weights)

    def layout(self) -> Laws:
        count, size = self.weights.size, len(self.channels)
        yield "channels have distinct names", are_names(self.channels)
        yield "weights are a vector", self.weights.ndim == 1
        yield "means are components × channels", self.means.shape == (count, size)
        yield "each component has a covariance", self.covariances.shape == (count, size, size)
        yield "the rule is nearest or bayes", self.rule in ("nearest", "bayes")
        yield "one threshold each", self.thresholds is None or self.thresholds.shape == (count,)

    def laws(self) -> Laws:
        yield "it is finite", np.isfinite(self.means).all() and np.isfinite(self.covariances).all()
        yield "weights are positive", (self.weights > 0).all()
        yield "weights sum to at most 1", self.weights.sum() <= 1 + 1e-6
        yield "covariances are symmetric", np.allclose(self.covariances, self.covariances.mT)
        yield "covariances are positive definite", (np.linalg.eigvalsh(self.covariances) > 0).all()
        yield "thresholds are positive", self.thresholds is None or (self.thresholds > 0).all()

    def discriminant(self) -> Discriminant:
        """Twice the discriminant function of Kotera's Eq. 18, or squared Euclidean distance."""
        whitenings, biases = np.zeros(self.covariances.shape), np.zeros(len(self))
        if self.rule == "nearest":
            whitenings += np.eye(len(self.channels))
        else:
            whiten(self.covariances, self.weights, whitenings, biases)
            if not math.isfinite(sum(biases.tolist())):
                raise InputError("A mixture needs positive weights and definite covariances.")
        return Discriminant(*[part.astype(np.float32) for part in (self.means, whitenings, biases)])

    def decide(self, planar: NDArray[Any], *, reject: bool = True) -> Ids:
        """The label of each column of a channels × points array, or 0 if it is rejected."""
        if len(planar) != len(self.channels):
            raise ValueError(f"Expected {len(self.channels)} rows, one for each channel.")
        if not len(self):
            return np.zeros(planar.shape[1], np.int32)
        if (count := planar.shape[1]) < WIDTH:
            return self.decide(np.pad(planar, ((0, 0), (0, WIDTH))), reject=reject)[:count]
        rule = self.discriminant()
        if self.rule == "nearest":
            rule = rule._replace(whitenings=rule.whitenings[:0])
        limits = rule.biases[:0]
        if reject and self.thresholds is not None:
            limits = rule.biases + self.thresholds.astype(np.float32)
        ids, axes = np.empty(planar.shape[1], np.int32), axes_of(len(planar))
        # A plain tuple, whose type Numba finds sooner.
        arguments = axes, read_only(planar, np.float32), tuple(rule), limits, ids
        threads.over_chunks(cheapest_components, ids.size, *arguments)
        return ids

    def png(self, context: Sequence[Value] = ()) -> bytes:
        """The feature space, before and after any rejection."""
        samples = Samples.none(self.channels)
        for value in reversed(context):
            if isinstance(value, Samples) and set(self.channels) <= set(value.channels):
                samples = value.select(self.channels)
        return drawing.plots.feature_space(
            samples.points,
            samples.counts,
            self.channels,
            samples.resolution,
            centres=self.means,
            covariances=self.covariances,
            kept=None if self.thresholds is None else self.decide(samples.planar) > 0,
        )
