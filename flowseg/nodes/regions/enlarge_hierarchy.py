from collections import defaultdict

import numpy as np

from flowseg.base.arrays import Ids
from flowseg.graph.node import node
from flowseg.nodes.regions.slivers import mere_fringes, with_slivers_joined
from flowseg.toolkit.regions import parted_by_mask
from flowseg.toolkit.resizing import enlarged
from flowseg.values import Features, Hierarchy, Labels


@node(resizes=True)
def enlarge_hierarchy(hierarchy: Hierarchy, features: Features) -> Hierarchy:
    """Undo `shrink` for every level at once, with the superpixels' borders on the true edges.

    Slivers too thin to have been seen properly go, unless their colour is their own. Regions part
    at any gap in the mask that shrinking had closed.
    """
    superpixels, fringes = hierarchy.superpixels, None
    if was_shrunk := hierarchy.shape != features.shape:
        superpixels = with_slivers_joined(hierarchy, features)
        fringes = mere_fringes(superpixels, features)
    superpixels = enlarged(superpixels, features, fringes)
    if parted := parted_by_mask(superpixels):
        return _carried_over(hierarchy, *parted)
    if was_shrunk:
        left = np.arange(superpixels.highest + 1, dtype=np.int32) * (superpixels.counts() > 0)
        return _carried_over(hierarchy, superpixels, left, parts=np.zeros_like(left))
    return hierarchy.replace(ids=superpixels.ids, mask=superpixels.mask)


def _carried_over(hierarchy: Hierarchy, pieces: Labels, origins: Ids, parts: Ids) -> Hierarchy:
    """The hierarchy on new superpixels, of which an old one may have left several or none.

    For each new id, `origins` has the old one, and `parts` the part of the mask that it lies in.
    Each merge is made once in every part that holds some of both regions.
    """
    ids_by_part: dict[int, dict[int, int]] = defaultdict(dict)
    for piece, (origin, part) in enumerate(zip(origins.tolist(), parts.tolist())):
        if origin:
            ids_by_part[origin][part] = piece
    merges, levels = [], []
    for (kept, gone), level in zip(hierarchy.merges.tolist(), hierarchy.levels.tolist()):
        for part, piece in ids_by_part.pop(gone, {}).items():
            if (other := ids_by_part[kept].setdefault(part, piece)) != piece:
                merges.append((other, piece))
                levels.append(level)
    carried = {"merges": np.reshape(merges, (-1, 2)), "levels": np.array(levels)}
    return hierarchy.replace(ids=pieces.ids, mask=pieces.mask, **carried)
