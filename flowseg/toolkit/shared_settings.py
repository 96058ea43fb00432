"""Settings that several nodes share, so that they carry over in a swap."""

from typing import Annotated

from pydantic import AfterValidator, Field

from flowseg.graph.settings import Role, Useful


def _distinct(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
    if names is not None and not 0 < len(names) == len(set(names)):
        raise ValueError("name one or more channels, each once")
    return names


Channels = Annotated[
    tuple[str, ...] | None,
    Field(description="The channels to use, or all."),
    AfterValidator(_distinct),
    Role.CHANNELS,
]
Basis = Annotated[
    tuple[str, ...] | None,
    Field(min_length=2, description="A centre and then axes, each a line of numbers."),
]
CellWidth = Annotated[
    float,
    Field(ge=0.01, le=1000, description="A cell's width in resolutions: ΔE, for CIELAB."),
    Useful(0.5, 6, log=True),
    Role.CELL_WIDTH,
]
Edges = Annotated[
    bool, Field(description="Give each pixel on an edge to the nearer class of its two sides.")
]
Floor = Annotated[
    float,
    Field(ge=0.01, le=100, description="The least standard deviation, in resolutions."),
    Useful(0.3, 8, log=True),
]
ClassCount = Annotated[
    int,
    Field(ge=1, le=1000, description="How many seeds, at most."),
    Useful(2, 64, log=True),
    Role.CLASS_COUNT,
]
KeepClasses = Annotated[
    bool, Field(description="Lose no class, as when their number is given."), Role.KEEP_CLASSES
]
PixelsPerMm = Annotated[
    float | None,
    Field(ge=1e-9, le=1e9, description="The scale, for sizes in mm."),
    Useful(0.1, 10_000, log=True),
]
RandomSeed = Annotated[int, Field(ge=0, description="Of the random numbers."), Useful(0, 99)]
Rounds = Annotated[
    int, Field(ge=1, le=10_000, description="The most rounds to run."), Useful(1, 300, log=True)
]
SampleSize = Annotated[
    int, Field(ge=1, description="How many pixels, at most."), Useful(500, 50_000, log=True)
]
