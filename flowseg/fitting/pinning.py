"""Fixing what a model's features depend on, so that they mean the same in every picture."""

from collections import Counter
from typing import Any

import numpy as np

from flowseg import nodes
from flowseg.fitting.passes import Passes
from flowseg.graph.plan import Task, make_plan
from flowseg.jobs.sources import Sources
from flowseg.nodes.bands.scale_bands import balanced_axes
from flowseg.nodes.learned.weights import files_of
from flowseg.pipeline import Pipeline
from flowseg.toolkit.axes import ENOUGH_POINTS, principal_axes
from flowseg.values import Samples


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
    parts: list[Samples] = []
    for _, product in passes.over(sources, make_plan(sampling.spec, {"samples": name})):
        samples = product["samples"]
        kept = random.permutation(len(samples))[:each]
        parts.append(samples.replace(points=samples.points[kept], counts=samples.counts[kept]))
    if not parts:
        raise passes.failure()
    parts = [part for part in parts if len(part)] or parts
    # A picture that lacks one of the usual channels fails later, by its name.
    ((channels, _),) = Counter(part.channels for part in parts).most_common(1)
    parts = [part.select(channels) for part in parts if set(channels) <= set(part.channels)]
    planar, count = np.hstack([part.planar for part in parts]), task.settings["count"]
    if task.node is not nodes.scale_bands:
        return {"basis": principal_axes(planar, count).as_lines()}
    axes = balanced_axes(planar, count, np.median([part.resolution for part in parts], axis=0))
    is_all = task.settings["channels"] is None
    return {"basis": axes.as_lines(), "channels": channels, "others": not is_all}
