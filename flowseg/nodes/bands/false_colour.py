import numpy as np

from flowseg.graph.node import node
from flowseg.nodes.bands.scale_bands import scale_bands
from flowseg.toolkit.pixels import drawn_indices
from flowseg.values import Features, Image

_LEAST_RANGE = 24
"""In resolutions. Noise alone is not stretched to full contrast."""


@node(store=False)
def false_colour(features: Features) -> Image:
    """A picture of any channels: up to three as red, green and blue, or else three components."""
    shown = features if len(features.channels) <= 3 else scale_bands(features, count=3)
    if not shown.area:
        return Image(np.zeros((*shown.shape, 3), np.uint8), shown.mask)
    drawn = shown.planar[:, drawn_indices(shown, 20_000, seed=0)]
    pixels = np.empty((*shown.shape, 3), np.uint8)
    for place in range(3):
        channel = place % len(shown.channels)
        low, high = np.quantile(drawn[channel], [0.005, 0.995])
        span = np.float32(max(high - low, _LEAST_RANGE * shown.resolution[channel]))
        levels = np.where(shown.valid, shown.data[channel], low) - np.float32((low + high) / 2)
        pixels[..., place] = np.clip(levels * (255 / span) + 128, 0, 255)
    return Image(pixels, shown.mask)
