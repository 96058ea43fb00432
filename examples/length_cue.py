from typing import Annotated

import flowseg
from flowseg.values import Borders


@flowseg.node
def length_cue(
    borders: Borders,
    *,
    weight: Annotated[float, flowseg.Useful(-1, 1)] = 0.3,
    half: Annotated[float, flowseg.Useful(1, 30, log=True)] = 5.0,
) -> Borders:
    """A cue: how long each border is. It is a half at `half` pixels."""
    return borders.with_cue(borders.lengths / (borders.lengths + half), weight)
