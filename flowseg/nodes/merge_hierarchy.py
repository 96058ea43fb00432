from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg import kernels
from flowseg.graph.node import node
from flowseg.values import Borders, Hierarchy, Histograms
from flowseg.values.regions import CUE_FLOOR


@node
def merge_hierarchy(
    borders: Borders,
    colour: Histograms,
    texture: Histograms | None = None,
    *,
    texture_weight: Annotated[float, Field(ge=0, le=100, description="Against colour's 1.")] = 2.2,
    difference: Annotated[float, Field(ge=0, le=10, description="The power of D.")] = 1.25,
    size: Annotated[float, Field(ge=0, le=10, description="The power of z/N.")] = 0.4,
    enclosure: Annotated[float, Field(ge=0, le=10, description="The power of P/ℓ.")] = 0.7,
    neck: Annotated[float, Field(ge=0, le=10, description="The power of √z/ℓ.")] = 0.45,
    adapt: Annotated[
        float,
        Field(ge=0, le=1, description="How far levels are relative to the picture's last merges."),
    ] = 0.25,
) -> Hierarchy:
    """Merge the cheapest pair of neighbours, again and again.

    The cost is the border's strength times powers of: D, the weighted sum of 1 less the histograms'
    Bhattacharyya coefficients; z/N, where z = A₁A₂/(A₁ + A₂) and N is the whole area; P/ℓ, the
    smaller perimeter over the border's length; and √z/ℓ. D is taken as D²/(D + 0.03), since a
    difference that small is sampling noise, however strong the edges of a texture are.
    """
    regions, lengths = borders.regions, borders.lengths
    parts = [
        colour.shares_for(borders),
        *([] if texture is None else [texture.shares_for(borders)]),
    ]
    bin_weights = np.repeat([1, texture_weight][: len(parts)], [part.shape[1] for part in parts])
    areas = regions.counts().astype(np.float64)
    merges, costs = np.empty((len(areas), 2), np.int32), np.empty(len(areas))
    borders.check()
    count = kernels.merging.merge_regions(
        borders.pairs.copy(),
        lengths.copy(),
        ((borders.cues + CUE_FLOOR) * lengths).T.copy(),
        np.array(borders.weights, np.float64),
        areas.copy(),
        np.bincount(borders.pairs.ravel(), lengths.repeat(2), len(areas)).astype(np.float64),
        np.hstack(parts),
        bin_weights.astype(np.float32),
        np.array([difference, size, enclosure, neck], np.float64),
        merges,
        costs,
    )
    levels = np.maximum.accumulate(costs[:count]) - size * np.log(max(areas[1:].sum(), 1))
    if count > 2:  # the last two are often a sky or a frame, whatever the rest is like
        levels -= adapt * levels[-12:-2].mean()
    return Hierarchy(regions.ids, merges[:count], np.exp(np.clip(levels, -600, 600)), regions.mask)
