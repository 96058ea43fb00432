"""Cues from the edges along each border."""

from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit.filters import gradient
from flowseg.values import Borders, Features

CueWeight = Annotated[
    float, Field(ge=-10, le=10, description="The cue's power in a border's strength."), Useful(0, 3)
]


@node(store=False)
def edge_cue(borders: Borders, edges: Features, *, weight: CueWeight = 1.0) -> Borders:
    """A cue: the mean of an edge map's first channel along each border."""
    return borders.with_cue(borders.mean_along(np.abs(edges.data[0])), weight)


@node(store=False)
def sharpness_cue(borders: Borders, features: Features, *, weight: CueWeight = 1.05) -> Borders:
    """A cue: the fine gradient over the coarse one. Outlines are sharper than shadows and blur."""
    ratio = gradient(features, 0.6) / (gradient(features, 4) + min(features.resolution))
    return borders.with_cue(borders.mean_along(ratio), weight)
