from flowseg.graph.node import node
from flowseg.toolkit.resizing import enlarged
from flowseg.values import Features, Hierarchy


@node
def enlarge_hierarchy(hierarchy: Hierarchy, features: Features) -> Hierarchy:
    """Undo `shrink` for every level at once, with the superpixels' borders on the true edges."""
    superpixels = enlarged(hierarchy.superpixels, features)
    return hierarchy.replace(ids=superpixels.ids, mask=superpixels.mask)
