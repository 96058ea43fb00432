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
        note(
            f"{len(specks)} specks of {specks.min()} to {specks.max()} pixels were dropped. "
            "To keep them, lower this node's `least`."
        )
    ids = np.array(labels.relabelled(np.arange(len(counts)) * (counts >= fewest)).ids)
    things = sorted(cutouts(ids), key=lambda thing: -counts[thing.label])
    for thing in things if fill else ():
        _fill(ids, thing, labels)
    numbers = np.zeros(len(counts), np.int32)
    left = [thing for thing in things if (ids[thing.box] == thing.label).any()]
    numbers[[thing.label for thing in _in_reading_order(left)]] = np.arange(1, len(left) + 1)
    ids = Labels(ids).relabelled(numbers).ids
    return Objects(ids, ids > 0)


def _usual(areas: Integers) -> float:
    """The median by length, which neither much dust nor one large ruler moves far."""
    areas = np.sort(areas)
    lengths = np.cumsum(np.sqrt(areas))
    return float(areas[np.searchsorted(lengths, lengths[-1] / 2)]) if len(areas) else 0


def _in_reading_order(things: list[Cutout]) -> list[Cutout]:
    """A thing is in a row if it is level with the middle of the row's first, or that with it."""
    rows: list[list[Cutout]] = []
    for thing in sorted(things, key=lambda each: (_middle(each.box[0]), _middle(each.box[1]))):
        own, first = thing.box[0], rows[-1][0].box[0] if rows else slice(-1, -1)
        if _middle(own) >= first.stop and own.start > _middle(first):
            rows.append([])
        rows[-1].append(thing)
    return [thing for row in rows for thing in sorted(row, key=lambda each: _middle(each.box[1]))]


def _middle(span: slice) -> float:
    return float(span.start + span.stop) / 2


def _fill(ids: Ids, thing: Cutout, labels: Labels) -> None:
    """With whatever lies in its holes, such as an eyespot's centre. But a dish is mostly hole."""
    within = ids[thing.box]
    own = within == thing.label
    gaps, count = scipy.ndimage.label(np.pad(~own, 1, constant_values=True))
    if count > 1:
        gaps = gaps[1:-1, 1:-1]
        is_large = np.bincount(gaps.ravel(), minlength=count + 1) > np.count_nonzero(own)
        is_hole = np.arange(count + 1) > 1
        is_hole[is_large & np.isin(np.arange(count + 1), gaps[within > 0])] = False
        within[is_hole[gaps] & labels.valid[thing.box]] = thing.label
