from typing import Any

import numpy as np
import scipy

from flowseg.graph.node import node
from flowseg.nodes.reporting.measurements import PixelsPerMm, measurements
from flowseg.toolkit import connected
from flowseg.toolkit.regions import centroids_of, classes_of
from flowseg.values import Lab, Labels, Table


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
    columns |= measurements(regions, ids, lab, pixels_per_mm)
    columns |= dict(zip("yx", centroids_of(regions)[1:].T + 0.5))
    boxes = [(x.start, y.start, x.stop, y.stop) for y, x in scipy.ndimage.find_objects(regions.ids)]
    columns |= dict(zip(("left", "top", "right", "bottom"), np.array(boxes, int).reshape(-1, 4).T))
    return Table(columns)
