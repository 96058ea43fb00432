"""The arrays that values hold."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ids = NDArray[np.int32]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Axes = tuple[int, ...]
"""From `axes_of`. The compiler knows a tuple's length, so it can unroll loops over channels."""

f32, f64 = np.float32, np.float64
u64 = np.uint64
"""An index that Numba need not check for a minus sign, so that its loop can vectorise."""

# Once it has freed a block this large, glibc reuses smaller ones. Until then it hands each back to
# the system, and clearing the pages anew takes longer than most kernels do.
np.empty(30_000_000, np.uint8)


def read_only(array: ArrayLike, dtype: DTypeLike | None) -> NDArray[Any]:
    """Contiguous and locked, as values hold it. Numba compiles anew for any other kind."""
    converted = np.asarray(array, dtype, order="C")
    if converted.flags.writeable:
        converted = converted.view()  # the caller's own array stays writable
        converted.flags.writeable = False
    return converted


def axes_of(channels: int) -> Any:
    """What tells a kernel its channels. A few come as a tuple, for which it unrolls its loops."""
    return tuple(range(channels)) if channels <= 8 else np.arange(channels)
