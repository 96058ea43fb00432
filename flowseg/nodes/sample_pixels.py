import numpy as np

from flowseg.graph.node import node
from flowseg.toolkit.pixels import drawn_pixels
from flowseg.toolkit.settings import Channels, RandomSeed, SampleSize
from flowseg.values import Features, Samples


@node
def sample_pixels(
    features: Features, *, channels: Channels = None, count: SampleSize = 8192, seed: RandomSeed = 0
) -> Samples:
    """A random sample of the valid pixels, for features with too many channels to tabulate."""
    features = features.select(channels or features.channels)
    chosen, share = drawn_pixels(features, count, seed)
    points = features.planar[:, chosen].T.astype(np.float64)
    return Samples(points, np.full(len(chosen), share), features.channels, features.resolution)
