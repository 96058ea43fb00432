"""New ids for the same pixels."""

from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.engine.observing import note
from flowseg.graph.node import node
from flowseg.graph.settings import Role, Useful
from flowseg.toolkit import connected
from flowseg.toolkit.regions import ranks_by_size
from flowseg.values import Labels


@node(keeps_classes=True)
def renumber(
    labels: Labels,
    *,
    expected: Annotated[
        int | None,
        Field(ge=1, description="Leave a note if there are not this many. --classes sets it."),
        Useful(2, 32, log=True),
        Role.CLASS_COUNT,
    ] = None,
) -> Labels:
    """Number the classes that have pixels 1..K, largest first. 0 stays 0."""
    sizes = labels.counts()
    if expected and (found := np.count_nonzero(sizes[1:])) != expected:
        note(f"Of the {expected} classes asked for, the picture has {found}.")
    return labels.relabelled(ranks_by_size(sizes))


@node
def connected_regions(
    labels: Labels,
    *,
    diagonal: Annotated[bool, Field(description="Whether touching corners connect.")] = False,
) -> Labels:
    """Give each connected piece of each class an id of its own, in reading order."""
    return connected(labels, diagonal=diagonal)
