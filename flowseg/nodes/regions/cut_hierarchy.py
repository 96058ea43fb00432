from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.engine.observing import note
from flowseg.graph.node import node
from flowseg.graph.settings import Role, Useful
from flowseg.toolkit.regions import ranks_by_size
from flowseg.values import Hierarchy, Labels


@node
def cut_hierarchy(
    hierarchy: Hierarchy,
    *,
    level: Annotated[
        float, Field(ge=0, description="Higher gives fewer regions."), Useful(0.01, 2, log=True)
    ] = 0.16,
    regions: Annotated[
        int | None,
        Field(ge=1, description="Cut at this many instead."),
        Useful(2, 200, log=True),
        Role.CLASS_COUNT,
    ] = None,
) -> Labels:
    """The regions at one level, numbered largest first. Parts that a mask separates stay apart."""
    superpixels = hierarchy.superpixels
    sizes = superpixels.counts()
    if regions is None:
        merges = int(np.searchsorted(hierarchy.levels, level))
    else:
        most = int(np.count_nonzero(sizes[1:]))
        merges = min(max(most - regions, 0), len(hierarchy.merges))
        if most - merges != regions:
            fewest = most - len(hierarchy.merges)
            note(f"It gives {most - merges} regions, as this hierarchy has {fewest} to {most}.")
    owners = hierarchy.owners_after(merges, superpixels.highest)
    return superpixels.relabelled(ranks_by_size(np.bincount(owners, sizes))[owners])
