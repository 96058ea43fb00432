"""The J-image: how far the classes in each pixel's window lie apart."""

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Floats, Ids
from flowseg.base.jit import kernel
from flowseg.values import Labels


def j_image(classes: Labels, regions: Labels, scale: int) -> Floats:
    grid = np.argwhere(np.hypot(*np.ogrid[-4:5, -4:5]) < 4.5) - 4
    j, offsets = np.zeros(classes.shape, np.float32), np.array(grid * 2**scale, np.int32, order="C")
    threads.over_rows(_j_values, j.shape, classes.ids, classes.highest, regions.ids, offsets, j)
    return j


@kernel
def _j_values(
    classes: Ids, highest: int, zones: Ids, offsets: Ids, out: Floats, start: int, stop: int
) -> None:
    """J = (S_T − S_W) / S_W over the offsets that lie in each pixel's own zone. Zone 0 is left."""
    height, width = classes.shape
    sums, met = np.zeros((highest + 1, 3)), np.empty(len(offsets), np.int32)
    for y in range(start, stop):
        for x in range(width):
            zone, kinds, squares = zones[y, x], 0, 0.0
            if zone == 0:
                continue
            # Add up the places of each class that the window meets.
            for index in range(len(offsets)):
                down, right = offsets[index, 0], offsets[index, 1]
                row, column = np.uint32(y + down), np.uint32(x + right)
                if row < height and column < width and zones[row, column] == zone:
                    label = np.uint32(classes[row, column])
                    if sums[label, 0] == 0:
                        met[kinds] = label
                        kinds += 1
                    sums[label, 0] += 1
                    sums[label, 1] += down
                    sums[label, 2] += right
                    squares += down * down + right * right

            # Their scatter between classes, over that within them.
            count = downs = rights = explained = 0.0
            for kind in met[:kinds]:
                count += sums[kind, 0]
                downs += sums[kind, 1]
                rights += sums[kind, 2]
                explained += (sums[kind, 1] ** 2 + sums[kind, 2] ** 2) / sums[kind, 0]
                sums[kind, 0] = sums[kind, 1] = sums[kind, 2] = 0
            between = explained - (downs * downs + rights * rights) / count
            out[y, x] = max(between, 0) / max(squares - explained, 1)
