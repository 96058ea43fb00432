"""Fixing what a model's features depend on, so that they mean the same in every picture."""

from collections.abc import Callable, Iterable

import numpy as np

from flowseg import nodes
from flowseg.graph.plan import Plan, Task, make_plan
from flowseg.nodes.features.principal_components import ENOUGH_POINTS, as_basis
from flowseg.nodes.learned.weights import files_of
from flowseg.pipeline import Pipeline
from flowseg.toolkit.axes import principal_axes
from flowseg.values import Samples

Sampler = Callable[[Plan], Iterable[Samples]]
"""Runs a plan on each picture, and gives its "samples"."""


def pinned(pipeline: Pipeline, features: str, pictures: int, sample: Sampler) -> Pipeline:
    """On the way to `features`, give each backbone its digest, and all components a basis."""
    plan = make_plan(pipeline.spec, {"features": features})
    plan.prepare()
    for name, task in plan.tasks.items():
        if task.node is nodes.backbone and task.settings["digest"] is None:
            pipeline = pipeline.set(name, digest=files_of(task.settings["model"]).digest())
        elif task.node is nodes.principal_components and task.settings["basis"] is None:
            pipeline = pipeline.set(name, basis=_shared_basis(pipeline, task, pictures, sample))
    return pipeline


def _shared_basis(pipeline: Pipeline, task: Task, pictures: int, sample: Sampler) -> list[str]:
    each, random = ENOUGH_POINTS // pictures + 1, np.random.default_rng(0)
    # Pictures of one size are sampled at the same places, so take more, and keep some at random.
    name = f"{task.name.replace('/', '_')}_samples"
    sampling = pipeline.add(name, nodes.sample_pixels, count=max(each, 256), **task.wires)
    parts = sample(make_plan(sampling.spec, {"samples": name}))
    planar = np.hstack([part.planar[:, random.permutation(len(part))[:each]] for part in parts])
    return as_basis(principal_axes(planar, task.settings["count"]))
