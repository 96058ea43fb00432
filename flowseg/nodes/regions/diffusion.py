"""Letting what regions hold spread to their neighbours, though not across strong borders."""

from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from flowseg.base.arrays import Doubles, Floats
from flowseg.graph.settings import Useful
from flowseg.values import Borders

Spread = Annotated[
    int, Field(ge=0, le=1000, description="Steps of diffusion beforehand."), Useful(0, 20)
]


def diffused(rows: Floats, borders: Borders, contrasts: Doubles, steps: int) -> Floats:
    """A row for each region. The flow is least where the first cue or the contrast is high."""
    flows = borders.lengths * np.exp(-3 * borders.cues[:1].sum(axis=0) - 2 * contrasts)
    ends, everyone = borders.pairs.T.ravel(), np.arange(len(rows))
    totals = np.bincount(ends, np.tile(flows, 2), len(rows))
    stays = 0.2 * totals + 0.05
    into = np.concatenate([ends, everyone])
    out_of = np.concatenate([borders.pairs.T[::-1].ravel(), everyone])
    chances = np.concatenate([flows, flows, stays]) / (totals + stays)[into]
    step = scipy.sparse.csr_array((chances.astype(np.float32), (into, out_of)))
    for _ in range(steps):
        rows = np.asarray(step @ rows)
    return rows
