from flowseg.graph.node import node
from flowseg.values import Features, Labels, Mixture


@node(store=False)
def classify(features: Features, mixture: Mixture) -> Labels:
    """Label each pixel with its component under the mixture's rule, or 0 if it is rejected."""
    ids = mixture.decide(features.select(mixture.channels).planar).reshape(features.shape)
    if features.mask is not None:
        ids *= features.mask
    return Labels(ids, features.mask)
