"""From a mixture, or a model's, to each pixel's label."""

from typing import Annotated

from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import settle_edges
from flowseg.values import Features, Labels, Mixture, Model

Edges = Annotated[
    bool, Field(description="Give each pixel on an edge to the nearer class of its two sides.")
]


@node(store=False, keeps_classes=True)
def classify(features: Features, mixture: Mixture, *, edges: Edges = False) -> Labels:
    """Label each pixel with its component under the mixture's rule, or 0 if it is rejected."""
    return _components(features, mixture, edges)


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
    edges: Edges = True,
) -> Labels:
    """Label each pixel with its class in a model, which means the same in every picture."""
    components = _components(features, model.mixture, edges, max_distance or model.max_distance)
    return components.relabelled([0, *(model.classes.index(name) + 1 for name in model.names)])


def _components(
    features: Features, mixture: Mixture, edges: bool, radius: float | None = None
) -> Labels:
    features = features.select(mixture.channels)
    ids = decided = mixture.decide(features.planar).reshape(features.shape)
    if radius:
        spheres = Mixture.of_centres(mixture.means, mixture.channels, radius)
        ids = ids * (spheres.decide(features.planar) > 0).reshape(features.shape)
    if features.mask is not None:
        ids *= features.mask
    if edges:
        ids = settle_edges(features, ids, mixture.means)
        if mixture.thresholds is not None:  # such a mixture is meant to reject edges
            ids *= decided > 0
    return Labels(ids, features.mask)
