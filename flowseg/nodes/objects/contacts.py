"""Moving a cut between two ellipses to where their outlines meet.

A straight cut from notch to notch gives a cap of the smaller thing to the larger.
"""

import numpy as np

from flowseg.base.arrays import Doubles, Ids
from flowseg.base.jit import inline, kernel
from flowseg.nodes.objects.shapes import Ellipse, cutouts

_REACH, _ROUNDS = 2, 2
_LEAST_LIKENESS = 0.985


def along_outlines(pieces: Ids) -> Ids:
    """They must have a frame of 0."""
    for _ in range(_ROUNDS):
        ellipses = np.zeros((pieces.max() + 1, 6))
        for label, box, mask in cutouts(pieces):
            fit = Ellipse.of(mask, box)
            if fit.likeness > _LEAST_LIKENESS:
                ellipses[label] = *fit.centre, *fit.radii, *fit.axes[:, 0]
        pieces = _to_nearest(pieces, ellipses)
    return pieces


@kernel
def _to_nearest(pieces: Ids, ellipses: Doubles) -> Ids:
    """Each pixel along a cut offers its piece to those around it."""
    out, (height, width) = pieces.copy(), pieces.shape
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            own = pieces[y, x]
            around = pieces[y - 1, x], pieces[y + 1, x], pieces[y, x - 1], pieces[y, x + 1]
            if not ellipses[own, 2] or min(around) == max(around) == own:
                continue
            for row in range(max(y - _REACH, 0), min(y + _REACH + 1, height)):
                for column in range(max(x - _REACH, 0), min(x + _REACH + 1, width)):
                    other = out[row, column]
                    if other != own and ellipses[other, 2]:
                        ours = _distance(ellipses[own], row, column)
                        if ours < _distance(ellipses[other], row, column):
                            out[row, column] = own
    return out


@inline
def _distance(ellipse: Doubles, y: int, x: int) -> float:
    """From its outline, for a point near that. It is negative inside."""
    down, right = y - ellipse[0], x - ellipse[1]
    across = (down * ellipse[4] + right * ellipse[5]) / ellipse[2]
    along = (right * ellipse[4] - down * ellipse[5]) / ellipse[3]
    radius, slope = np.hypot(across, along), np.hypot(across / ellipse[2], along / ellipse[3])
    return float((radius - 1) * radius / max(slope, 1e-9))
