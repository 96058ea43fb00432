"""Where a grid of points was seen from, wherever their origin lies."""

import numpy as np

from flowseg.base.arrays import Doubles, Floats, Integers, Mask
from flowseg.base.jit import kernel
from flowseg.kernels.point_moments import place_at
from flowseg.kernels.range_passes import gap_to_next, some_readings
from flowseg.values import Points

_PINHOLE, _FROM_THE_FRONT = (0.0, 0.0, 0.0, 1.0), (0.0, 0.0, -1.0, 0.0)
_SAMPLES = 2500


def viewpoint_of(points: Points) -> tuple[float, ...]:
    """As in `Sensor.viewpoint`."""
    is_orthographic, is_pinhole = _plain_views(
        points.data, points.readings, *some_readings(points.readings, 300)
    )
    if is_orthographic or is_pinhole:
        return _FROM_THE_FRONT if is_orthographic else _PINHOLE
    places, pixels, kinks, normals = _samples(points)
    if len(places) < 6 or not normals.any():
        return _FROM_THE_FRONT
    middle = places.mean(axis=0)
    size = np.sqrt(np.square(places - middle).mean()) or 1.0
    centred = (places - middle) / size
    some = np.s_[:: len(places) // 300 + 1]
    found = _centre_of_projection(centred[some], pixels[some])
    direction, nearness = np.split(
        _meeting_of(centred, kinks, normals) if found is None else found, [3]
    )
    if abs(nearness) > 0.01 * np.linalg.norm(direction):
        return (*(middle + size * direction / nearness).tolist(), 1.0)
    side = 1 if normals.sum(axis=0) @ direction >= 0 else -1
    return (*(side * direction / np.linalg.norm(direction)).tolist(), 0.0)


@kernel
def _plain_views(
    points: Floats, valid: Mask, rows: Integers, columns: Integers
) -> tuple[bool, bool]:
    """Whether x is the same all down each column and y along each row; and if x/z and y/z are."""
    is_orthographic = is_pinhole = True
    for y, x in zip(rows, columns):
        for axis, down, right in ((0, 1, 0), (1, 0, 1)):
            steps = gap_to_next(valid, y, x, down, right)
            a, b = place_at(points, y, x), place_at(points, y + steps * down, x + steps * right)
            is_orthographic &= a[axis] == b[axis]
            one, other = a[axis] * b[2], b[axis] * a[2]
            is_pinhole &= a[2] != 0 and abs(one - other) <= 1e-6 * abs(one + other)
    return is_orthographic, is_pinhole


def _samples(points: Points) -> tuple[Doubles, Doubles, Doubles, Doubles]:
    """Places, their pixels, the third differences across and down, and normals a gap long."""
    inner = points.readings[:-3, :-3]
    pixels = (
        np.column_stack(some_readings(inner, _SAMPLES)) if inner.size else np.zeros((0, 2), int)
    )
    steps = np.array([(0, 0), (0, 1), (0, 2), (0, 3), (1, 0), (2, 0), (3, 0)])
    flat = (pixels + steps[:, None]) @ (points.shape[1], 1)
    is_whole = points.readings.ravel()[flat].all(axis=0)
    here, *others = points.planar[:, flat[:, is_whole]].transpose(1, 2, 0).astype(np.float64)
    lines = others[:3], others[3:]
    kinks = np.stack([third - 3 * second + 3 * first - here for first, second, third in lines])
    normals = np.cross(others[3] - here, others[0] - here)
    normals /= np.sqrt(np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-200))
    return here, pixels[is_whole] / max(points.shape), kinks, normals


def _centre_of_projection(places: Doubles, pixels: Doubles) -> Doubles | None:
    """That of the one camera that puts every place exactly on its pixel, if there is one."""
    lifted = np.column_stack([places, np.ones(len(places))])
    equations = np.zeros((2, len(places), 12))
    for axis in range(2):
        equations[axis, :, 4 * axis : 4 * axis + 4] = lifted
        equations[axis, :, 8:] = -pixels[:, [axis]] * lifted
    rows = equations.reshape(-1, 12)
    errors, cameras = np.linalg.eigh(rows.T @ rows / len(rows))
    if errors[0] > 1e-10 or errors[1] < max(1000 * errors[0], 1e-11):
        return None
    return np.asarray(np.linalg.svd(cameras[:, 0].reshape(3, 4))[2][-1])


def _meeting_of(places: Doubles, kinks: Doubles, normals: Doubles) -> Doubles:
    """Noise, creases and jumps all move a point along its ray, so their lines meet at the sensor.

    This is the place with the least mean squared sine from them. Where there are none, the normals
    settle it.
    """
    gaps = np.linalg.norm(normals, axis=1)
    gap, lengths = np.median(gaps[gaps > 0]), np.linalg.norm(kinks, axis=2, keepdims=True)
    facing = 0.003 + 0.1 * np.median(lengths) / gap
    lines = np.stack([*(kinks / np.maximum(lengths / (30 * gap), 1)), facing * normals]) / gap

    # Two sums of squares as quadratic forms in (x, y, z, w), the ray being (x, y, z) - w × place.
    weights = np.square(lines).sum(axis=(0, 2))
    rays = np.eye(4) * weights.sum()
    rays[3, :3] = rays[:3, 3] = -weights @ places
    rays[3, 3] = weights @ np.square(places).sum(axis=1)
    along = np.dstack([lines, -(lines * places).sum(axis=2)]).reshape(-1, 4)
    whitening = np.linalg.inv(np.linalg.cholesky(rays + 1e-9 * weights.sum() * np.eye(4)))
    best = np.linalg.eigh(whitening @ (along.T @ along) @ whitening.T)[1][:, -1]
    return np.asarray(whitening.T @ best)
