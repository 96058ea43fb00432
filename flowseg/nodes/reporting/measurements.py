"""Columns that tables of classes and of regions share."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from flowseg.base import srgb
from flowseg.base.arrays import Integers
from flowseg.graph.settings import Useful
from flowseg.toolkit.pixels import class_means
from flowseg.values import Lab, Labels

PixelsPerMm = Annotated[
    float | None,
    Field(ge=1e-9, le=1e9, description="The scale, for areas in mm²."),
    Useful(0.1, 10_000, log=True),
]


def measurements(
    labels: Labels, ids: Integers, lab: Lab | None, pixels_per_mm: float | None
) -> dict[str, Any]:
    """The area and colour of each id. One that is absent has area 0 and no colour."""
    pixels = np.append(labels.counts(), 0)[np.minimum(ids, labels.highest + 1)]
    columns = {"pixels": pixels, "share": pixels / max(labels.area, 1)}
    if pixels_per_mm:
        columns["mm2"] = pixels / pixels_per_mm**2
    if lab is not None:
        _, means, spreads = (part[ids * (pixels > 0)] for part in class_means(lab, labels))
        blank = np.where(pixels > 0, 0, np.nan)
        columns |= dict(zip(lab.channels, means.round(3).T + blank))
        columns["hex"] = np.where(pixels > 0, srgb.hex_codes(means), "")
        columns["spread"] = spreads.round(3) + blank
    return columns
