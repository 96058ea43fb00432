from flowseg.graph.node import node
from flowseg.toolkit.regions import ranks_by_size
from flowseg.values import Labels


@node
def renumber(labels: Labels) -> Labels:
    """Number the classes that have pixels 1..K, largest first. 0 stays 0."""
    return labels.relabelled(ranks_by_size(labels.counts()))
