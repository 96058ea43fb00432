from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field

from flowseg import kernels, threads
from flowseg.graph.node import node
from flowseg.toolkit.settings import Rounds
from flowseg.values import Features

F = TypeVar("F", bound=Features)
_FAR = np.float32(1e12)


@node
def mean_shift_filter(
    features: F,
    *,
    radius: Annotated[
        int, Field(ge=1, le=100, description="The spatial bandwidth, in pixels.")
    ] = 7,
    bandwidth: Annotated[
        float, Field(ge=0.001, le=1e6, description="The range bandwidth: in ΔE, for CIELAB.")
    ] = 7.0,
    rounds: Rounds = 10,
) -> F:
    """Give each pixel the features of its mode in the joint domain (Comaniciu and Meer, 2002)."""
    scaled = np.where(features.valid, features.data, _FAR) / np.float32(bandwidth)
    spare = -(2 * radius + 1) % 8  # so that a window's rows are whole vectors
    margins = (0, 0), (radius, radius), (radius, radius + spare)
    padded, out = np.pad(scaled, margins, constant_values=_FAR), np.empty_like(scaled)
    threads.over_rows(kernels.mean_shift.seek_modes, features.shape, padded, radius, rounds, out)
    return features.with_data(np.where(features.valid, out * np.float32(bandwidth), np.float32(0)))
