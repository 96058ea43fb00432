from flowseg.graph.node import node
from flowseg.toolkit.layers import labels_by_network
from flowseg.toolkit.shared_settings import Edges
from flowseg.values import Features, Image, Labels, Network


@node
def classify_by_network(
    features: Features, network: Network, image: Image | None = None, *, edges: Edges = True
) -> Labels:
    """Label each pixel with the class that a network scores highest.

    With `image`, edges are judged in its CIELAB, where a blend lies half-way between its sides.
    """
    return labels_by_network(features, network, edges, image)
