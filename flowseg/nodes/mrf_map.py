from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg import kernels, threads
from flowseg.graph.node import node
from flowseg.toolkit.settings import Rounds
from flowseg.values import Features, Labels, Mixture


@node
def mrf_map(
    features: Features,
    mixture: Mixture,
    labels: Labels | None = None,
    *,
    beta: Annotated[
        float, Field(ge=0, le=1000, description="The cost of each of 8 neighbours that differs.")
    ] = 1.5,
    rounds: Rounds = 10,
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
    if labels is not None:
        labels.require_same_size(features)
        labels.check()
    pixelwise = mixture.decide(features.planar).reshape(features.shape)
    start = pixelwise if labels is None else labels.ids
    mask = features.mask if labels is None or labels.mask is None else features.valid & labels.mask
    ids = start.copy() if mask is None else start * mask
    if not len(mixture):
        return Labels(ids, mask)

    means, whitenings, biases = mixture.discriminant()
    likeliest, outlier_costs = pixelwise, biases[:0]
    if mixture.thresholds is not None:
        likeliest = mixture.decide(features.planar, reject=False).reshape(features.shape)
        outlier_costs = (biases + mixture.thresholds).astype(np.float32)
    costs = means, whitenings, biases / 2, outlier_costs / 2, likeliest, float(beta)
    unsettled = np.ones(features.shape, np.bool_)
    threads.over_rows(kernels.refining.settle_interiors, ids.shape, ids, pixelwise, unsettled)

    def sweep(parity: int) -> int:
        arguments = features.data, mask, *costs, ids, unsettled, parity
        return sum(threads.over_rows(kernels.refining.icm_sweep, ids.shape, *arguments))

    for _ in range(rounds):
        if sweep(0) + sweep(1) == 0:
            break
    return Labels(ids, mask)
