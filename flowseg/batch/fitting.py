"""Fitting one model to many pictures."""

import json
from collections.abc import Iterable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from flowseg import nodes
from flowseg.batch.pooling import SamplePool
from flowseg.batch.sources import Case, Sources
from flowseg.errors import FlowsegError, InputError, UsageError
from flowseg.files.finding import PathLike
from flowseg.files.models import model_file, owner_of_model, protect_names
from flowseg.files.options import Reading, ReadingOptions
from flowseg.graph.cache import Cache
from flowseg.graph.execute import execute
from flowseg.graph.plan import Plan, make_plan
from flowseg.graph.run import Input
from flowseg.graph.spec import owner
from flowseg.pipeline import Pipeline, as_cache, cache_for_jobs, load
from flowseg.progress import tracked
from flowseg.values import Features, Image, Labels, Mixture, Model, Samples
from flowseg.workers import Workers

_LEFT_OUT = (nodes.gaussian_prefilter, nodes.median_prefilter, nodes.shrink)


class Fitted(NamedTuple):
    model: Model
    pictures: int
    """How many it was fitted to."""
    errors: list[str]
    """One for each picture that was left out."""


def fit(
    pipeline: Pipeline | PathLike,
    pictures: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    inputs: Mapping[str, Any] | None = None,
    max_distance: float | None = None,
    cache: Cache | str | Path | bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> Fitted:
    """Pool the samples of all the pictures, and run the pipeline's fitting stages once on them.

    Prefilters and shrinking are skipped, here and when the model is applied: they change areas.
    The model is also written to any `output`.
    """
    path = None if output is None else Path(output)
    if path:
        protect_names(path)
        owner_of_model(path).check([path.name])
    if max_distance is not None and not max_distance > 0:
        raise UsageError(f"--max-distance must be above 0, not {max_distance}.")
    max_distance = None if max_distance == np.inf else max_distance
    pipeline = load(pipeline)
    steps = pipeline.spec.steps.items()
    pipeline = pipeline.skip(
        *(n for n, s in steps if s.node in _LEFT_OUT or n.split("/")[-1] == "prefilter")
    )
    features, mixture = _decision(pipeline)
    fitting, sampled = _split(make_plan(pipeline.spec, {"mixture": mixture}))
    sampling = make_plan(pipeline.spec, {source: source for source in sampled})
    recipe = _as_json(pipeline, features)

    sources = Sources(sampling, pictures, inputs, Reading.of(reading))
    job = partial(_sample, sampling, cache_for_jobs(cache, scheduler))
    pools = {name: SamplePool(sampling.tasks[name].settings.get("cell", 1)) for name in sampled}
    errors = []
    cases = sources.cases(send=bool(scheduler))
    with closing(Workers(jobs, scheduler).map(job, sampling, cases, len(sources))) as results:
        for result in tracked(results, len(sources), "Sampling"):
            if isinstance(result, FlowsegError):
                errors.append(str(result))
            else:
                for source, samples in result.items():
                    pools[source].add(samples)
    if len(errors) == len(sources):
        raise InputError("\n".join(errors))

    pooled = {
        source: Input("the pooled pictures", pool.samples, lambda: None)
        for source, pool in pools.items()
    }
    found = execute(fitting, pooled, None).values["mixture"]
    if not isinstance(found, Mixture) or not len(found):
        raise InputError("Every pixel is masked, so there is nothing to fit.")
    order = np.argsort(-found.weights, kind="stable")
    fields = ("means", "covariances", "weights", *["thresholds"] * (found.thresholds is not None))
    found = found.replace(**{field: getattr(found, field)[order] for field in fields})
    needs_mask = (inputs or {}).get("mask") is not None
    model = Model(found, Model.default_names(len(found)), recipe, max_distance, needs_mask)
    model.check()
    if path:
        owner_of_model(path).write_rerun(path.name, model_file(model), bool(errors))
    return Fitted(model, len(sources) - len(errors), errors)


def _decision(pipeline: Pipeline) -> tuple[str, str]:
    """The sources of the features and the mixture from which the labels are first made."""
    spec = pipeline.spec
    labels = [spec.outputs.get("labels", "")]
    while labels and (step := spec.steps.get(owner(labels[0]))):
        features, mixtures, labels = (
            [s for s in step.wires.values() if spec.gives(s, kind)]
            for kind in (Features, Mixture, Labels)
        )
        if features and mixtures:
            return features[0], mixtures[0]
    raise UsageError(
        "Only a pipeline whose labels come from a Mixture can be fitted, such as kotera."
    )


def _split(plan: Plan) -> tuple[Plan, list[str]]:
    """The stages after the first Samples, as a plan that takes those samples as its inputs."""
    tasks, sampled = {}, []
    for name, task in plan.tasks.items():
        if all(owner(source) in tasks or source in sampled for source in task.wires.values()):
            tasks[name] = task
        elif list(task.gives.items()) == [(name, Samples)]:
            sampled.append(name)
    if owner(plan.wanted["mixture"]) not in tasks:
        raise UsageError("To be fitted, a Mixture must see the picture only through Samples.")
    return Plan(dict.fromkeys(sampled, Samples), tasks, plan.wanted), sampled


def _as_json(pipeline: Pipeline, features: str) -> str:
    """The stages that give the features, with every setting, so no new default changes them."""
    plan = make_plan(pipeline.spec, {"features": features})
    if list(plan.inputs.values()) != [Image]:
        raise UsageError("To be fitted, the features must come from one Image.")
    (image,) = plan.inputs
    stages = {
        name: {
            "use": task.node.name,
            "in": {
                port: "image" if source == image else source for port, source in task.wires.items()
            },
            "with": task.settings_json,
        }
        for name, task in plan.tasks.items()
    }
    return json.dumps({"inputs": {"image": "Image"}, "nodes": stages, "outputs": plan.wanted})


def _sample(plan: Plan, cache: Cache | bool, case: Case) -> dict[str, Any]:
    return execute(plan, case.prepared(plan), as_cache(cache)).values
