"""Reading every layer of Layered features at full size, a strip at a time."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Floats, Ids
from flowseg.base.tiles import SIDE, Tile, tiles_of
from flowseg.errors import InputError
from flowseg.kernels.edge_sides import MARGIN
from flowseg.toolkit.edge_pixels import settle_edges
from flowseg.toolkit.interpolation import stretcher
from flowseg.toolkit.pixels import lab_of
from flowseg.values import Features, Image, Labels, Layered, Network

Result = TypeVar("Result")
_STRIP_PIXELS = 32_768


def over_strips(features: Layered, work: Callable[[Floats, int], Result]) -> list[Result]:
    """Call `work` with every channel × some pixels, and the flat index of the first of those."""
    height, width = features.shape
    rows = max(_STRIP_PIXELS // width, 1)
    stretchers = [stretcher(layer, features.shape) for layer in features.layers]
    ends = np.cumsum([len(each.channels) for each in (features, *features.layers)]).tolist()

    def on_strip(top: int) -> Result:
        strip = np.empty((ends[-1], min(rows, height - top), width), np.float32)
        strip[: ends[0]] = features.data[:, top : top + rows]
        for stretch, start, stop in zip(stretchers, ends, ends[1:]):
            stretch(top, strip[start:stop])
        return work(strip.reshape(len(strip), -1), top * width)

    return threads.each(on_strip, range(0, height, rows))


def labels_by_network(
    features: Features, network: Network, edges: bool, image: Image | None
) -> Labels:
    """With `edges`, they are settled in the image's CIELAB, or else in the features."""
    layered, ids = Layered.of(features), np.empty(features.shape, np.int32)
    if network.channels != layered.every_channel:
        taught, given = (", ".join(each[:8]) for each in (network.channels, layered.every_channel))
        raise InputError(
            f"the network was taught on {len(network.channels)} channels ({taught}...), "
            f"and these are {len(layered.every_channel)} ({given}...)."
        )

    def decide(planar: Floats, first: int) -> None:
        decided = network.decide(planar)
        ids.ravel()[first : first + decided.size] = decided

    over_strips(layered, decide)
    labels = Labels(ids).masked(features.mask)
    if image is not None:
        image.require_same_size(labels)
    if not edges:
        return labels
    if image is None:
        return labels.replace(ids=settle_edges(features, labels.ids))
    return labels.replace(ids=_settled_in_cielab(image.replace(mask=features.mask), labels.ids))


def _settled_in_cielab(image: Image, ids: Ids) -> Ids:
    """A tile at a time, so that CIELAB and the features are not both held at full size."""
    settled = np.empty_like(ids)

    def settle(tile: Tile) -> None:
        lab = lab_of(image.part(tile.padded))
        settled[tile.own] = settle_edges(lab, ids[tile.padded])[tile.own_in_padded]

    threads.each(settle, tiles_of(image.shape, SIDE, MARGIN))
    return settled
