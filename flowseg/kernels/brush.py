"""A hard, round brush."""

from flowseg.base.arrays import Doubles, Ids
from flowseg.base.jit import kernel


@kernel
def paint_stroke(ids: Ids, points: Doubles, radius: float, label: int) -> None:
    """`points` are rows of x and y. A lone one makes a dot."""
    for index in range(len(points)):
        x0, y0 = points[max(index - 1, 0), 0], points[max(index - 1, 0), 1]
        x1, y1 = points[index, 0], points[index, 1]
        across, down = x1 - x0, y1 - y0
        length = max(across * across + down * down, 1e-12)
        left, right = max(min(x0, x1) - radius, 0), min(max(x0, x1) + radius + 1, ids.shape[1])
        top, bottom = max(min(y0, y1) - radius, 0), min(max(y0, y1) + radius + 1, ids.shape[0])
        for row in range(int(top), int(bottom)):
            for column in range(int(left), int(right)):
                x, y = column + 0.5 - x0, row + 0.5 - y0
                share = min(max((x * across + y * down) / length, 0), 1)
                if (x - share * across) ** 2 + (y - share * down) ** 2 <= radius * radius:
                    ids[row, column] = label
