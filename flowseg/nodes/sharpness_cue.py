from flowseg.graph.node import node
from flowseg.toolkit.filters import gradient
from flowseg.toolkit.settings import CueWeight
from flowseg.values import Borders, Features


@node(store=False)
def sharpness_cue(borders: Borders, features: Features, *, weight: CueWeight = 1.05) -> Borders:
    """A cue: the fine gradient over the coarse one. Outlines are sharper than shadows and blur."""
    ratio = gradient(features, 0.6) / (gradient(features, 4) + min(features.resolution))
    return borders.with_cue(borders.mean_along(ratio), weight)
