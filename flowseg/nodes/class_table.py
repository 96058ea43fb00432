from typing import Any

import numpy as np

from flowseg import srgb
from flowseg.graph.node import node
from flowseg.toolkit import class_means
from flowseg.values import Lab, Labels, Table


@node
def class_table(labels: Labels, lab: Lab | None = None) -> Table:
    """Each class's pixels, share of the unmasked area, and mean colour.

    `spread` is the RMS ΔE of a class's pixels from its mean.
    """
    counts = labels.counts()
    ids = np.flatnonzero(counts[1:]) + 1
    area = labels.ids.size if labels.mask is None else np.count_nonzero(labels.mask)
    columns: dict[str, Any] = {
        "label": ids,
        "pixels": counts[ids],
        "share": counts[ids] / max(area, 1),
    }
    if lab is not None:
        _, means, spreads = class_means(lab, labels)
        columns |= dict(zip(lab.channels, means[ids].round(3).T))
        codes = [f"#{colour.tobytes().hex()}" for colour in srgb.from_lab(means[ids])]
        columns |= {"hex": np.array(codes, "U7"), "spread": spreads[ids].round(3)}
    return Table(columns)
