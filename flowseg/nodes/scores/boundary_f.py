from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Mask
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.values import Labels, Score, Truth


@node
def boundary_f(
    labels: Labels,
    truth: Truth,
    *,
    tolerance: Annotated[
        float,
        Field(ge=0, le=1, description="The matching distance, as a share of the diagonal."),
        Useful(0.001, 0.02, log=True),
    ] = 0.0075,
) -> Score:
    """The harmonic mean of boundary precision and recall.

    A boundary pixel differs from its right or lower neighbour. One of the labels' is matched if any
    truth has one within the tolerance, and one of a truth's if the labels do. Matches need not be
    one to one, so figures are higher than the Berkeley benchmark's and not comparable with them.
    """
    labels.require_same_size(truth)
    found, true = truth.boundary_of(labels.ids), truth.boundaries
    radius = tolerance * float(np.hypot(*labels.shape))

    def matched(boundary: Mask, other: Mask) -> float:
        count = np.count_nonzero(boundary)
        return float(np.count_nonzero(boundary & _dilated(other, radius)) / count) if count else 1.0

    precision, recall = matched(found, np.asarray(true.any(axis=0))), matched(true, found)
    return Score(2 * precision * recall / (precision + recall or 1), weight=bool(truth.valid.any()))


def _dilated(mask: Mask, radius: float) -> Mask:
    """By a disc, one row of it at a time, from the narrowest."""
    out, widened, reach = np.zeros_like(mask), mask.copy(), 0
    for shift in range(min(int(radius), len(mask) - 1), -1, -1):
        while (reach + 1) ** 2 + shift**2 <= radius**2:
            reach += 1
            widened[:, reach:] |= mask[:, :-reach]
            widened[:, :-reach] |= mask[:, reach:]
        out[shift:] |= widened[: len(mask) - shift]
        out[: len(mask) - shift] |= widened[shift:]
    return out
