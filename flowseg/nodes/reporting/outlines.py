import numpy as np
import scipy

from flowseg.base.arrays import Ids, Mask
from flowseg.graph.node import node
from flowseg.toolkit import connected
from flowseg.toolkit.regions import classes_of
from flowseg.values import Labels, Model, Outlines


@node
def outlines(labels: Labels, model: Model | None = None) -> Outlines:
    """Each connected region's outline and holes. A polygon's area is exactly its pixel count."""
    regions = connected(labels)
    polygons = [
        [
            ring + np.array([columns.start, rows.start], np.int32)
            for ring in _rings(regions.ids[rows, columns] == region)
        ]
        for region, (rows, columns) in enumerate(scipy.ndimage.find_objects(regions.ids), 1)
    ]
    rings = [ring for polygon in polygons for ring in polygon]
    names = {} if model is None else model.legend
    return Outlines(
        np.concatenate([np.zeros((0, 2), np.int32), *rings]),
        np.cumsum([len(ring) for ring in rings]),
        np.cumsum([len(polygon) for polygon in polygons]),
        classes_of(regions, labels)[1:],
        labels.shape[::-1],
        tuple(names.get(label, "") for label in range(1, max(names, default=0) + 1)),
    )


def _rings(region: Mask) -> list[Ids]:
    """The outer ring first, wound as GeoJSON asks."""
    from contourpy import contour_generator

    # Below one half, so that a hole that touches the outside at a corner is a ring of its own.
    lines = contour_generator(z=np.pad(region, 1), line_type="Separate").lines(0.25)
    rings = []
    for line in map(np.asarray, lines):
        # Contours cross between pixel centres. Where they turn, a pixel's corner lies between.
        is_between = line != np.floor(line)
        turns = is_between[:-1, 0] != is_between[1:, 0]
        rings.append(
            np.floor(np.where(is_between[:-1], line[:-1], line[1:]))[turns].astype(np.int32)
        )
    return sorted(rings, key=lambda ring: ring[:, 0].min())
