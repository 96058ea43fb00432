from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Floats
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit.layers import over_strips
from flowseg.toolkit.shared_settings import RandomSeed
from flowseg.values import Examples, Features, Layered, Lessons

_UNLABELLED = 3
"""They hold every class, so this many times more of them are drawn."""


@node
def sample_examples(
    features: Features,
    examples: Examples | None = None,
    *,
    count: Annotated[
        int,
        Field(ge=1, description="How many pixels of each class, at most."),
        Useful(100, 20_000, log=True),
    ] = 1500,
    seed: RandomSeed = 0,
) -> Lessons:
    """The features of as many pixels of a rare class as of a common one, and of unlabelled ones."""
    layered, random = Layered.of(features), np.random.default_rng(seed)
    examples = examples or Examples(np.zeros(features.shape, np.int32))
    features.require_same_size(examples)
    ids, valid = examples.ids.ravel(), features.valid.ravel()
    weights = np.zeros(examples.highest + 1)
    drawn = []
    for label in np.flatnonzero(examples.counts()).tolist():
        pixels = np.flatnonzero((ids == label) & valid)
        size = min(count if label else _UNLABELLED * count, len(pixels))
        drawn.append(random.choice(pixels, size, replace=False))
        weights[label] = len(pixels) / max(size, 1)
    chosen = np.sort(np.concatenate(drawn))

    def pick(planar: Floats, first: int) -> Floats:
        start, stop = np.searchsorted(chosen, [first, first + planar.shape[1]])
        return planar[:, chosen[start:stop] - first].T

    grids = [each for each in (layered, *layered.layers) for _ in each.channels]
    return Lessons(
        np.concatenate(over_strips(layered, pick)),
        ids[chosen],
        weights[ids[chosen]],
        layered.every_channel,
        tuple(step for each in (layered, *layered.layers) for step in each.resolution),
        tuple(max(features.shape) / max(grid.shape) for grid in grids),
        (-1,) * len(layered.channels) + layered.finer,
        layered.of_edges,
        examples.colours,
        examples.are_ids,
    )
