"""Counting every pixel into cells, or drawing some."""

from flowseg.graph.node import node
from flowseg.toolkit import cells_of
from flowseg.toolkit.pixels import drawn_pixels
from flowseg.toolkit.shared_settings import CellWidth, Channels, RandomSeed, SampleSize
from flowseg.values import Features, Samples


@node
def tabulate(features: Features, *, channels: Channels = None, cell: CellWidth = 1.0) -> Samples:
    """Count the valid pixels into cells, so that fitting costs about the same at any image size."""
    return cells_of(features.select(channels or features.channels), cell)


@node
def sample_pixels(
    features: Features, *, channels: Channels = None, count: SampleSize = 8192, seed: RandomSeed = 0
) -> Samples:
    """A random sample of the valid pixels, for features with too many channels to tabulate."""
    return drawn_pixels(features.select(channels or features.channels), count, seed)[0]
