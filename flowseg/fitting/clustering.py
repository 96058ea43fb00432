"""One mixture from the pooled samples of many pictures."""

import numpy as np

from flowseg.errors import InputError
from flowseg.fitting.passes import Passes
from flowseg.fitting.pooling import SamplePool
from flowseg.graph.plan import Plan, Task
from flowseg.graph.settings import Role
from flowseg.jobs.sources import Sources
from flowseg.values import Mixture


def cluster(passes: Passes, sources: Sources, sampling: Plan, fitting: Plan) -> Mixture:
    """Its components come heaviest first."""
    pools = {name: SamplePool(_cell_width(sampling.tasks[name])) for name in sampling.wanted}
    for _, product in passes.over(sources, sampling):
        for source, samples in product.items():
            pools[source].add(samples)
    if len(passes.errors) == len(sources):
        raise passes.failure()
    mixture: Mixture = passes.once(fitting, {name: pool.samples() for name, pool in pools.items()})
    if not len(mixture):
        raise InputError("Every pixel is masked, so there is nothing to fit.")
    order = np.argsort(-mixture.weights, kind="stable")
    return mixture.replace(
        means=mixture.means[order],
        covariances=mixture.covariances[order],
        weights=mixture.weights[order],
        thresholds=None if mixture.thresholds is None else mixture.thresholds[order],
        converged=True,  # which a model's file does not hold
    )


def _cell_width(task: Task) -> float:
    setting = task.node.setting_for(Role.CELL_WIDTH)
    width = task.settings[setting] if setting else None
    return float(width or 1)
