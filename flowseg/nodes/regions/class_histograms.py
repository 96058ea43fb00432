from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.errors import InputError
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit.regions import histograms_of
from flowseg.values import Histograms, Labels, Mixture


@node
def class_histograms(
    regions: Labels,
    classes: Labels,
    mixture: Mixture | None = None,
    *,
    softness: Annotated[
        float,
        Field(ge=0.001, le=1e6, description="With the mixture: the σ over which classes share."),
        Useful(1, 16, log=True),
    ] = 4.0,
) -> Histograms:
    """Each region's shares of the colour classes."""
    counts = histograms_of(regions, classes)[:, 1:].astype(np.float32)
    counts[0] = 0
    if mixture is not None:
        if classes.highest > len(mixture):
            raise InputError("the classes are not those of this mixture.")
        squares = np.square(mixture.means[: classes.highest, None] - mixture.means).sum(axis=2)
        sharing = np.exp(-np.minimum(squares / (2 * softness * softness), 30))
        sharing /= sharing.sum(axis=1, keepdims=True)
        # Not through BLAS, whose threads would spin on after so small a product.
        counts = np.einsum("rc,cd->rd", counts, sharing.astype(np.float32))
    return Histograms.of_counts(counts)
