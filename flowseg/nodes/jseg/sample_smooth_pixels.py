from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit.pixels import drawn_pixels
from flowseg.toolkit.shared_settings import RandomSeed, SampleSize
from flowseg.values import Features, Samples


@node
def sample_smooth_pixels(
    features: Features,
    roughness: Features,
    *,
    scale: Annotated[
        float,
        Field(ge=0.001, description="The roughness at which a pixel weighs 1/e."),
        Useful(0.5, 20, log=True),
    ] = 3.0,
    count: SampleSize = 8192,
    seed: RandomSeed = 0,
) -> Samples:
    """A random sample in which smooth pixels weigh most, so that textures get few classes."""
    features.require_same_size(roughness)
    samples, chosen = drawn_pixels(features.masked(roughness.valid), count, seed)
    weights = np.exp(-np.minimum(np.abs(roughness.planar[0, chosen]) / np.float64(scale), 20))
    return samples.replace(counts=samples.counts * weights)
