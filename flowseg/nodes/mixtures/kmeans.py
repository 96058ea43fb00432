from typing import Annotated

from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import fit_classes, nearest_centres
from flowseg.toolkit.shared_settings import Rounds
from flowseg.values import Mixture, Samples, Seeds


@node(keeps_classes=True)
def kmeans(
    samples: Samples,
    seeds: Seeds,
    *,
    rounds: Rounds = 100,
    tolerance: Annotated[
        float,
        Field(ge=0, description="Stop when no centre moves this far, in resolutions."),
        Useful(0, 2),
    ] = 0.25,
) -> Mixture:
    """Move seeds to the centroids of their classes by Lloyd's k-means (Kotera, Eq. 10).

    Classes keep the seeds' order. A seed that ends with no samples is dropped.
    """
    samples = samples.select(seeds.channels)
    least_move = tolerance * min(samples.resolution)
    ids, converged, _ = nearest_centres(samples, seeds.starts_for(samples), least_move, rounds)
    return fit_classes(samples, ids, rule="nearest").replace(converged=converged)
