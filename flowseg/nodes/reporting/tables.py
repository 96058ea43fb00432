"""The area and colour of each class, or of each region."""

from typing import Annotated, Any

import numpy as np
import scipy
from pydantic import Field

from flowseg.base import srgb
from flowseg.base.arrays import Integers
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import class_means, connected
from flowseg.toolkit.regions import centroids_of, classes_of
from flowseg.values import Lab, Labels, Model, Table

PixelsPerMm = Annotated[
    float | None,
    Field(ge=1e-9, le=1e9, description="The scale, for areas in mm²."),
    Useful(0.1, 10_000, log=True),
]


@node
def class_table(
    labels: Labels,
    lab: Lab | None = None,
    model: Model | None = None,
    *,
    pixels_per_mm: PixelsPerMm = None,
) -> Table:
    """Each class's pixels, share of the unmasked area, and mean colour.

    `spread` is the RMS ΔE of a class's pixels from its mean. With a model, classes have names, and
    those that are absent are listed too.
    """
    ids = np.flatnonzero(labels.counts()[1:]) + 1
    named = {}
    if model is not None:
        names = dict(enumerate(model.classes, 1))
        ids = np.union1d(ids, np.arange(1, len(names) + 1))
        named["name"] = np.array([names.get(label, "") for label in ids.tolist()], str)
    return Table({"label": ids, **named, **_measurements(labels, ids, lab, pixels_per_mm)})


@node
def region_table(
    labels: Labels, lab: Lab | None = None, *, pixels_per_mm: PixelsPerMm = None
) -> Table:
    """Each connected region's class, area, colour, centroid and box.

    Coordinates run from the picture's top left corner, so the first pixel's centre is at 0.5.
    """
    regions = connected(labels)
    ids = np.arange(1, regions.highest + 1)
    columns: dict[str, Any] = {"region": ids, "label": classes_of(regions, labels)[1:]}
    columns |= _measurements(regions, ids, lab, pixels_per_mm)
    columns |= dict(zip("yx", centroids_of(regions)[1:].T + 0.5))
    boxes = [(x.start, y.start, x.stop, y.stop) for y, x in scipy.ndimage.find_objects(regions.ids)]
    columns |= dict(zip(("left", "top", "right", "bottom"), np.array(boxes, int).reshape(-1, 4).T))
    return Table(columns)


def _measurements(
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
