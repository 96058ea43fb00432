"""Normals and planes in planar x, y, z images. A plane is a row (nx, ny, nz, d), with n·p = d."""

import numpy as np
from numpy.typing import NDArray

from flowseg.kernels.jit import inline, kernel

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ids = NDArray[np.int32]
Mask = NDArray[np.bool_]


@kernel
def normals(
    points: Floats, valid: Mask, radius: int, out: Floats, found: Mask, start: int, stop: int
) -> None:
    """The cross product of the points' regressions on column and on row."""
    height, width = valid.shape
    across, down = np.empty(3), np.empty(3)
    for y in range(start, stop):
        for x in range(width):
            if not valid[y, x]:
                continue
            top, bottom = max(y - radius, 0), min(y + radius + 1, height)
            left, right = max(x - radius, 0), min(x + radius + 1, width)
            n = su = sv = suu = suv = svv = 0
            for row in range(top, bottom):
                for column in range(left, right):
                    if valid[row, column]:
                        u, v = column - x, row - y
                        n, su, sv = n + 1, su + u, sv + v
                        suu, suv, svv = suu + u * u, suv + u * v, svv + v * v
            uu, uv, vv = (
                float(n * suu - su * su),
                float(n * suv - su * sv),
                float(n * svv - sv * sv),
            )
            if uu * vv <= uv * uv:
                continue
            for axis in range(3):
                with_u = with_v = 0.0
                for row in range(top, bottom):
                    for column in range(left, right):
                        if valid[row, column]:
                            offset = points[axis, row, column] - points[axis, y, x]
                            with_u += offset * (n * (column - x) - su)
                            with_v += offset * (n * (row - y) - sv)
                across[axis], down[axis] = vv * with_u - uv * with_v, uu * with_v - uv * with_u
            nx = down[1] * across[2] - down[2] * across[1]
            ny = down[2] * across[0] - down[0] * across[2]
            nz = down[0] * across[1] - down[1] * across[0]
            length = np.sqrt(nx * nx + ny * ny + nz * nz)
            if length > 0:
                out[0, y, x], out[1, y, x], out[2, y, x] = nx / length, ny / length, nz / length
                found[y, x] = True


@kernel
def roughness(
    points: Floats, directions: Floats, valid: Mask, radius: int, out: Floats, start: int, stop: int
) -> None:
    """The standard deviation of the window's points along each pixel's normal."""
    height, width = valid.shape
    for y in range(start, stop):
        for x in range(width):
            count, total, squares = 0, 0.0, 0.0
            for row in range(max(y - radius, 0), min(y + radius + 1, height)):
                for column in range(max(x - radius, 0), min(x + radius + 1, width)):
                    if valid[y, x] and valid[row, column]:
                        along = 0.0
                        for axis in range(3):
                            offset = points[axis, row, column] - points[axis, y, x]
                            along += offset * directions[axis, y, x]
                        count, total, squares = count + 1, total + along, squares + along * along
            out[y, x] = np.sqrt(max(squares / count - (total / count) ** 2, 0)) if count else 0


@inline
def _distance(points: Floats, y: int, x: int, plane: Doubles) -> float:
    along = plane[0] * points[0, y, x] + plane[1] * points[1, y, x] + plane[2] * points[2, y, x]
    return abs(along - plane[3])  # type: ignore[no-any-return]


@inline
def _refit(points: Floats, members: Ids, plane: Doubles) -> None:
    """Total least squares, by inverse iteration from the plane's present normal."""
    mean, scatter = np.zeros(3), np.zeros((3, 3))
    for y, x in members:
        for i in range(3):
            mean[i] += points[i, y, x] / len(members)
    for y, x in members:
        for i in range(3):
            for j in range(3):
                scatter[i, j] += (points[i, y, x] - mean[i]) * (points[j, y, x] - mean[j])
    turned = np.empty(3)
    for _ in range(3):
        for i in range(3):
            turned[i] = 0
            for j in range(3):
                a, b, c, d = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
                cofactor = scatter[a, c] * scatter[b, d] - scatter[a, d] * scatter[b, c]
                turned[i] += cofactor * plane[j]
        length = np.sqrt(turned[0] ** 2 + turned[1] ** 2 + turned[2] ** 2)
        for i in range(3):
            plane[i] = turned[i] / length if length > 0 else plane[i]
    plane[3] = plane[0] * mean[0] + plane[1] * mean[1] + plane[2] * mean[2]


@kernel
def grow_planes(
    points: Floats,
    directions: Floats,
    tolerances: Floats,
    seeds: NDArray[np.int64],
    least_cosine: float,
    min_pixels: int,
    ids: Ids,
) -> None:
    """From each free seed in turn, take the connected free pixels (0) that fit its plane."""
    height, width = ids.shape
    members, plane = np.empty((ids.size, 2), np.int32), np.empty(4)
    tried, label = np.zeros((height, width), np.bool_), 1
    for seed in seeds:
        top, left = seed // width, seed % width
        if ids[top, left] or tried[top, left]:
            continue
        plane[3] = 0
        for axis in range(3):
            plane[axis] = directions[axis, top, left]
            plane[3] += plane[axis] * points[axis, top, left]
        members[0, 0], members[0, 1], ids[top, left] = top, left, label
        size, done, next_fit = 1, 0, 24
        while done < size:
            for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                y, x = members[done, 0] + down, members[done, 1] + right
                if not (0 <= y < height and 0 <= x < width) or ids[y, x]:
                    continue
                cosine = 0.0
                for axis in range(3):
                    cosine += plane[axis] * directions[axis, y, x]
                if cosine >= least_cosine and _distance(points, y, x, plane) <= tolerances[y, x]:
                    members[size, 0], members[size, 1], ids[y, x] = y, x, label
                    size += 1
            done += 1
            if size >= next_fit:  # and look again at what the old plane turned away
                _refit(points, members[:size], plane)
                done, next_fit = 0, size * 3 // 2
        for y, x in members[:size]:
            tried[y, x] = True
            ids[y, x] = label if size >= min_pixels else 0
        label += size >= min_pixels


@kernel
def nearest_planes(
    points: Floats,
    valid: Mask,
    tolerances: Floats,
    planes: Doubles,
    beta: float,
    ids: Ids,
    out: Ids,
    start: int,
    stop: int,
) -> int:
    """One step of moving each pixel to the nearest plane around it, or 0. Returns the changes."""
    height, width = ids.shape
    changed = 0
    for y in range(start, stop):
        top, bottom = max(y - 1, 0), min(y + 2, height)
        for x in range(width):
            left, right = max(x - 1, 0), min(x + 2, width)
            winner, least, seen = 0, np.inf, 0
            for row in range(top, bottom):
                for column in range(left, right):
                    label = ids[row, column]
                    if label == 0 or label == seen or not valid[y, x]:
                        continue
                    seen = label
                    cost = (_distance(points, y, x, planes[label]) / tolerances[y, x]) ** 2
                    if cost > 1:
                        continue
                    for other_row in range(top, bottom):
                        for other_column in range(left, right):
                            cost -= beta * (ids[other_row, other_column] == label)
                    if cost < least:
                        winner, least = label, cost
            out[y, x] = winner
            changed += winner != ids[y, x]
    return changed


@kernel
def continuations(
    points: Floats, valid: Mask, tolerances: Floats, planes: Doubles, ids: Ids, reach: int, out: Ids
) -> None:
    """At each region's right-hand edge, the region in which its plane comes back into view.

    The search passes holes and whatever stands in front of the plane, and ends at anything behind.
    """
    height, width = ids.shape
    for y in range(height):
        for edge in range(width - 1):
            label = ids[y, edge]
            if label == 0 or ids[y, edge + 1] == label:
                continue
            for x in range(edge + 1, min(edge + 2 + reach, width)):
                ahead = -planes[label, 3]
                for axis in range(3):
                    ahead += planes[label, axis] * points[axis, y, x]
                if not valid[y, x] or ahead > tolerances[y, x]:
                    continue
                if ahead < -tolerances[y, x]:
                    break
                if ids[y, x]:
                    out[y, edge] = ids[y, x]
                    break
