from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Doubles
from flowseg.errors import InputError
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.values import Mixture, Samples, Seeds


@node
def synthesise_3d(
    seeds: Seeds,
    samples: Samples | None = None,
    *,
    tolerance: Annotated[
        float,
        Field(ge=0.001, le=1000, description="How far a* or b* may differ in a couple."),
        Useful(1, 20, log=True),
    ] = 5.0,
    keep_unmatched: Annotated[
        bool, Field(description="Couple a peak that has no partner with the nearest one.")
    ] = True,
    support: Annotated[
        float,
        Field(ge=0, le=1, description="With samples: the least weight against either peak's best."),
        Useful(0, 0.5),
    ] = 0.1,
) -> Seeds:
    """Give each a*b* peak the L* of the a*L* and b*L* peaks that match it (Kotera, Eq. 14).

    A partner may belong to another colour that shares its a* or b*. With `samples`, each couple is
    weighed by the pixels around it, and those in empty space are dropped.

    In other spaces the first of three channels takes the part of L*. Complete seeds pass through.
    """
    known = seeds.known_channels
    if known.all():
        return seeds
    chromatic, partners = seeds.take(~known[:, 0]), seeds.take(known[:, 0])
    if len(seeds.channels) != 3 or not (len(chromatic) and len(partners)):
        raise InputError("it needs three channels, and peaks both with and without the first.")

    offsets = np.abs(chromatic.points[:, None, 1:] - partners.points[None, :, 1:])
    mismatch = np.where(partners.known_channels[:, 1:], offsets, 0).max(axis=2)
    matched = mismatch <= tolerance
    if keep_unmatched or not matched.any():
        matched |= mismatch == mismatch.min(axis=1, keepdims=True)
    peak, partner = np.nonzero(matched)
    points = np.column_stack([partners.points[partner, 0], chromatic.points[peak, 1:]])
    if samples is None:
        weights = np.minimum(chromatic.weights[peak], partners.weights[partner])
        return Seeds(points, weights, seeds.channels)

    weights = _pixels_around(points, samples.select(seeds.channels), 2 * tolerance)
    table = np.zeros(matched.shape)
    table[peak, partner] = weights
    best_of_peak, best_of_partner = table.max(axis=1)[peak], table.max(axis=0)[partner]
    is_supported = weights > support * np.minimum(best_of_peak, best_of_partner)
    return Seeds(points, weights, seeds.channels).take(is_supported | (weights == best_of_peak))


def _pixels_around(points: Doubles, samples: Samples, radius: float) -> Doubles:
    """The pixels within `radius` of each point, and nearer to it than to any other."""
    balls = Mixture.of_centres(points, samples.channels, radius)
    return samples.totals_by(balls.decide(samples.planar), len(points) + 1)[1:]
