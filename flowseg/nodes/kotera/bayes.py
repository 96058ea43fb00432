from typing import Annotated

from flowseg.base.arrays import Ids
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import fit_classes
from flowseg.toolkit.shared_settings import Floor, KeepClasses, Rounds
from flowseg.values import Mixture, Samples

_LEAST_KEPT = 0.2
"""The share of its first pixels under which a class counts as lost."""


@node(keeps_classes=True)
def bayes(
    samples: Samples,
    mixture: Mixture,
    *,
    rounds: Annotated[Rounds, Useful(1, 20, log=True)] = 6,
    floor: Floor = 2.0,
    keep_classes: KeepClasses = False,
) -> Mixture:
    """Decide between a mixture's classes by the Bayes rule (Kotera, Eq. 18 and 19).

    Each class's prior, mean and covariance come from the samples that the given mixture puts in
    it. The paper does this once; more rounds repeat it from the new classes.
    """
    samples = samples.select(mixture.channels)
    ids = first_ids = mixture.decide(samples.planar)
    for _ in range(rounds):
        refitted = fit_classes(samples, ids, floor=floor)
        ids = refitted.decide(samples.planar)
        if keep_classes and _loses_a_class(samples, first_ids, ids, len(mixture)):
            break
        mixture = refitted
    return mixture


def _loses_a_class(samples: Samples, before: Ids, after: Ids, count: int) -> bool:
    had, has = (samples.totals_by(ids, count + 1)[1:] for ids in (before, after))
    return bool((has < _LEAST_KEPT * had).any())
