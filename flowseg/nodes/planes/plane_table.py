import numpy as np

from flowseg.graph.node import node
from flowseg.nodes.planes.plane_fits import PlaneFits
from flowseg.values import Labels, Points, Table


@node
def plane_table(points: Points, labels: Labels) -> Table:
    """Each region's plane nx·x + ny·y + nz·z = d, and the RMS distance of its points from it."""
    fits = PlaneFits.of(points, labels)
    ids = np.flatnonzero(fits.counts)
    equations = dict(zip(("nx", "ny", "nz", "d"), fits.equations()[ids].T))
    pixels = fits.counts[ids].astype(np.int64)
    return Table({"label": ids, "pixels": pixels, **equations, "residual": fits.residuals()[ids]})
