from typing import Annotated

from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit.axes import ENOUGH_POINTS, principal_axes, projected
from flowseg.toolkit.shared_settings import Basis
from flowseg.values import Features


@node
def principal_components(
    features: Features,
    *,
    count: Annotated[
        int, Field(ge=1, le=256, description="How many, at most."), Useful(2, 48, log=True)
    ] = 16,
    basis: Basis = None,
) -> Features:
    """The directions in which the features vary most, as the channels pc1, pc2 and so on.

    Without a `basis` they are each picture's own. `fit` sets one from all its pictures, so that a
    model's channels mean the same in every picture.
    """
    return projected(features, basis, count, principal_axes, ENOUGH_POINTS)
