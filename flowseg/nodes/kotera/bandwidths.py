"""The settings of a density's window."""

from typing import Annotated

from pydantic import Field

from flowseg.graph.settings import Useful

Bandwidth = Annotated[
    float | None,
    Field(ge=0.001, le=1e4, description="The window's standard deviation, or adapt to the image."),
    Useful(1, 12, log=True),
]


BandwidthScale = Annotated[
    float,
    Field(gt=0, le=10, description="The adaptive window, as a share of each plane's spread."),
    Useful(0.04, 0.5, log=True),
]
