from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.toolkit.regions import ranks_by_size
from flowseg.values import Hierarchy, Labels


@node
def cut_hierarchy(
    hierarchy: Hierarchy,
    *,
    level: Annotated[float, Field(ge=0, description="Higher gives fewer regions.")] = 0.16,
    regions: Annotated[int | None, Field(ge=1, description="Cut at this many instead.")] = None,
) -> Labels:
    """The regions at one level, numbered largest first. Parts that a mask separates stay apart."""
    superpixels = hierarchy.superpixels
    sizes = superpixels.counts()
    merges = int(np.searchsorted(hierarchy.levels, level))
    if regions is not None:
        merges = max(int(np.count_nonzero(sizes[1:])) - regions, 0)
    owners = hierarchy.owners_after(merges, superpixels.highest)
    return superpixels.relabelled(ranks_by_size(np.bincount(owners, sizes))[owners])
