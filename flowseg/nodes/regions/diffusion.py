"""Letting what regions hold spread to their neighbours, though not across strong borders."""

from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Doubles, Floats, Ids, f32, read_only, u64
from flowseg.base.jit import kernel
from flowseg.graph.settings import Useful
from flowseg.values import Borders

Spread = Annotated[
    int, Field(ge=0, le=1000, description="Steps of diffusion beforehand."), Useful(0, 20)
]


def diffused(rows: Floats, borders: Borders, contrasts: Doubles, steps: int) -> Floats:
    """A row for each region. The flow is least where the first cue or the contrast is high."""
    borders.check()
    flows = borders.lengths * np.exp(-3 * borders.cues[:1].sum(axis=0) - 2 * contrasts)
    totals = np.bincount(borders.pairs.ravel(), flows.repeat(2), len(rows))
    stays = 0.2 * totals + 0.05
    chances = (flows[:, None] / (totals + stays)[borders.pairs]).astype(f32)
    kept = (stays / (totals + stays)).astype(f32)[:, None]
    for _ in range(steps):
        before, rows = read_only(rows, f32), np.ascontiguousarray(kept * rows, f32)
        _add_flows(borders.pairs, chances, before, rows)
    return rows


@kernel
def _add_flows(pairs: Ids, chances: Floats, rows: Floats, out: Floats) -> None:
    for border in range(len(pairs)):
        for side in range(2):
            into, out_of = u64(pairs[border, side]), u64(pairs[border, 1 - side])
            chance = chances[border, side]
            for column in range(rows.shape[1]):
                out[into, column] += chance * rows[out_of, column]
