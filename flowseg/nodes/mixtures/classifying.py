"""From a mixture, or a model's, to each pixel's label."""

from typing import Annotated

from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.values import Features, Labels, Mixture, Model


@node(store=False)
def classify(features: Features, mixture: Mixture) -> Labels:
    """Label each pixel with its component under the mixture's rule, or 0 if it is rejected."""
    ids = mixture.decide(features.select(mixture.channels).planar).reshape(features.shape)
    if features.mask is not None:
        ids *= features.mask
    return Labels(ids, features.mask)


@node
def classify_by_model(
    features: Features,
    model: Model,
    *,
    max_distance: Annotated[
        float | None,
        Field(
            gt=0,
            le=1e9,
            description="Reject what is this far from every class, or as the model says.",
        ),
        Useful(5, 100, log=True),
    ] = None,
) -> Labels:
    """Label each pixel with its class in a model, which means the same in every picture."""
    mixture = model.mixture
    planar = features.select(mixture.channels).planar
    ids = mixture.decide(planar)
    if radius := max_distance or model.max_distance:
        ids *= Mixture.of_centres(mixture.means, mixture.channels, radius).decide(planar) > 0
    components = Labels(ids.reshape(features.shape) * features.valid, features.mask)
    return components.relabelled([0, *(model.classes.index(name) + 1 for name in model.names)])
