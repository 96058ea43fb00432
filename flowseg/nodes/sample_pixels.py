from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.toolkit.settings import Channels, RandomSeed
from flowseg.values import Features, Samples


@node
def sample_pixels(
    features: Features,
    *,
    channels: Channels = None,
    count: Annotated[int, Field(ge=1, description="How many pixels, at most.")] = 8192,
    seed: RandomSeed = 0,
) -> Samples:
    """A random sample of the valid pixels, for features with too many channels to tabulate."""
    features = features.select(channels or features.channels)
    valid = None if features.mask is None else np.flatnonzero(features.mask)
    size = features.planar.shape[1] if valid is None else len(valid)
    chosen = np.sort(np.random.default_rng(seed).choice(size, min(count, size), replace=False))
    points = features.planar[:, chosen if valid is None else valid[chosen]].T
    counts = np.full(len(chosen), size / max(len(chosen), 1))
    return Samples(points.astype(np.float64), counts, features.channels, features.resolution)
