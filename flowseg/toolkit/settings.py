"""Settings that several nodes share, so that they carry over in a swap."""

from typing import Annotated

from pydantic import AfterValidator, Field


def _distinct(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
    if names is not None and not 0 < len(names) == len(set(names)):
        raise ValueError("name one or more channels, each once")
    return names


Channels = Annotated[
    tuple[str, ...] | None,
    Field(description="The channels to use, or all."),
    AfterValidator(_distinct),
]
Bandwidth = Annotated[
    float | None,
    Field(ge=0.001, le=1e4, description="The window's standard deviation, or adapt to the image."),
]
BandwidthScale = Annotated[
    float, Field(gt=0, le=10, description="The adaptive window, as a share of each plane's spread.")
]
Floor = Annotated[
    float, Field(ge=0.01, le=100, description="The least standard deviation, in resolutions.")
]
ClassCount = Annotated[int, Field(ge=1, le=1000, description="How many seeds, at most.")]
RandomSeed = Annotated[int, Field(ge=0, description="Of the random numbers.")]
Rounds = Annotated[int, Field(ge=1, le=10_000, description="The most rounds to run.")]
PlaneTolerance = Annotated[
    float,
    Field(ge=0.1, le=1000, description="How far off a plane, in the sensor's measured noise."),
]
PixelsPerMm = Annotated[
    float | None, Field(ge=1e-9, le=1e9, description="The scale, for areas in mm².")
]
SampleSize = Annotated[int, Field(ge=1, description="How many pixels, at most.")]
Sigma = Annotated[float, Field(ge=0.1, le=100, description="A standard deviation, in pixels.")]
CueWeight = Annotated[
    float, Field(ge=-10, le=10, description="The cue's power in a border's strength.")
]
