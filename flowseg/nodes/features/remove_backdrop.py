from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from flowseg.base.arrays import Floats, Mask
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import lab_of
from flowseg.values import Image, Lab


@node(store=False)
def remove_backdrop(
    image: Image,
    *,
    tolerance: Annotated[
        float,
        Field(ge=0, description="From the backdrop's colour, in ΔE."),
        Useful(3, 40, log=True),
    ] = 12.0,
    largest: Annotated[bool, Field(description="Keep only the largest object.")] = False,
    trim: Annotated[
        int, Field(ge=0, le=1000, description="Pixels to take off objects' rims."), Useful(0, 10)
    ] = 0,
) -> Image:
    """Mask the backdrop: what has the border's colour and is connected to the border.

    A spot of that colour inside an object stays. The colour may drift smoothly, as light does.
    """
    lab = lab_of(image)
    border = np.ones(image.shape, np.bool_)
    border[1:-1, 1:-1] = False
    keep = np.array(image.valid)
    if (border & keep).any():
        is_like = _squares_from_backdrop(lab, border & keep, tolerance) <= tolerance * tolerance
        pieces, count = scipy.ndimage.label(is_like & keep)
        is_backdrop = np.zeros(count + 1, np.bool_)
        is_backdrop[pieces[border]] = True
        is_backdrop[0] = False
        keep &= ~is_backdrop[pieces]
    if trim:
        keep = np.asarray(scipy.ndimage.binary_erosion(keep, iterations=trim, border_value=1))
    if largest and keep.any():
        objects = scipy.ndimage.label(keep, np.ones((3, 3)))[0]
        keep = objects == np.bincount(objects[keep]).argmax()
    return image.masked(keep)


def _squares_from_backdrop(lab: Lab, border: Mask, tolerance: float) -> Floats:
    """Squared ΔE from a quadratic surface through the border's pixels, less any objects on it."""
    ys, xs = (np.linspace(-1, 1, size, dtype=np.float32) for size in lab.shape)
    rows, columns = np.nonzero(border)
    y, x, colours = ys[rows], xs[columns], lab.data[:, rows, columns].T.astype(np.float64)
    terms = np.column_stack([np.ones(len(x)), x, x * x, y, y * y]).astype(np.float64)
    weights = np.zeros((5, 3))
    weights[0] = np.median(colours, axis=0)
    for _ in range(4):
        near = np.linalg.norm(colours - terms @ weights, axis=1) <= tolerance
        # The ridge keeps the surface level in any direction that the border does not show.
        normal = terms[near].T @ terms[near] + np.diag([1e-9, *[1e-3 * len(x)] * 4])
        weights += np.linalg.solve(normal, terms[near].T @ (colours - terms @ weights)[near])
    squares = np.zeros(lab.shape, np.float32)
    for plane, (level, across, bend_x, down, bend_y) in zip(lab.data, weights.T.astype(np.float32)):
        surface = (level + across * xs + bend_x * xs * xs) + (down * ys + bend_y * ys * ys)[:, None]
        squares += np.square(plane - surface)
    return squares
