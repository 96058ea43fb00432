"""How much of a difference matters in a channel whose units are unknown."""

import numpy as np

from flowseg.base.arrays import Doubles, Floats, Mask
from flowseg.kernels.products import dots

SPREAD = 16.0
"""A channel's standard deviation is this many resolutions, as in a photograph's CIELAB..."""
NOISE = 2.5
"""...unless its noise would then be more than this many."""
_PAIRS = 4096
_FIFTH_OF_NOISE = 0.2533 * 2**0.5
"""A fifth of the differences between two draws of unit noise are under this."""


def resolutions_of(data: Floats, mask: Mask | None, *, is_whole: bool) -> tuple[float, ...]:
    """For channels × rows × columns. They scale with each channel's unit, and ignore its offset."""
    planar, random = data.reshape(len(data), -1), np.random.default_rng(0)
    valid = np.arange(planar.shape[1]) if mask is None else np.flatnonzero(mask)
    if len(valid) < 2:
        return (1.0,) * len(data)
    # The next valid pixel is nearly always a neighbour.
    places = np.sort(random.choice(len(valid) - 1, min(_PAIRS, len(valid) - 1), replace=False))
    own, beside = planar[:, valid[places]], planar[:, valid[places + 1]]
    steps = own - beside
    if is_whole:  # or rounding would hide faint noise
        steps += random.random(len(places), np.float32) - np.float32(0.5)
    noise = np.quantile(np.abs(steps), 0.2, axis=1) / _FIFTH_OF_NOISE
    both = np.hstack([own, beside]).astype(np.float64)
    spread = np.clip(both, *np.quantile(both, [0.005, 0.995], axis=1, keepdims=True)).std(axis=1)
    noise = np.minimum(noise, _unexplained(own.astype(np.float64)))
    found = np.maximum(spread / SPREAD, noise / NOISE * (len(places) >= 16))
    for channel in np.flatnonzero(found == 0):  # flat but for a few pixels, if those
        found[channel] = np.ptp(planar[channel, valid]) / (4 * SPREAD) or 1
    return tuple(found.tolist())


def _unexplained(planar: Doubles) -> Doubles:
    """The spread of each channel that the others do not predict: what is shared is no noise."""
    channels, count = planar.shape
    if count < 4 * channels:
        return np.full(channels, np.inf)
    spreads = planar.std(axis=1)
    standard = (planar - planar.mean(axis=1, keepdims=True)) / np.maximum(spreads, 1e-30)[:, None]
    correlations = dots(standard, standard) / count + 1e-5 * np.eye(channels)
    return np.asarray(spreads / np.sqrt(np.abs(np.diag(np.linalg.inv(correlations)))))
