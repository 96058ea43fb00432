"""A pipeline that takes a fitted model in place of fitting its own classes."""

from dataclasses import replace

from flowseg import nodes
from flowseg.compose.catalogue import new_loader
from flowseg.files.finding import PathLike
from flowseg.files.inputs import picture_among
from flowseg.fitting.stages import decision
from flowseg.graph.language.document import Document
from flowseg.graph.language.edits import without_inputs
from flowseg.graph.language.placing import free_name
from flowseg.graph.spec import owner
from flowseg.pipeline import Pipeline, load

MODEL = "model"
"""The input that it adds."""


def applying(pipeline: Pipeline | PathLike) -> Pipeline:
    """As apply-model, but followed by whatever this pipeline does with its classes."""
    pipeline = load(pipeline)
    spec, deciding = pipeline.spec, decision(pipeline.spec).node
    picture, stages = picture_among(spec.typed(spec.inputs)), free_name(spec, "fitted")
    swapped = {
        stages: {"use": nodes.model_features, "in": {"image": picture, "model": MODEL}},
        deciding: {"use": nodes.classify_by_model, "in": {"features": stages, "model": MODEL}},
    }
    # A model of bands has its picture read as bands, whatever is declared here.
    patch = {"inputs": {picture: "Image", MODEL: "Model"}, "nodes": swapped}
    loader = new_loader()
    spec = loader.apply(Document(patch, "applying()"), spec)
    ends = {deciding, *spec.downstream(deciding), *map(owner, spec.outputs.values())}
    kept = {*ends, *spec.upstream(*ends)}
    spec.steps = {name: spec.steps[name] for name in (stages, *spec.steps) if name in kept}
    spec = without_inputs(spec, spec.inputs.keys() - kept)
    return Pipeline.checked(replace(spec, description="", notes=()), pipeline.name, loader)
