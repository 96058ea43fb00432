"""Points, planes and moments as tuples, which kernels keep in registers."""

from typing import Any

from flowseg.base.arrays import Doubles, Floats, f64, u64
from flowseg.base.jit import inline

BLOCK = 8
"""The side of the squares whose moments are kept, in pixels."""

Vector = tuple[float, float, float]
Plane = tuple[float, float, float, float]
"""n and d, with n·p = d."""
Moments = tuple[float, ...]
"""The sums of 1, x, y, z, xx, xy, xz, yy, yz and zz. They add up when regions merge."""

NOTHING: Moments = (0.0,) * 10


@inline
def place_at(points: Floats, y: int, x: int) -> Vector:
    row, column = u64(y), u64(x)
    return f64(points[0, row, column]), f64(points[1, row, column]), f64(points[2, row, column])


@inline
def moments_in(table: Doubles, row: int) -> Moments:
    i = u64(row)
    first = table[i, 0], table[i, 1], table[i, 2], table[i, 3], table[i, 4]
    return (*first, table[i, 5], table[i, 6], table[i, 7], table[i, 8], table[i, 9])


@inline
def plane_in(table: Doubles, row: int) -> Plane:
    i = u64(row)
    return table[i, 0], table[i, 1], table[i, 2], table[i, 3]


@inline
def store(table: Doubles, row: int, numbers: tuple[float, ...]) -> None:
    for column in range(len(numbers)):
        table[u64(row), column] = numbers[column]


@inline
def dot(a: Any, b: Any) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]  # type: ignore[no-any-return]


@inline
def minus(a: Any, b: Any) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def error_at(place: Vector, plane: Plane) -> float:
    return dot(plane, place) - plane[3]


@inline
def moments_of(place: Vector) -> Moments:
    x, y, z = place
    return 1.0, x, y, z, x * x, x * y, x * z, y * y, y * z, z * z


@inline
def added(a: Moments, b: Moments, weight: float) -> Moments:
    first = a[0] + weight * b[0], a[1] + weight * b[1], a[2] + weight * b[2], a[3] + weight * b[3]
    second = a[4] + weight * b[4], a[5] + weight * b[5], a[6] + weight * b[6]
    return (*first, *second, a[7] + weight * b[7], a[8] + weight * b[8], a[9] + weight * b[9])


@inline
def centre_of(sums: Moments) -> Vector:
    share = 1 / sums[0]
    return sums[1] * share, sums[2] * share, sums[3] * share


@inline
def scatter_of(sums: Moments) -> tuple[float, ...]:
    """About the centre: xx, xy, xz, yy, yz and zz."""
    x, y, z = centre_of(sums)
    first = sums[4] - x * sums[1], sums[5] - x * sums[2], sums[6] - x * sums[3]
    return (*first, sums[7] - y * sums[2], sums[8] - y * sums[3], sums[9] - z * sums[3])


@inline
def scatter_along(sums: Moments, normal: Any) -> float:
    xx, xy, xz, yy, yz, zz = scatter_of(sums)
    rows = dot((xx, xy, xz), normal), dot((xy, yy, yz), normal), dot((xz, yz, zz), normal)
    return dot(rows, normal)
