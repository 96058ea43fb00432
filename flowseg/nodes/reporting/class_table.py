import numpy as np

from flowseg.graph.node import node
from flowseg.nodes.reporting.measurements import PixelsPerMm, measurements
from flowseg.values import Lab, Labels, Model, Table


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
    return Table({"label": ids, **named, **measurements(labels, ids, lab, pixels_per_mm)})
