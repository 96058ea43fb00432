"""Where components start so that they hold still, and how well each number of them fits."""

from dataclasses import replace
from itertools import islice

import numpy as np

from flowseg.nodes.ichimura.robust_fit import TrimmedEM
from flowseg.toolkit import splits
from flowseg.toolkit.cells import coarsened
from flowseg.values import Mixture

_WEIGHTS = {"V": 0.4, "L": 0.4, "column": 0.2, "row": 0.2}
"""In splitting. Lightness and position vary the most within one thing."""
_ROUND_SPREAD = 12.0
_FITTED_SHARE = 0.25


def split_starts(
    em: TrimmedEM, most: int, penalty: float | None
) -> tuple[list[Mixture], list[float]]:
    """One component, two, and so on; and the mean log-likelihood of each number.

    With a `penalty`, they end once two more components have not earned theirs.

    The likelihood is the start's, as a fit's jumps between local optima. It is mostly under round
    components of one spread, which is steady; and partly under their own covariances, which tells
    close colours apart if they are clean.
    """
    samples = em.samples
    weights = [_WEIGHTS.get(name, 1) for name in samples.channels]
    units = np.divide(samples.resolution, weights)
    scaled = samples.replace(points=samples.points / units, resolution=(1,) * len(units))
    cells = coarsened(scaled, 1)
    judge = replace(em, samples=samples.replace(points=cells.points * units, counts=cells.counts))
    starts, likelihoods = [], []
    for part in islice(splits(cells), most):
        covariances = (part.covariances + em.floor**2 * np.eye(len(units))) * np.outer(units, units)
        shares = part.totals / part.totals.sum()
        mixture = Mixture(part.centres * units, covariances, shares, samples.channels)
        if_round, if_fitted = -part.error / (2 * _ROUND_SPREAD**2), judge.log_likelihood(mixture)
        starts.append(mixture)
        likelihoods.append(if_round + _FITTED_SHARE * (if_fitted - if_round))
        if penalty is not None:
            best = np.argmax(np.array(likelihoods) - penalty * np.arange(len(starts)))
            if len(starts) - 1 == best + 2:
                break
    return starts, likelihoods
