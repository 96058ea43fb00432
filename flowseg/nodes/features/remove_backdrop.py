from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Floats, Mask
from flowseg.base.jit import kernel
from flowseg.graph.engine.observing import note
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.features.backdrop_colour import backdrop_colours, pieces_touching, ring_at
from flowseg.nodes.features.scanner_edges import edge_strips
from flowseg.nodes.features.shrink import shrink
from flowseg.toolkit import lab_of, settle_edges
from flowseg.toolkit.resizing import places
from flowseg.values import Image, Lab


@node(store=False, masks=True)
def remove_backdrop(
    image: Image,
    *,
    tolerance: Annotated[
        float,
        Field(ge=0, description="From the backdrop's colour, in ΔE."),
        Useful(3, 40, log=True),
    ] = 12.0,
    shadows: Annotated[
        bool,
        Field(description="Follow the backdrop into soft shadows. Blurred objects may go too."),
    ] = True,
    scanner_edges: Annotated[
        bool, Field(description="Drop thin grey strips along the sides, and look past dark ones.")
    ] = True,
    enclosed: Annotated[
        bool, Field(description="Mask its colour inside objects, or between them, too.")
    ] = False,
    ringing: Annotated[
        bool, Field(description="Drop faint pixels just outside strong outlines, as JPEG leaves.")
    ] = False,
    largest: Annotated[bool, Field(description="Keep only the largest object.")] = False,
    trim: Annotated[
        int, Field(ge=0, le=1000, description="Pixels to take off objects' rims."), Useful(0, 10)
    ] = 0,
) -> Image:
    """Mask the backdrop: what has the border's colour and is connected to the border.

    That colour is followed through falling light and soft shadows. A spot of it inside an object
    stays. Outlines are cut half-way between the colours on their two sides.
    """
    lab, keep = lab_of(image), np.array(image.valid)
    colours = backdrop_colours(shrink(lab), tolerance, shadows, scanner_edges)
    if colours is None:
        note("The picture's border is masked, so no backdrop was looked for.")
    else:
        squares = _squares_from(colours, lab)
        is_unlike = squares > tolerance * tolerance
        if scanner_edges:
            is_unlike &= ~edge_strips(lab, is_unlike)
        if ringing:
            threads.over_rows(_drop_ringing, lab.shape, squares, (2 * tolerance) ** 2, is_unlike)
        is_like = keep & ~is_unlike
        keep &= ~(is_like if enclosed else pieces_touching(is_like, ring_at(lab.shape, 0)))
        _peel_halo(keep, image.valid & ~keep, squares)
        keep = settle_edges(lab, keep.astype(np.int32)).astype(np.bool_)
    if trim:
        keep = np.asarray(scipy.ndimage.binary_erosion(keep, iterations=trim, border_value=1))
    if largest and keep.any():
        objects = scipy.ndimage.label(keep, np.ones((3, 3)))[0]
        keep = objects == np.bincount(objects[keep]).argmax()
    return image.masked(keep)


def _squares_from(small: Floats, lab: Lab) -> Floats:
    """Each valid pixel's squared ΔE from its place in a smaller picture. 0 where masked."""
    rows, columns = map(places, lab.shape, small.shape[1:])
    squares = np.empty(lab.shape, np.float32)

    def measure(start: int, stop: int) -> None:
        offsets = lab.data[:, start:stop] - small[:, rows[start:stop]].take(columns, axis=2)
        squares[start:stop] = np.einsum("cyx,cyx->yx", offsets, offsets) * lab.valid[start:stop]

    threads.over_rows(measure, lab.shape)
    return squares


@kernel
def _drop_ringing(squares: Floats, faint: float, is_unlike: Mask, start: int, stop: int) -> None:
    """What has well under half the contrast of a pixel nearby, and the backdrop as near."""
    for y in range(start, stop):
        for x in range(squares.shape[1]):
            own = squares[y, x]
            if is_unlike[y, x] and own < faint:
                near = squares[max(y - 4, 0) : y + 5, max(x - 4, 0) : x + 5]
                is_unlike[y, x] = near.max() <= 5 * own or 16 * near.min() > faint


def _peel_halo(keep: Mask, backdrop: Mask, squares: Floats) -> None:
    """JPEG smears colour past a sharp outline. Drop pixels under half-way to the next one in."""
    for turns in range(4):
        kept, outside = np.rot90(keep, turns), np.rot90(backdrop, turns)
        far = np.rot90(squares, turns)
        rows, columns = np.divmod(np.flatnonzero(outside[:-2] & kept[1:-1]), kept.shape[1])
        kept[rows + 1, columns] = 4 * far[rows + 1, columns] >= far[rows + 2, columns]
