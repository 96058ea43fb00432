from typing import Annotated

from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.values import Truth


@node(store=False, masks=True)
def ignore_label(
    truth: Truth,
    *,
    label: Annotated[int, Field(ge=0, description="Such as 0 or 255."), Useful(0, 255)] = 0,
) -> Truth:
    """Leave out of all scores the pixels that a truth marks with this label."""
    return truth.masked((truth.ids != label).all(axis=0) & truth.valid)
