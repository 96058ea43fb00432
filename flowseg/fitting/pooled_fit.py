"""One fit to the pooled samples of many pictures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from flowseg.compose.model_stages import left_out_of_models, recorded_stages
from flowseg.errors import InputError, UsageError
from flowseg.files.finding import PathLike
from flowseg.files.model_files import model_file, owner_of_model, protect_names
from flowseg.files.reading_options import Reading
from flowseg.fitting.pinning import pinned
from flowseg.fitting.pooling import SamplePool
from flowseg.fitting.stages import after_sampling, decision
from flowseg.graph.engine.executor import Executor, Input, Outcome
from flowseg.graph.plan import Plan, Task, make_plan
from flowseg.graph.settings import Role
from flowseg.jobs.cases import Case
from flowseg.jobs.job import Done, Job
from flowseg.jobs.listing import Pictures
from flowseg.jobs.runner import Runner, RunOptions
from flowseg.jobs.sources import Sources
from flowseg.pipeline import Pipeline, load
from flowseg.values import Mixture, Model, Samples


class Fitted(NamedTuple):
    model: Model
    pictures: int
    """How many it was fitted to."""
    errors: list[str]
    """One for each picture that was left out."""


@dataclass
class _SamplingJob(Job[dict[str, Any]]):
    plan: Plan

    def product(self, case: Case, outcome: Outcome) -> dict[str, Any]:
        return outcome.values


def fit(
    pipeline: Pipeline | PathLike,
    pictures: Pictures,
    output: PathLike | None = None,
    *,
    inputs: Mapping[str, Any] | None = None,
    classes: int | None = None,
    max_distance: float | None = None,
    **options: Unpack[RunOptions],
) -> Fitted:
    """Pool the samples of all the pictures, and run the pipeline's fitting stages once on them.

    Prefilters and shrinking are skipped, here and when the model is applied: they change areas.
    The model is also written to any `output`.
    """
    runner, reading = Runner.and_reading(options)
    path = None if output is None else Path(output)
    if path:
        protect_names(path)
        owner_of_model(path).check([path.name])
    if max_distance is not None and not max_distance > 0:
        raise UsageError(f"--max-distance must be above 0, not {max_distance}.")
    max_distance = None if max_distance == np.inf else max_distance
    pipeline = load(pipeline).with_classes(classes)
    pipeline = pipeline.skip(*left_out_of_models(pipeline.spec))
    features, mixture = decision(pipeline.spec)
    fitting, sampled = after_sampling(make_plan(pipeline.spec, {"mixture": mixture}))
    to_sample = {source: source for source in sampled}
    sources = Sources(make_plan(pipeline.spec, to_sample), pictures, inputs, Reading.of(reading))

    def sample(plan: Plan) -> Iterator[Samples]:
        results = _sampled(runner, plan, sources)
        return (done.product["samples"] for done in results if done.product)

    spec = pinned(pipeline, features, len(sources), sample).spec
    sampling, stages = make_plan(spec, to_sample), recorded_stages(spec, features)
    pooled, errors = _pooled_samples(runner, sampling, sources)
    executor = Executor(observer=runner.observer, cancel=runner.cancel)
    found = executor.run(fitting, pooled).values["mixture"]
    if not isinstance(found, Mixture) or not len(found):
        raise InputError("Every pixel is masked, so there is nothing to fit.")
    needs_mask = (inputs or {}).get("mask") is not None
    names = Model.default_names(len(found))
    model = Model(_heaviest_first(found), names, stages, max_distance, needs_mask)
    model.check()
    if path:
        owner_of_model(path).write_rerun(path.name, model_file(model), bool(errors))
    return Fitted(model, len(sources) - len(errors), errors)


def _pooled_samples(
    runner: Runner, sampling: Plan, sources: Sources
) -> tuple[dict[str, Input], list[str]]:
    """As inputs of the fitting stages; and the errors of the pictures that were left out."""
    pools = {name: SamplePool(_cell_width(sampling.tasks[name])) for name in sampling.wanted}
    errors = []
    for done in _sampled(runner, sampling, sources):
        if done.product is None:
            errors.append(str(done.error))
            continue
        for source, samples in done.product.items():
            pools[source].add(samples)
    inputs = {
        n: Input("the pooled pictures", pool.samples, lambda: None) for n, pool in pools.items()
    }
    return inputs, errors


def _sampled(runner: Runner, sampling: Plan, sources: Sources) -> Iterator[Done[dict[str, Any]]]:
    """What became of each picture. Raises InputError at the end, if all failed."""
    errors = []
    with runner.run(_SamplingJob(sampling), sources, "Sampling") as results:
        for done in results:
            if done.product is None:
                errors.append(str(done.error))
            yield done
    if len(errors) == len(sources):
        raise InputError("\n".join(errors))


def _cell_width(task: Task) -> float:
    setting = task.node.setting_for(Role.CELL_WIDTH)
    width = task.settings[setting] if setting else None
    return float(width or 1)


def _heaviest_first(mixture: Mixture) -> Mixture:
    order = np.argsort(-mixture.weights, kind="stable")
    return mixture.replace(
        means=mixture.means[order],
        covariances=mixture.covariances[order],
        weights=mixture.weights[order],
        thresholds=None if mixture.thresholds is None else mixture.thresholds[order],
        converged=True,  # which a model's file does not hold
    )
