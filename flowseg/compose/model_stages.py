"""The stages that a model records, and that a pipeline which applies it runs again."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from flowseg import nodes
from flowseg.errors import InputError, UsageError
from flowseg.files.file import File
from flowseg.files.model_files import read_model
from flowseg.graph.language.document import Document
from flowseg.graph.language.edits import stand_ins
from flowseg.graph.language.loader import Loader
from flowseg.graph.language.serialising import as_data
from flowseg.graph.plan import make_plan
from flowseg.graph.spec import Spec, Step
from flowseg.values import Features, Image, Model


def left_out_of_models(spec: Spec) -> list[str]:
    """The nodes that would change the areas which a model measures."""
    prefilters = [
        name
        for name, step in spec.steps.items()
        if (step.node and step.node.prefilter) or name.rpartition("/")[2] == "prefilter"
    ]
    return list(dict.fromkeys([*prefilters, *_resizers(spec)]))


def _resizers(spec: Spec) -> list[str]:
    """Those that can be skipped."""
    declared = (name for name, step in spec.steps.items() if step.node and step.node.resizes)
    return [name for name in declared if len(stand_ins(spec, name)) == 1]


def recorded_stages(spec: Spec, features: str) -> str:
    """The pipeline from a picture to the source `features`, as a model holds it."""
    plan = make_plan(spec, {"features": features})
    kinds: list[Any] = list(plan.inputs.values())
    if kinds not in ([Image], [Features]):
        raise UsageError("To be fitted, the features must come from one input: Image or Features.")
    steps = {}
    for name, task in plan.tasks.items():
        wires = {port: "image" if to in plan.inputs else to for port, to in task.wires.items()}
        steps[name] = replace(spec.steps[name], wires=wires)
    outputs = {"features": "image" if features in plan.inputs else plan.wanted["features"]}
    stages = Spec(inputs={"image": kinds[0]}, steps=steps, outputs=outputs)
    return json.dumps(as_data(stages, plan))


def model_steps(spec: Spec) -> dict[str, Step]:
    """The steps that stand for a model's own stages."""
    return {name: step for name, step in spec.steps.items() if step.node is nodes.model_features}


def with_models(spec: Spec, given: Mapping[str, Any], loader: Loader) -> Spec:
    """Replace each model_features node by the stages that its model records."""
    for name, step in model_steps(spec).items():
        source = given.get(step.wires["model"])
        if (model := _one_model(source)) is None:
            continue
        origin = "the model" if source is model else str(source)
        if model.needs_mask and given.get("mask") is None:
            raise UsageError(
                f"{origin} was fitted under masks. Give --input mask=PATH, "
                'or set its "needs_mask" to false.'
            )
        if model.features:
            inner = loader.apply(Document(json.loads(model.features), f"{origin} (features)"))
            # Labels are full size.
            skips = {resizer: {"skip": True} for resizer in _resizers(inner)}
            inner = loader.apply(Document({"nodes": skips}, origin), inner)
            if inner.inputs.get("image") is Features:
                spec = _taking_bands(spec, step.wires["image"], name, origin)
            entry = {"use": inner, "in": {"model": None}}
            spec = loader.apply(Document({"nodes": {name: entry}}, origin), spec)
    return spec


def _taking_bands(spec: Spec, picture: str, stages: str, origin: str) -> Spec:
    """For a model that was fitted to bands. No node but its stages may need them as an Image."""
    ports = (
        step.node.ports[port]
        for name, step in spec.steps.items()
        for port, source in step.wires.items()
        if step.node and source == picture and name != stages
    )
    if picture not in spec.inputs or not all(port.optional for port in ports):
        raise UsageError(f"{origin} was fitted to bands, and this pipeline needs a picture.")
    spec = spec.copy()
    spec.inputs[picture] = Features
    for name, step in spec.steps.items():
        wires = {port: to for port, to in step.wires.items() if to != picture or name == stages}
        spec.steps[name] = replace(step, wires=wires)
    return spec


def _one_model(source: Any) -> Model | None:
    """None if each picture has its own."""
    if isinstance(source, Model):
        return source
    is_file = isinstance(source, str | os.PathLike) and not Path(source).is_dir()
    try:
        return read_model(source) if is_file or isinstance(source, File) else None
    except InputError as error:
        raise UsageError(str(error)) from None
