"""Which regions may be one plane, from a scan of some rows and columns."""

import numpy as np

from flowseg.base.arrays import Doubles, Floats, Ids, Mask, u64
from flowseg.base.jit import kernel
from flowseg.kernels.point_moments import BLOCK, error_at, place_at, plane_in
from flowseg.nodes.planes.sight import Sight, squared_distance_to, variance_on

_OFF_THE_PLANE = 7.0
"""In the noise's deviations."""


@kernel
def continuations(
    points: Floats,
    valid: Mask,
    ids: Ids,
    soles: Ids,
    planes: Doubles,
    sight: Sight,
    reaches: Doubles,
    stride: int,
) -> Ids:
    """Pairs of regions that touch, or where the first's plane comes back into view in the second.

    The search passes holes and whatever stands in front of the plane, as far as the geometric mean
    of the two regions' reaches, and ends at anything behind.
    """
    height, width = ids.shape
    pairs = np.empty((2 * ids.size // stride + height + width, 2), np.int32)
    count = 0
    for down, lines, length in ((0, height, width), (1, width, height)):
        for line in range(min(stride // 2, lines - 1), lines, stride):
            label, edge = 0, -1
            while edge + 1 < length:
                edge += 1
                y, x = (edge, line) if down else (line, edge)
                if soles[u64(y // BLOCK), u64(x // BLOCK)] == label:
                    edge |= BLOCK - 1
                    continue
                ended, label = label, ids[u64(y), u64(x)]
                if not ended or ended == label:
                    continue

                plane, last, gap = plane_in(planes, ended), ended, 0
                row, column = y - down, x - 1 + down
                while not valid[row, column]:  # a block that was passed over may end in holes
                    row, column = row - down, column - 1 + down
                distance = squared_distance_to(place_at(points, row, column), sight)
                limit = _OFF_THE_PLANE * np.sqrt(variance_on(plane, distance, sight))
                while gap <= 3 * reaches[u64(ended)] and edge + gap < length and count < len(pairs):
                    row, column = y + down * gap, x + (1 - down) * gap
                    if valid[u64(row), u64(column)]:
                        other = ids[u64(row), u64(column)]
                        if other == ended:
                            break
                        ahead = error_at(place_at(points, row, column), plane)
                        is_near = gap * gap <= reaches[u64(ended)] * reaches[u64(other)]
                        if other and other != last and is_near and (abs(ahead) < limit or gap == 0):
                            pairs[count, 0], pairs[count, 1], last = ended, other, other
                            count += 1
                        if not ahead > -limit:
                            break
                    gap += 1 + min(gap // BLOCK, 3)
    return pairs[:count]
