"""The area and colour of each class, or of each region."""

from typing import Any

import numpy as np
import scipy

from flowseg.base.arrays import Integers
from flowseg.graph.node import node
from flowseg.toolkit import connected
from flowseg.toolkit.regions import centroids_of, classes_of
from flowseg.toolkit.shared_settings import PixelsPerMm
from flowseg.toolkit.tables import band_columns, colour_columns
from flowseg.values import Features, Lab, Labels, Model, Table


@node
def class_table(
    labels: Labels,
    lab: Lab | None = None,
    model: Model | None = None,
    bands: Features | None = None,
    *,
    pixels_per_mm: PixelsPerMm = None,
) -> Table:
    """Each class's pixels, share of the unmasked area, and mean colour.

    `spread` is the RMS ΔE of a class's pixels from its mean. With a model, classes have names, and
    those that are absent are listed too. Each of the `bands` gets a column of means.
    """
    ids = np.flatnonzero(labels.counts()[1:]) + 1
    named = {}
    if model is not None:
        names = model.legend
        ids = np.union1d(ids, np.array(list(names), int))
        named["name"] = np.array([names.get(label, "") for label in ids.tolist()], str)
    return Table({"label": ids, **named, **_measurements(labels, ids, lab, bands, pixels_per_mm)})


@node
def region_table(
    labels: Labels,
    lab: Lab | None = None,
    bands: Features | None = None,
    *,
    pixels_per_mm: PixelsPerMm = None,
) -> Table:
    """Each connected region's class, area, colour, centroid and box.

    Coordinates run from the picture's top left corner, so the first pixel's centre is at 0.5.
    """
    regions = connected(labels)
    ids = np.arange(1, regions.highest + 1)
    columns: dict[str, Any] = {"region": ids, "label": classes_of(regions, labels)[1:]}
    columns |= _measurements(regions, ids, lab, bands, pixels_per_mm)
    columns |= dict(zip("yx", centroids_of(regions)[1:].T + 0.5))
    boxes = [(x.start, y.start, x.stop, y.stop) for y, x in scipy.ndimage.find_objects(regions.ids)]
    columns |= dict(zip(("left", "top", "right", "bottom"), np.array(boxes, int).reshape(-1, 4).T))
    return Table(columns)


def _measurements(
    labels: Labels,
    ids: Integers,
    lab: Lab | None,
    bands: Features | None,
    pixels_per_mm: float | None,
) -> dict[str, Any]:
    """The area and colour of each id. One that is absent has area 0 and no colour."""
    pixels = np.append(labels.counts(), 0)[np.minimum(ids, labels.highest + 1)]
    columns = {"pixels": pixels, "share": pixels / max(labels.area, 1)}
    if pixels_per_mm:
        columns["mm2"] = pixels / pixels_per_mm**2
    if lab is not None:
        columns |= colour_columns(lab, labels, ids)
    if bands is not None:
        columns |= band_columns(bands, labels, ids)
    return columns
