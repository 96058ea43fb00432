"""Fixing what a model's features depend on, so that they mean the same in every picture."""

from typing import Any

import numpy as np

from flowseg import nodes
from flowseg.errors import InputError
from flowseg.fitting.passes import Passes
from flowseg.graph.plan import Task, make_plan
from flowseg.jobs.sources import Sources
from flowseg.nodes.bands.scale_bands import balanced_axes
from flowseg.nodes.learned.weights import files_of
from flowseg.pipeline import Pipeline
from flowseg.toolkit.axes import ENOUGH_POINTS, principal_axes


def pinned(pipeline: Pipeline, features: str, passes: Passes, sources: Sources) -> Pipeline:
    """On the way to `features`, give each backbone its digest, and all components a basis."""
    plan = make_plan(pipeline.spec, {"features": features})
    plan.prepare()
    for name, task in plan.tasks.items():
        has_basis = task.node in (nodes.principal_components, nodes.scale_bands)
        if task.node is nodes.backbone and task.settings["digest"] is None:
            pipeline = pipeline.set(name, digest=files_of(task.settings["model"]).digest())
        elif has_basis and task.settings["basis"] is None:
            pipeline = pipeline.set(name, **_shared_axes(pipeline, task, passes, sources))
    return pipeline


def _shared_axes(
    pipeline: Pipeline, task: Task, passes: Passes, sources: Sources
) -> dict[str, Any]:
    """As settings."""
    each, random = ENOUGH_POINTS // len(sources) + 1, np.random.default_rng(0)
    # Pictures of one size are sampled at the same places, so take more, and keep some at random.
    name = f"{task.name.replace('/', '_')}_samples"
    settings = {"count": max(each, 256), "channels": task.settings.get("channels")}
    sampling = pipeline.add(name, nodes.sample_pixels, **settings, **task.wires)
    drawn, resolutions, channels = [], [], set()
    for _, product in passes.over(sources, make_plan(sampling.spec, {"samples": name})):
        samples = product["samples"]
        drawn.append(samples.planar[:, random.permutation(len(samples))[:each]])
        resolutions.append(samples.resolution)
        channels.add(samples.channels)
    if not drawn:
        raise passes.failure()
    if len(channels) > 1:
        raise InputError("Pictures with different channels cannot be pooled.")
    planar, count = np.hstack(drawn), task.settings["count"]
    if task.node is nodes.scale_bands:
        axes = balanced_axes(planar, np.median(resolutions, axis=0), count)
        return {"basis": axes.as_lines(), "channels": channels.pop()}
    return {"basis": principal_axes(planar, count).as_lines()}
