"""The nodes that a batch adds to a pipeline: the class table, the preview and any exports."""

from collections.abc import Collection
from typing import Any

import networkx as nx

from flowseg import nodes
from flowseg.graph.check import dependency_graph
from flowseg.graph.spec import Spec
from flowseg.pipeline import Pipeline
from flowseg.values import Image, Labels, Picture, Table, Value
from flowseg.values.raster import Raster


def with_reports(pipeline: Pipeline) -> Pipeline:
    """Give a pipeline with a `labels` output the outputs `classes` and `preview`.

    A node of that name and type is used if there is one, so that a pipeline can set its style.
    """
    spec = pipeline.spec
    labels = spec.outputs.get("labels", "")
    if not _gives(spec, labels, Labels):
        return pipeline
    image = next((name for name in spec.inputs if _gives(spec, name, Image)), None)
    added: dict[str, Any] = {}
    lab = next((name for name, step in spec.steps.items() if _is_lab_of(step, image)), None)
    if image and not lab:
        lab = "report/lab"
        added[lab] = {"use": nodes.to_lab, "in": {"image": image}}
    usual: dict[str, Any] = {
        "classes": (Table, {"use": nodes.class_table, "in": {"labels": labels, "lab": lab}})
    }
    if image:
        usual["preview"] = Picture, {"use": nodes.preview, "in": {"image": image, "labels": labels}}
    outputs = {}
    for name, (kind, entry) in usual.items():
        if name in spec.outputs:
            continue
        is_own = (
            name in spec.steps and "labels" in spec.steps[name].wires and _gives(spec, name, kind)
        )
        outputs[name] = name if is_own else f"report/{name}"
        added[outputs[name]] = {"in": {"labels": labels}} if is_own else entry
    return pipeline.extend({"nodes": added, "outputs": outputs})


def _gives(spec: Spec, source: str, kind: type[Value]) -> bool:
    return issubclass(spec.type_of(source, {}) or Value, kind)


def _is_lab_of(step: Any, image: str | None) -> bool:
    return step.node is nodes.to_lab and step.wires["image"] == image


def context_of(pipeline: Pipeline, kept: str, running: Collection[str]) -> list[str]:
    """The small values that a kept stage's picture may show with it, nearest first."""
    spec = pipeline.spec
    name = spec.follow(kept).partition(".")[0]
    if _gives(spec, spec.follow(kept), Raster):
        return []
    after = list(nx.bfs_tree(dependency_graph(spec), name))[1:]
    related = [other for other in [*spec.upstream(name), *after] if other in running]
    return [
        other
        for other in related
        if not any(_gives(spec, other, kind) for kind in (Raster, Table, Picture))
    ]
