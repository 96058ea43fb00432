from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import fit_classes
from flowseg.values import Mixture, Samples


@node
def merge_centres(
    samples: Samples,
    mixture: Mixture,
    *,
    min_distance: Annotated[
        float, Field(ge=0, description="In ΔE, for CIELAB."), Useful(4, 40, log=True)
    ] = 12.0,
) -> Mixture:
    """Merge the two nearest classes until all are apart, as JSEG's quantiser ends."""
    samples = samples.select(mixture.channels)
    means, weights = mixture.means.copy(), mixture.weights.copy()
    while len(means) > 1:
        distances = np.linalg.norm(means[:, None] - means, axis=2) + np.diag([np.inf] * len(means))
        if distances.min() >= min_distance:
            break
        pair = list(np.unravel_index(distances.argmin(), distances.shape))
        means[pair[0]] = np.average(means[pair], axis=0, weights=weights[pair])
        weights[pair[0]] += weights[pair[1]]
        means, weights = np.delete(means, pair[1], axis=0), np.delete(weights, pair[1])
    ids = Mixture.of_centres(means, mixture.channels).decide(samples.planar)
    return fit_classes(samples, ids, rule="nearest")
