import numpy as np

from flowseg.graph.node import node
from flowseg.nodes.planes.sight import Sight
from flowseg.nodes.planes.survey import aligned, survey
from flowseg.values import Labels, Points, Table

_PRODUCTS = np.array([[4, 5, 6], [5, 7, 8], [6, 8, 9]])
_EVENLY = Sight(0.0, 0.0, -1.0, 0.0)


@node
def plane_table(points: Points, labels: Labels) -> Table:
    """Each region's plane nx·x + ny·y + nz·z = d, and the RMS distance of its points from it.

    The normal is on the origin's side.
    """
    points, labels = aligned(points, labels)
    sums, pixels, _ = survey(points, labels.ids, labels.highest + 1, _EVENLY)
    ids = np.flatnonzero(pixels)
    means = sums[ids] / pixels[ids, None]
    centres = means[:, 1:4]
    variances, axes = np.linalg.eigh(means[:, _PRODUCTS] - centres[:, None] * centres[..., None])
    offsets = (axes[..., 0] * (centres + points.origin)).sum(axis=1, keepdims=True)
    equations = np.hstack([axes[..., 0], offsets]) * np.where(offsets > 0, -1, 1)
    sizes = {"label": ids, "pixels": pixels[ids].astype(np.int64)}
    residuals = {"residual": np.sqrt(np.maximum(variances[:, 0], 0))}
    return Table(sizes | dict(zip(("nx", "ny", "nz", "d"), equations.T)) | residuals)
