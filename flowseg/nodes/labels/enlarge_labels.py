import numpy as np

from flowseg.graph.node import node
from flowseg.toolkit.regions import connected, parted_by_mask
from flowseg.toolkit.resizing import enlarged
from flowseg.values import Features, Labels


@node(resizes=True)
def enlarge_labels(labels: Labels, features: Features) -> Labels:
    """Undo `shrink`: bring labels to the features' size, with their borders on the true edges.

    If the labels are regions, each in one piece, they part at any gap in the mask that shrinking
    had closed.
    """
    large = enlarged(labels, features)
    if large.mask is None or connected(labels).highest > np.count_nonzero(labels.counts()[1:]):
        return large
    parted = parted_by_mask(large)
    return parted.labels if parted else large
