from typing import Annotated

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import fit_classes
from flowseg.toolkit.shared_settings import Floor, Rounds
from flowseg.values import Mixture, Samples


@node
def bayes(
    samples: Samples,
    mixture: Mixture,
    *,
    rounds: Annotated[Rounds, Useful(1, 20, log=True)] = 6,
    floor: Floor = 2.0,
) -> Mixture:
    """Decide between a mixture's classes by the Bayes rule (Kotera, Eq. 18 and 19).

    Each class's prior, mean and covariance come from the samples that the given mixture puts in
    it. The paper does this once; more rounds repeat it from the new classes.
    """
    samples = samples.select(mixture.channels)
    for _ in range(rounds):
        mixture = fit_classes(samples, mixture.decide(samples.planar), floor=floor)
    return mixture
