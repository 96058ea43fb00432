"""The steps of disparity into which a triangulating camera rounds its depths."""

import math

import numpy as np

from flowseg.base.arrays import Doubles, Floats, Mask, f64
from flowseg.base.jit import kernel
from flowseg.nodes.planes.sight import Sight
from flowseg.values import Points

_LINES = 6
_HIGHEST = 0.025
"""As a share of the depth. A higher step is a real one."""


def disparity_step(points: Points, sight: Sight) -> float:
    """The usual step in 1 / depth at the end of a run of equal depths, or 0 if there is none.

    A door in a wall has such steps too. Terraces have many levels, or flicker between them.
    """
    if not sight.w:
        return 0.0
    depths, steps = _steps(points.data[2], points.readings, sight.z)
    if len(steps) < 5 * _LINES and len(np.unique(depths)) < 4:
        return 0.0
    middle = np.argsort(steps)[len(steps) // 2]
    share = steps[middle] * depths[middle]
    is_terrace = 1.5 * math.sqrt(sight.gap) < share < _HIGHEST  # lower ones are whole millimetres
    return float(steps[middle]) if is_terrace else 0.0


@kernel
def _steps(z: Floats, valid: Mask, origin: float) -> Doubles:
    """Along a few rows and columns, the depth and the height of each step between level runs."""
    height, width = z.shape
    found, count = np.empty((2, _LINES * (height + width))), 0
    for line in range(_LINES):
        for down, length in ((0, width), (1, height)):
            across = (2 * line + 1) * (width if down else height) // (2 * _LINES)
            first = second = third = np.nan
            for along in range(length):
                y, x = (along, across) if down else (across, along)
                depth = abs(f64(z[y, x]) - origin) if valid[y, x] else np.nan
                if first == second and abs(third - second) > 0 and depth in (second, third):
                    found[0, count], found[1, count] = second, abs(1 / third - 1 / second)
                    count += 1
                first, second, third = second, third, depth
    return found[:, :count]
