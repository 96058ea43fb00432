"""New ids for the same pixels."""

from typing import Annotated

from pydantic import Field

from flowseg.graph.node import node
from flowseg.toolkit import connected
from flowseg.toolkit.regions import ranks_by_size
from flowseg.values import Labels


@node(keeps_classes=True)
def renumber(labels: Labels) -> Labels:
    """Number the classes that have pixels 1..K, largest first. 0 stays 0."""
    return labels.relabelled(ranks_by_size(labels.counts()))


@node
def connected_regions(
    labels: Labels,
    *,
    diagonal: Annotated[bool, Field(description="Whether touching corners connect.")] = False,
) -> Labels:
    """Give each connected piece of each class an id of its own, in reading order."""
    return connected(labels, diagonal=diagonal)
