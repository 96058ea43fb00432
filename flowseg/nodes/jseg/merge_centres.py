from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Doubles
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
    means = _merged(mixture.means.copy(), mixture.weights.copy(), min_distance)
    ids = Mixture.of_centres(means, mixture.channels).decide(samples.planar)
    return fit_classes(samples, ids, rule="nearest")


def _merged(means: Doubles, weights: Doubles, min_distance: float) -> Doubles:
    """Each centre's nearest is kept, and looked for again only if that one changes."""
    is_left = np.ones(len(means), np.bool_)
    nearest, distances = np.zeros(len(means), int), np.full(len(means), np.inf)
    outdated = list(range(len(means)))
    while True:
        for centre in outdated:
            to_others = np.where(is_left, np.linalg.norm(means - means[centre], axis=1), np.inf)
            to_others[centre] = np.inf
            nearest[centre], distances[centre] = to_others.argmin(), to_others.min()
        if not distances.min(initial=np.inf) < min_distance:
            return np.asarray(means[is_left])
        pair = sorted([distances.argmin(), nearest[distances.argmin()]])
        kept, gone = pair
        means[kept] = np.average(means[pair], axis=0, weights=weights[pair])
        weights[kept] += weights[gone]
        is_left[gone], distances[gone], nearest[kept] = False, np.inf, gone
        outdated = np.flatnonzero(is_left & ((nearest == kept) | (nearest == gone))).tolist()
