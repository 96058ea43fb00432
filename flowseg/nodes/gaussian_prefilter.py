from typing import Annotated, TypeVar

from pydantic import Field

from flowseg.graph.node import node
from flowseg.toolkit import blur
from flowseg.values import Features

F = TypeVar("F", bound=Features)


@node(store=False)
def gaussian_prefilter(
    features: F, *, sigma: Annotated[float, Field(gt=0, le=100, description="In pixels.")] = 1.5
) -> F:
    """Blur away texture, as Kotera does before clustering.

    It invents colours along edges, which can become classes; median_prefilter does not.
    """
    return features.with_data(blur(features.data, sigma, features.mask))
