"""A fit from start to end."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from flowseg.compose.model_stages import left_out_of_models, recorded_stages
from flowseg.errors import UsageError
from flowseg.files.finding import PathLike
from flowseg.files.model_files import model_file, owner_of_model, protect_names
from flowseg.files.reading_options import Reading
from flowseg.fitting.clustering import cluster
from flowseg.fitting.passes import Passes
from flowseg.fitting.pinning import pinned
from flowseg.fitting.stages import decision, parted
from flowseg.fitting.teaching import teach
from flowseg.jobs.listing import Pictures
from flowseg.jobs.runner import Runner, RunOptions
from flowseg.jobs.sources import Sources
from flowseg.pipeline import Pipeline, load
from flowseg.values import Examples, Model, Network, Table


class Fitted(NamedTuple):
    model: Model
    pictures: int
    """How many it was fitted to."""
    errors: list[str]
    """One for each picture that was left out."""
    scores: Table | None = None
    """If taught: each class's `iou` on pictures left out, or NaN if only one picture has it."""
    doubts: Table | None = None
    """If taught: each `picture` with its `doubt` and whether it `has_examples`, the worst first."""


def fit(
    pipeline: Pipeline | PathLike,
    pictures: Pictures,
    output: PathLike | None = None,
    *,
    inputs: Mapping[str, Any] | None = None,
    classes: int | None = None,
    names: Mapping[Any, str] | None = None,
    max_distance: float | None = None,
    **options: Unpack[RunOptions],
) -> Fitted:
    """Pool the samples of all the pictures, and run the pipeline's fitting stages once on them.

    Prefilters and shrinking are skipped, here and when the model is applied: they change areas.
    `names` are by label, or by the colour of the examples. The model is written to any `output`.
    """
    runner, reading = Runner.and_reading(options)
    path = None if output is None else Path(output)
    if path:
        if not names:
            protect_names(path)
        owner_of_model(path).check([path.name])
    if max_distance is not None and not max_distance > 0:
        raise UsageError(f"--max-distance must be above 0, not {max_distance}.")
    max_distance = None if max_distance == np.inf else max_distance
    pipeline = load(pipeline).with_classes(classes)
    pipeline = pipeline.skip(*left_out_of_models(pipeline.spec))
    _, features, classifier = decision(pipeline.spec)
    is_taught = pipeline.spec.gives(classifier, Network)
    if is_taught and max_distance:
        raise UsageError("A taught model has no means, so it takes no --max-distance.")
    sampling, _ = parted(pipeline.spec, classifier)
    sources, passes = Sources(sampling, pictures, inputs, Reading.of(reading)), Passes(runner)
    examples = [name for name, kind in sampling.inputs.items() if kind is Examples]
    pipeline = pinned(pipeline, features, passes, sources.without(*examples))
    plans, stages = parted(pipeline.spec, classifier), recorded_stages(pipeline.spec, features)

    taught = teach(passes, sources, examples, *plans) if is_taught else None
    model = taught.model if taught else Model.unnamed(cluster(passes, sources, *plans))
    needs_mask = (inputs or {}).get("mask") is not None
    model = model.replace(features=stages, max_distance=max_distance, needs_mask=needs_mask)
    model = model.renamed(taught.by_labels(names or {}) if taught else names or {})
    model.check()
    errors = list(passes.errors.values())
    if path:
        owner_of_model(path).write_rerun(path.name, model_file(model), bool(errors))
    if not taught:
        return Fitted(model, len(sources) - len(errors), errors)
    return Fitted(model, len(taught.drawn_on), errors, taught.scores(model), taught.doubts)
