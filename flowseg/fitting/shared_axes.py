"""Principal components that mean the same in every picture."""

from collections.abc import Callable

import numpy as np

from flowseg import nodes
from flowseg.graph.plan import Plan, make_plan
from flowseg.nodes.features.principal_components import ENOUGH_POINTS, as_basis
from flowseg.pipeline import Pipeline
from flowseg.toolkit.axes import principal_axes
from flowseg.values import Samples

_SAMPLER = "samples_for_axes"


def with_shared_axes(
    pipeline: Pipeline, features: str, pictures: int, sample: Callable[[Plan], list[Samples]]
) -> Pipeline:
    """Give a basis to each principal_components on the way to `features` that has none.

    `sample` runs a plan on each of the pictures.
    """
    for name, task in make_plan(pipeline.spec, {"features": features}).tasks.items():
        if task.node is not nodes.principal_components or task.settings["basis"] is not None:
            continue
        each = ENOUGH_POINTS // pictures + 1
        sampling = pipeline.add(_SAMPLER, nodes.sample_pixels, count=each, **task.wires)
        parts = sample(make_plan(sampling.spec, {"samples": _SAMPLER}))
        planar = np.hstack([part.planar for part in parts])
        basis = as_basis(principal_axes(planar, task.settings["count"]))
        pipeline = pipeline.set(name, basis=basis)
    return pipeline
