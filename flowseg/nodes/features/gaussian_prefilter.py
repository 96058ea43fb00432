from typing import Annotated

from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import blur
from flowseg.values.features import F


@node(store=False, prefilter=True)
def gaussian_prefilter(
    features: F,
    *,
    sigma: Annotated[
        float, Field(gt=0, le=100, description="In pixels."), Useful(0.3, 6, log=True)
    ] = 1.5,
) -> F:
    """Blur away texture, as Kotera does before clustering.

    It invents colours along edges, which can become classes; median_prefilter does not.
    """
    return features.with_data(blur(features.data, sigma, features.mask))
