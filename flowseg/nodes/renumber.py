import numpy as np

from flowseg.graph.node import node
from flowseg.values import Labels


@node
def renumber(labels: Labels) -> Labels:
    """Number the classes that have pixels 1..K, largest first. 0 stays 0."""
    by_size = np.argsort(-labels.counts()[1:], kind="stable") + 1
    table = np.zeros(labels.highest + 1, np.int32)
    table[by_size] = np.arange(1, len(table))
    return labels.relabelled(table)
