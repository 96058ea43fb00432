import numpy as np

from flowseg.base.arrays import Ids
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.values import Borders, Labels


@node(store=False)
def region_borders(regions: Labels) -> Borders:
    """The borders between regions, as yet with no cues. Each `*_cue` node adds one."""
    most = 2 * regions.ids.size
    pairs, steps = np.empty((most, 2), np.int32), np.empty((3, most), np.int32)
    borders, count = _trace_borders(regions.ids, regions.highest, pairs, steps)
    return Borders(regions, pairs[:borders].copy(), steps[:, :count].copy(), np.zeros((0, borders)))


@kernel
def _trace_borders(ids: Ids, highest: int, pairs: Ids, steps: Ids) -> tuple[int, int]:
    """Fill `pairs` and `steps` as Borders has them, and return how many of each there are."""
    height, width = ids.shape
    first, following = np.full(highest + 1, -1, np.int32), np.empty(len(pairs), np.int32)
    borders = count = 0
    for y in range(height):
        for x in range(width):
            for down in range(2):
                row, column = y + down, x + 1 - down
                if row == height or column == width or ids[row, column] == ids[y, x]:
                    continue
                low, high = min(ids[y, x], ids[row, column]), max(ids[y, x], ids[row, column])
                if low == 0:
                    continue
                # Look among the higher region's borders, and add this one if it is new.
                border = first[high]
                while border >= 0 and pairs[border, 0] != low:
                    border = following[border]
                if border < 0:
                    border, borders = borders, borders + 1
                    pairs[border, 0], pairs[border, 1] = low, high
                    following[border], first[high] = first[high], border
                steps[0, count], steps[1, count] = y * width + x, row * width + column
                steps[2, count] = border
                count += 1
    return borders, count
