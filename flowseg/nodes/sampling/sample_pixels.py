from flowseg.graph.node import node
from flowseg.toolkit.pixels import drawn_pixels
from flowseg.toolkit.shared_settings import Channels, RandomSeed, SampleSize
from flowseg.values import Features, Samples


@node
def sample_pixels(
    features: Features, *, channels: Channels = None, count: SampleSize = 8192, seed: RandomSeed = 0
) -> Samples:
    """A random sample of the valid pixels, for features with too many channels to tabulate."""
    return drawn_pixels(features.select(channels or features.channels), count, seed)[0]
