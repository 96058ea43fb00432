from collections import defaultdict

import numpy as np

from flowseg.graph.node import node
from flowseg.nodes.regions.slivers import mere_fringes, with_slivers_joined
from flowseg.toolkit.regions import Parted, parted_by_mask
from flowseg.toolkit.resizing import enlarged
from flowseg.values import Features, Hierarchy


@node(resizes=True)
def enlarge_hierarchy(hierarchy: Hierarchy, features: Features) -> Hierarchy:
    """Undo `shrink` for every level at once, with the superpixels' borders on the true edges.

    Slivers too thin to have been seen properly go, unless their colour is their own. Regions part
    at any gap in the mask that shrinking had closed.
    """
    superpixels, fringes = hierarchy.superpixels, None
    if was_shrunk := hierarchy.shape != features.shape:
        superpixels = with_slivers_joined(hierarchy)
        fringes = mere_fringes(superpixels, features)
    superpixels = enlarged(superpixels, features, fringes)
    if parted := parted_by_mask(superpixels):
        return _within_parts(hierarchy, parted)
    if was_shrunk:
        left = np.arange(superpixels.highest + 1, dtype=np.int32) * (superpixels.counts() > 0)
        return _within_parts(hierarchy, Parted(superpixels, left, np.zeros_like(left)))
    return hierarchy.replace(ids=superpixels.ids, mask=superpixels.mask)


def _within_parts(hierarchy: Hierarchy, parted: Parted) -> Hierarchy:
    """Each merge, made once in every part of the mask that still holds some of both regions."""
    ids_by_part: dict[int, dict[int, int]] = defaultdict(dict)
    for piece, (origin, part) in enumerate(zip(parted.origins.tolist(), parted.parts.tolist())):
        if origin:
            ids_by_part[origin][part] = piece
    merges, levels = [], []
    for (kept, gone), level in zip(hierarchy.merges.tolist(), hierarchy.levels.tolist()):
        for part, piece in ids_by_part.pop(gone, {}).items():
            if (other := ids_by_part[kept].setdefault(part, piece)) != piece:
                merges.append((other, piece))
                levels.append(level)
    ids, mask = parted.labels.ids, parted.labels.mask
    return Hierarchy(ids, np.reshape(merges, (-1, 2)), np.array(levels), mask)
