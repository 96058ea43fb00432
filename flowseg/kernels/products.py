"""Products of matrices. BLAS would go past the thread budget, and its threads spin afterwards."""

import numpy as np
from numpy.typing import ArrayLike

from flowseg.base import threads
from flowseg.base.arrays import Floats, read_only
from flowseg.base.jit import kernel, summing

_WORK_FOR_A_THREAD = 10**6
_BLOCK = 512


def product(few: ArrayLike, planar: ArrayLike) -> Floats:
    """`few @ planar`, where `planar` has long rows."""
    few, planar = read_only(few, np.float32), read_only(planar, np.float32)
    if few.shape[1] != len(planar):
        raise ValueError("The matrices do not fit.")
    out = np.zeros((len(few), planar.shape[1]), np.float32)
    least = max(_WORK_FOR_A_THREAD // max(few.size, 1), _BLOCK // 2)
    threads.over_chunks(_add_product, planar.shape[1], few, planar, out, least=least)
    return out


def dots(few: ArrayLike, planar: ArrayLike) -> Floats:
    """`few @ planar.T`, where both have long rows."""
    few, planar = read_only(few, np.float32), read_only(planar, np.float32)
    if few.shape[1] != planar.shape[1]:
        raise ValueError("The matrices do not fit.")
    out = np.empty((len(few), len(planar)), np.float32)
    least = _WORK_FOR_A_THREAD // max(few.size, 1)
    threads.over_chunks(row_dots, len(planar), few, planar, out, least=least)
    return out


@kernel
def _add_product(few: Floats, planar: Floats, out: Floats, start: int, stop: int) -> None:
    """Four rows of `planar` at a time, so that each sum is stored a quarter as often."""
    last = len(planar) - 1
    for low in range(start, stop, _BLOCK):
        high = min(low + _BLOCK, stop)
        for i in range(0, last + 1, 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a, b = planar[i, low:high], planar[j, low:high]
            c, d = planar[k, low:high], planar[m, low:high]
            for row in range(len(few)):
                sums, by_a = out[row, low:high], few[row, i]
                by_b, by_c, by_d = (
                    few[row, j] * (j > i),
                    few[row, k] * (k > j),
                    few[row, m] * (m > k),
                )
                for x in range(sums.size):
                    sums[x] += by_a * a[x] + by_b * b[x] + by_c * c[x] + by_d * d[x]


@summing
def _four_dots(one: Floats, a: Floats, b: Floats, c: Floats, d: Floats) -> tuple[float, ...]:
    with_a = with_b = with_c = with_d = np.float32(0)
    for x in range(one.size):
        with_a += one[x] * a[x]
        with_b += one[x] * b[x]
        with_c += one[x] * c[x]
        with_d += one[x] * d[x]
    return with_a, with_b, with_c, with_d  # type: ignore[return-value]


@kernel
def row_dots(few: Floats, planar: Floats, out: Floats, start: int, stop: int) -> None:
    for i in range(start, stop, 4):
        j, k, m = min(i + 1, stop - 1), min(i + 2, stop - 1), min(i + 3, stop - 1)
        for row in range(len(few)):
            found = _four_dots(few[row], planar[i], planar[j], planar[k], planar[m])
            out[row, i], out[row, j], out[row, k], out[row, m] = found
