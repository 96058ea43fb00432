from flowseg.graph.node import node
from flowseg.toolkit.resizing import enlarged
from flowseg.values import Features, Labels


@node
def enlarge_labels(labels: Labels, features: Features) -> Labels:
    """Undo `shrink`: bring labels to the features' size, with their borders on the true edges."""
    return enlarged(labels, features)
