from typing import Any

import numpy as np

from flowseg.graph.node import node
from flowseg.nodes.objects.shapes import Cutout, Ellipse, Shape, cutouts
from flowseg.toolkit.regions import histograms_of
from flowseg.toolkit.shared_settings import PixelsPerMm
from flowseg.toolkit.tables import colour_columns
from flowseg.values import Lab, Labels, Model, Table


@node(reads_ids=True)
def object_table(
    labels: Labels,
    lab: Lab | None = None,
    classes: Labels | None = None,
    model: Model | None = None,
    *,
    pixels_per_mm: PixelsPerMm = None,
) -> Table:
    """Each object's size, shape, place and mean colour, and the share of it that each class has.

    Length and width are as calipers would take them, along and across its principal axis.
    """
    things = list(cutouts(labels.ids))
    ids = np.array([thing.label for thing in things], int)
    pixels = labels.counts()[ids]
    measured = np.array([_measured(thing, labels.shape) for thing in things]).reshape(-1, 7).T
    sizes = dict(zip(("perimeter", "length", "width"), measured))
    columns: dict[str, Any] = {"object": ids, "pixels": pixels}
    columns |= {name: size.round(2) for name, size in sizes.items()}
    if pixels_per_mm:
        columns["mm2"] = pixels / pixels_per_mm**2
        columns |= {f"{name}_mm": columns[name] / pixels_per_mm for name in sizes}
    solidity, y, x, touches = measured[3:]
    columns |= {"solidity": solidity.round(4), "x": x.round(2), "y": y.round(2)}
    columns["touches_border"] = touches.astype(np.bool_)
    if lab is not None:
        columns |= colour_columns(lab, labels, ids)
    if classes is not None:
        present = np.flatnonzero(classes.counts()[1:]) + 1
        legend = model.legend if model else {label: f"class {label}" for label in present.tolist()}
        counts = histograms_of(labels, classes)[ids]
        for label, name in legend.items():
            columns[f"{name}_share"] = counts[:, label : label + 1].sum(axis=1) / pixels
    return Table(columns)


def _measured(thing: Cutout, size: tuple[int, int]) -> tuple[float, ...]:
    """Perimeter, length, width, solidity, y, x, and whether it touches the border."""
    shape, ellipse = Shape(thing.mask), Ellipse.of(thing.mask, thing.box)
    touches = any(span.start == 0 or span.stop == side for span, side in zip(thing.box, size))
    sizes = shape.perimeter, *shape.length_and_width(ellipse)
    return *sizes, shape.solidity, *(ellipse.centre + 0.5), touches
