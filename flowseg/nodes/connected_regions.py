from typing import Annotated

from pydantic import Field

from flowseg.graph.node import node
from flowseg.toolkit import connected
from flowseg.values import Labels


@node
def connected_regions(
    labels: Labels,
    *,
    diagonal: Annotated[bool, Field(description="Whether touching corners connect.")] = False,
) -> Labels:
    """Give each connected piece of each class an id of its own, in reading order."""
    return connected(labels, diagonal=diagonal)
