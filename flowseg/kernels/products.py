"""Products of matrices. BLAS would go past the thread budget, and its threads spin afterwards."""

import numpy as np
from numpy.typing import ArrayLike

from flowseg.base import threads
from flowseg.base.arrays import Floats, read_only
from flowseg.base.jit import kernel, summing


def dots(many: ArrayLike, few: ArrayLike) -> Floats:
    """`few @ many.T`: each row of `few` with each row of `many`."""
    many, few = read_only(many, np.float32), read_only(few, np.float32)
    if many.shape[1] != few.shape[1]:
        raise ValueError("The rows differ in length.")
    out = np.empty((len(few), len(many)), np.float32)
    threads.over_chunks(_dots, len(many), many, few, out, least=10**6 // max(few.size, 1) + 1)
    return out


@summing
def _dot(one: Floats, other: Floats) -> float:
    total = np.float32(0)
    for index in range(one.size):
        total += one[index] * other[index]
    return total  # type: ignore[return-value]


@kernel
def _dots(many: Floats, few: Floats, out: Floats, start: int, stop: int) -> None:
    for row in range(start, stop):
        for other in range(len(few)):
            out[other, row] = _dot(many[row], few[other])
