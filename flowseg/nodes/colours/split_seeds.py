import math
from typing import Annotated

from pydantic import Field

from flowseg.graph.engine.observing import note
from flowseg.graph.node import node
from flowseg.graph.settings import Role, Useful
from flowseg.nodes.colours.perception import (
    LIGHTNESS,
    VIVIDNESS,
    Lightness,
    Perception,
    Vividness,
)
from flowseg.toolkit import splits
from flowseg.toolkit.cells import coarsened
from flowseg.values import Samples, Seeds

MOST = 256
_USUAL_SPREAD = 13.0
"""A picture whose colours spread less needs less gain, in proportion, but at least half."""


@node
def split_seeds(
    samples: Samples,
    *,
    gain: Annotated[
        float,
        Field(ge=0, description="The fall in mean squared error that earns a class."),
        Useful(1, 40, log=True),
    ] = 4.8,
    count: Annotated[
        int | None,
        Field(ge=1, le=MOST, description="Split into this many instead."),
        Useful(2, 32, log=True),
        Role.CLASS_COUNT,
    ] = None,
    lightness: Lightness = LIGHTNESS,
    vividness: Vividness = VIVIDNESS,
) -> Seeds:
    """Seeds by splitting: start with one class, and make the best cut while that pays.

    Each cut is across a principal axis of a class, and is followed by k-means. In a dull picture,
    down to half the gain is enough.
    """
    if not len(samples):
        return Seeds(samples.points, samples.counts, samples.channels)
    perception = Perception.of(samples, lightness, vividness)
    seen = perception.seen_samples(samples)
    # Cells are far quicker, and what they unite would never earn a class.
    partitions = splits(seen if count else coarsened(seen, min(gain / 4 + 0.01, 1.5)))
    chosen = next(partitions)
    gain *= min(max(math.sqrt(max(chosen.error, 0)) / _USUAL_SPREAD, 0.5), 1)
    while len(chosen.totals) < (count or MOST) and (finer := next(partitions, None)):
        if count is None and chosen.error - finer.error <= gain:
            break
        chosen = finer
    if count and len(chosen.totals) < count:
        note(f"It gives {len(chosen.totals)} of {count} classes, as there are no more colours.")
    return Seeds(perception.actual(chosen.centres), chosen.totals, samples.channels)
