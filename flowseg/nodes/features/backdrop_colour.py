"""The colour that the backdrop has at each place, in its light and shade."""

import numpy as np
import scipy

from flowseg.base.arrays import Doubles, Floats, Mask
from flowseg.nodes.features.scanner_edges import is_neutral, margin_of
from flowseg.toolkit.filters import blur, gradient, nearest_in
from flowseg.values import Lab

_SIGMA = 1.0
_SOFT = 0.2
"""The steepest change of light, in tolerances a pixel."""
_TINT, _DRIFT = 1.75, 0.2
"""Shadows are tinted by what casts them, in tolerances; a colour drifts by a share of chroma."""
_BLACK = np.array([-16, 0, 0], np.float32)[:, None, None]
"""Dimming a colour moves it straight towards this point."""


def backdrop_colours(lab: Lab, tolerance: float, shadows: bool, has_edges: bool) -> Floats | None:
    """Channels × rows × columns, or None if no backdrop shows.

    The border tells the backdrop's colour. Whatever can be reached from there without crossing an
    outline, and is that colour dimmed or lit, is backdrop too. Elsewhere its nearest part counts.
    """
    ring = _telling_ring(lab, tolerance) if has_edges else ring_at(lab.shape, 0) & lab.valid
    if not ring.any():
        return None
    expected = _surface_through(lab, ring, tolerance)
    is_like = ring & (np.linalg.norm(lab.data - expected, axis=0) <= tolerance)
    if not (shadows and is_like.any()):
        return expected
    steepness = gradient(lab, _SIGMA) / _SIGMA
    limit = np.hypot(_SOFT * tolerance, 2 * np.median(steepness[is_like]))
    # Widening the outlines closes the small gaps in them.
    is_smooth = lab.valid & ~_widened(steepness > limit)
    chroma = np.linalg.norm(expected[1:], axis=0)
    is_shade = _off_the_ray(lab.data, expected) <= _TINT * tolerance + _DRIFT * chroma
    is_backdrop = pieces_touching(is_smooth & is_shade, is_like)
    if not is_backdrop.any():
        return expected
    rows, columns = nearest_in(is_backdrop)
    offsets = blur(lab.data - expected, _SIGMA, is_backdrop).reshape(3, -1)
    return expected + offsets.take(rows * lab.shape[1] + columns, axis=1)


def _widened(mask: Mask) -> Mask:
    """By a pixel each way."""
    framed = np.pad(mask, 1)
    down = framed[:-2] | framed[1:-1] | framed[2:]
    return np.asarray(down[:, :-2] | down[:, 1:-1] | down[:, 2:])


def pieces_touching(area: Mask, seeds: Mask) -> Mask:
    """The connected pieces of an area that hold a seed."""
    pieces, count = scipy.ndimage.label(area)
    is_touched = np.zeros(count + 1, np.bool_)
    is_touched[pieces[seeds]] = True
    is_touched[0] = False
    return np.asarray(is_touched[pieces])


def ring_at(shape: tuple[int, int], inset: int, width: int = 1) -> Mask:
    height, length = shape
    ring = np.zeros(shape, np.bool_)
    ring[inset : height - inset, inset : length - inset] = True
    inset += width
    ring[inset : max(height - inset, 0), inset : max(length - inset, 0)] = False
    return ring


def _telling_ring(lab: Lab, tolerance: float) -> Mask:
    """The valid pixels of the border, or those further in if the border is mostly a dark edge."""
    margin, lightness = margin_of(lab.shape), lab.data[0]
    outer, inner = (ring_at(lab.shape, inset) & lab.valid for inset in (0, margin))
    band = ring_at(lab.shape, 0, margin) & lab.valid
    if not (outer.any() and inner.any() and band.any()):
        return outer
    is_dark = lightness[outer] < np.quantile(lightness[band], 0.55) - tolerance
    # Within a whole dark frame, what has a colour is more likely an object than paper.
    is_object = is_dark.mean() > 0.9 and not is_neutral(lab.data[:, inner])
    return inner if is_dark.mean() > 0.45 and not is_object else outer


def _surface_through(lab: Lab, ring: Mask, tolerance: float) -> Floats:
    """A quadratic surface through a ring's pixels, less any objects on it."""
    ys, xs = (np.linspace(-1, 1, size, dtype=np.float32) for size in lab.shape)
    rows, columns = np.nonzero(ring)
    y, x, colours = ys[rows], xs[columns], lab.data[:, rows, columns].T.astype(np.float64)
    terms = np.column_stack([np.ones(len(x)), x, x * x, y, y * y]).astype(np.float64)
    weights = np.zeros((5, 3))
    weights[0] = _commonest(colours, tolerance)
    for _ in range(4):
        near = np.linalg.norm(colours - terms @ weights, axis=1) <= tolerance
        # The ridge keeps the surface level in any direction that the ring does not show.
        normal = terms[near].T @ terms[near] + np.diag([1e-9, *[1e-3 * len(x)] * 4])
        weights += np.linalg.solve(normal, terms[near].T @ (colours - terms @ weights)[near])
    level, across, bend_x, down, bend_y = weights.astype(np.float32)[..., None, None]
    ys = ys[:, None]
    return np.asarray((level + across * xs + bend_x * xs * xs) + (down * ys + bend_y * ys * ys))


def _commonest(colours: Doubles, tolerance: float) -> Doubles:
    """The colour that has most of the others near it, where those a little further count half."""
    some = colours[:: len(colours) // 256 + 1]
    distances = scipy.spatial.distance.cdist(some, some)
    support = (distances <= tolerance).sum(axis=1) + (distances <= 2 * tolerance).sum(axis=1)
    return np.asarray(some[support.argmax()])


def _off_the_ray(colours: Floats, expected: Floats) -> Floats:
    """How far each colour is from the expected one under any strength of light."""
    ray, own = expected - _BLACK, colours - _BLACK
    strength = (own * ray).sum(axis=0) / np.maximum(np.square(ray).sum(axis=0), 1)
    return np.asarray(np.linalg.norm(own - strength * ray, axis=0))
