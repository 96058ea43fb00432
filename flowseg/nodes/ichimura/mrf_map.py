from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.ichimura.mrf_kernels import Energy, icm_sweep, settle_interiors
from flowseg.toolkit.shared_settings import Rounds
from flowseg.values import Features, Labels, Mixture


@node(rejects=True)
def mrf_map(
    features: Features,
    mixture: Mixture,
    labels: Labels | None = None,
    *,
    beta: Annotated[
        float,
        Field(ge=0, le=1000, description="The cost of each of 8 neighbours that differs."),
        Useful(0.2, 8, log=True),
    ] = 1.5,
    rounds: Annotated[Rounds, Useful(1, 30, log=True)] = 10,
) -> Labels:
    """The MAP labels under a Potts prior, by Besag's iterated conditional modes (Ichimura, §4).

    A class costs its negative log density. If the mixture rejects, "outlier" is a label too, which
    costs what the pixel's likeliest class would at its threshold: mild outliers are absorbed by
    their neighbours, and extreme ones stay. It starts from `labels` or from the pixelwise decision,
    and leaves any ids beyond the mixture's as they are.
    """
    features = features.select(mixture.channels)
    if mixture.rule == "nearest":  # its thresholds are no Mahalanobis distances
        mixture = mixture.replace(rule="bayes", thresholds=None)
    pixelwise = mixture.decide(features.planar).reshape(features.shape)
    start, mask = pixelwise, features.mask
    if labels is not None:
        labels.require_same_size(features)
        labels.check()
        start, mask = labels.ids, features.masked(labels.mask).mask
    ids = start.copy() if mask is None else start * mask
    if not len(mixture):
        return Labels(ids, mask)

    means, whitenings, biases = mixture.discriminant()
    likeliest, outlier_costs = pixelwise, biases[:0]
    if mixture.thresholds is not None:
        likeliest = mixture.decide(features.planar, reject=False).reshape(features.shape)
        outlier_costs = (biases + mixture.thresholds).astype(np.float32)
    half = np.float32(0.5)  # those are twice the negative log densities
    energy = Energy(means, whitenings, half * biases, half * outlier_costs, likeliest, float(beta))
    unsettled = np.ones(features.shape, np.bool_)
    threads.over_rows(settle_interiors, ids.shape, ids, pixelwise, unsettled)

    def sweep(parity: int) -> int:
        arguments = features.data, mask, energy, ids, unsettled, parity
        return sum(threads.over_rows(icm_sweep, ids.shape, *arguments))

    for _ in range(rounds):
        if sweep(0) + sweep(1) == 0:
            break
    return Labels(ids, mask)
