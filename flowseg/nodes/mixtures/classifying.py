"""From a mixture, or a model's, to each pixel's label."""

from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Ids
from flowseg.base.tiles import Tile
from flowseg.errors import InputError
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.kernels.edge_sides import MARGIN
from flowseg.toolkit import settle_edges
from flowseg.toolkit.layers import labels_by_network
from flowseg.toolkit.shared_settings import Edges
from flowseg.toolkit.tiling import can_be_tiled, over_tiles
from flowseg.values import Features, Image, Labels, Mixture, Model


@node(store=False, keeps_classes=True)
def classify(features: Features, mixture: Mixture, *, edges: Edges = False) -> Labels:
    """Label each pixel with its component under the mixture's rule, or 0 if it is rejected."""
    return _components(features, mixture, edges)


@node
def classify_by_model(
    features: Features,
    model: Model,
    image: Image | None = None,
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
    """Label each pixel with its class in a model, which means the same in every picture.

    A taught model's edges are judged in `image`, as by classify_by_network.
    """
    classifier, label_of = model.classifier, {name: k for k, name in model.legend.items()}
    labels = [label_of[name] for name in model.names]
    if isinstance(classifier, Mixture):
        radius = max_distance or model.max_distance
        return _components(features, classifier, edges, radius).relabelled([0, *labels])
    if max_distance:
        raise InputError("a taught model has no means, so it takes no max_distance.")
    found = labels_by_network(features, classifier, edges, image)
    if labels == list(classifier.labels):
        return found
    table = np.zeros(max(classifier.labels) + 1, np.int32)
    table[list(classifier.labels)] = labels
    return found.relabelled(table)


def _components(
    features: Features, mixture: Mixture, edges: bool, radius: float | None = None
) -> Labels:
    features = features.select(mixture.channels)
    if not can_be_tiled(features):
        return Labels(_decided(features, mixture, edges, radius), features.mask)
    ids = np.empty(features.shape, np.min_scalar_type(len(mixture)))

    def decide(tile: Tile) -> None:
        part = features.part(tile.padded)
        ids[tile.own] = _decided(part, mixture, edges, radius)[tile.own_in_padded]

    over_tiles(decide, features, MARGIN)
    return Labels.of_narrow(ids, features.mask)


def _decided(features: Features, mixture: Mixture, edges: bool, radius: float | None) -> Ids:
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
    return ids
