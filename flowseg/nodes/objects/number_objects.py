from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from flowseg.base.arrays import Ids, Integers
from flowseg.graph.engine.observing import note
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.objects.shapes import Cutout, cutouts
from flowseg.values import Labels, Objects

_LEAST_PIXELS, _SPECK = 12, 0.01
_WORTH_A_NOTE = 50


@node(masks=True, rejects=True)
def number_objects(
    labels: Labels,
    *,
    least: Annotated[
        int | None,
        Field(ge=1, description="The fewest pixels of an object, or else 1% of a usual one's."),
        Useful(1, 100_000, log=True),
    ] = None,
    fill: Annotated[
        bool, Field(description="Count what an object encloses, such as a glint or a pale spot.")
    ] = True,
) -> Objects:
    """Drop specks, and number the rest in rows from the top left. All else is masked."""
    counts = labels.counts()
    fewest = least or max(_SPECK * _usual(counts[1:]), _LEAST_PIXELS)
    specks = counts[1:][(counts[1:] >= _WORTH_A_NOTE) & (counts[1:] < fewest)]
    if least is None and specks.sum() > fewest / 2:
        note(f"Specks of up to {specks.max()} pixels were dropped. Set `least` to keep them.")
    kept = labels.relabelled(np.arange(len(counts)) * (counts >= fewest))
    things, ids = _in_reading_order(list(cutouts(kept.ids))), np.zeros(labels.shape, np.int32)
    for number, (_, box, mask) in enumerate(things, 1):
        ids[box][mask] = number
    for number, thing in enumerate(things if fill else (), 1):
        _fill(ids, number, thing, labels)
    return Objects(ids, ids > 0)


def _usual(areas: Integers) -> float:
    """The median by length, which neither much dust nor one large ruler moves far."""
    areas = np.sort(areas)
    lengths = np.cumsum(np.sqrt(areas))
    return float(areas[np.searchsorted(lengths, lengths[-1] / 2)]) if len(areas) else 0


def _in_reading_order(things: list[Cutout]) -> list[Cutout]:
    """A thing is in a row if it is level with the middle of the row's first, or that with it."""
    rows: list[list[Cutout]] = []
    for thing in sorted(things, key=lambda each: _middle(each.box[0])):
        own, first = thing.box[0], rows[-1][0].box[0] if rows else slice(-1, -1)
        if _middle(own) >= first.stop and own.start > _middle(first):
            rows.append([])
        rows[-1].append(thing)
    return [thing for row in rows for thing in sorted(row, key=lambda each: _middle(each.box[1]))]


def _middle(span: slice) -> float:
    return float(span.start + span.stop) / 2


def _fill(ids: Ids, number: int, thing: Cutout, labels: Labels) -> None:
    """A hole with another object in it is a real one, as in a dish."""
    gaps, count = scipy.ndimage.label(np.pad(~thing.mask, 1, constant_values=True))
    if count > 1:
        gaps, within = gaps[1:-1, 1:-1], ids[thing.box]
        is_hole = np.arange(count + 1) > 1
        is_hole[gaps[within > 0]] = False
        within[is_hole[gaps] & labels.valid[thing.box]] = number
