from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.regions.merge_kernels import BorderTable, RegionTable, Terms, merge_regions
from flowseg.values import Borders, Hierarchy, Histograms, Means
from flowseg.values.merging import CUE_FLOOR

Rank = Annotated[int, Field(ge=1, le=10_000), Useful(1, 20)]


@node
def merge_hierarchy(
    borders: Borders,
    colour: Histograms,
    texture: Histograms | None = None,
    means: Means | None = None,
    *,
    texture_weight: Annotated[
        float, Field(ge=0, le=100, description="Against colour's 1."), Useful(0, 6)
    ] = 2.2,
    means_weight: Annotated[
        float, Field(ge=0, le=1000, description="The power of exp(E)."), Useful(0, 20)
    ] = 4.0,
    difference: Annotated[
        float, Field(ge=0, le=10, description="The power of D."), Useful(0.3, 2.5)
    ] = 1.25,
    size: Annotated[
        float, Field(ge=0, le=10, description="The power of z/N."), Useful(0.1, 1)
    ] = 0.4,
    enclosure: Annotated[
        float, Field(ge=0, le=10, description="The power of P/ℓ."), Useful(0, 1.5)
    ] = 0.7,
    neck: Annotated[
        float, Field(ge=0, le=10, description="The power of √z/ℓ."), Useful(0, 1)
    ] = 0.45,
    balance: Annotated[
        float, Field(ge=0, le=10, description="The power of N/U."), Useful(0, 1)
    ] = 0.0,
    speck: Annotated[
        float,
        Field(ge=0, le=1e9, description="Regions under about so many pixels merge sooner."),
        Useful(0, 300),
    ] = 0.0,
    adapt: Annotated[
        float,
        Field(ge=0, le=1, description="How far levels are relative to the picture's last merges."),
        Useful(0, 1),
    ] = 0.25,
    reference: Annotated[
        tuple[Rank, Rank],
        Field(description="The span of merges that `adapt` goes by, with the last as 1."),
    ] = (3, 12),
    scale: Annotated[
        float,
        Field(ge=1e-9, le=1e9, description="Of all levels, to bring other powers' into range."),
        Useful(0.1, 10, log=True),
    ] = 1.0,
) -> Hierarchy:
    """Merge the cheapest pair of neighbours, again and again.

    The cost is the border's strength times powers of: D, the weighted sum of 1 less the histograms'
    Bhattacharyya coefficients; z/N, where z = A₁A₂/(A₁ + A₂) and N is the whole area; P/ℓ, the
    smaller perimeter over the border's length; √z/ℓ; N/U, where U = A₁ + A₂ + N/200; and exp(E),
    where E is the squared distance between the means. It is also multiplied by z/√(z² + speck²).
    D is taken as D²/(D + 0.03), since a difference that small is sampling noise, however strong
    the edges of a texture are.
    """
    borders.check()
    regions, lengths = borders.regions, borders.lengths
    cue_sums = ((borders.cues + CUE_FLOOR) * lengths).T.copy()
    cue_weights = np.array(borders.weights, np.float64)
    border_table = BorderTable(borders.pairs.copy(), lengths.copy(), cue_sums, cue_weights)

    shares, bin_weights = [colour.shares_for(borders)], [1.0] * colour.shares.shape[1]
    if texture is not None:
        shares.append(texture.shares_for(borders))
        bin_weights += [texture_weight] * texture.shares.shape[1]
    areas = regions.counts().astype(np.float64)
    perimeters = np.bincount(borders.pairs.ravel(), lengths.repeat(2), len(areas)).astype(float)
    histograms = np.hstack(shares), np.array(bin_weights, np.float32)
    rows = np.zeros((len(areas), 0), np.float32) if means is None else means.rows_for(borders)
    scaled = rows * np.float32(np.sqrt(means_weight))
    region_table = RegionTable(areas.copy(), perimeters, *histograms, scaled)

    whole = max(areas[1:].sum(), 1)
    terms = Terms(*map(float, (difference, size, enclosure, neck, balance, whole / 200, speck)))
    merges, costs = np.empty((len(areas), 2), np.int32), np.empty(len(areas))
    count = merge_regions(border_table, region_table, terms, merges, costs)
    levels = np.maximum.accumulate(costs[:count])
    levels -= (size - balance) * np.log(whole)
    nearest, furthest = sorted(reference)
    if count >= nearest:
        levels -= adapt * levels[::-1][nearest - 1 : furthest].mean()
    levels = scale * np.exp(np.clip(levels, -600, 600))
    return Hierarchy(regions.ids, merges[:count], levels, regions.mask)
