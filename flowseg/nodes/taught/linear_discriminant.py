import numpy as np

from flowseg.graph.node import node
from flowseg.nodes.taught.exercises import Classes
from flowseg.values import Lessons, Network


@node
def linear_discriminant(lessons: Lessons) -> Network:
    """Fisher's classifier: Gaussian classes of one covariance, weighted by their examples' areas.

    It is a baseline for train_network, and gives a Network whose units pass its scores on.
    """
    classes = Classes.of(lessons)
    means, steps = classes.means, np.array(lessons.resolution)
    offsets = (classes.points - means[classes.answers]) / steps
    covariance = np.einsum("pi,pj->ij", offsets, offsets) / len(offsets) + np.eye(len(steps))
    weights = np.linalg.solve(covariance, (means / steps).T).T / steps
    biases = np.log(classes.totals / classes.totals.sum()) - (weights * means).sum(axis=1) / 2
    scores, same = np.column_stack([weights, biases]), np.eye(len(means))
    # x is max(x, 0) - max(-x, 0).
    output = np.column_stack([same, -same, np.zeros(len(means))]).astype(np.float32)
    return Network(np.vstack([scores, -scores]), output, lessons.channels, classes.labels)
