"""The nodes that report on a pipeline's labels: the class table, the preview and any exports."""

from collections.abc import Collection, Iterable
from typing import Any

import networkx as nx

from flowseg import nodes
from flowseg.graph.check import dependency_graph
from flowseg.graph.node import AnyNode
from flowseg.graph.spec import Spec, owner
from flowseg.values import Image, Labels, Model, Picture, Table, Value
from flowseg.values.raster import Raster

REPORTS: dict[str, AnyNode] = {
    "classes": nodes.class_table,
    "preview": nodes.preview,
    "regions": nodes.region_table,
    "outlines": nodes.outlines,
}


def has_labels(spec: Spec) -> bool:
    return spec.gives(spec.outputs.get("labels", ""), Labels)


def is_report(spec: Spec, kept: str) -> bool:
    """Whether a name to keep means a report rather than a node.

    "classes" and "preview" mean what `flowseg run` writes, whatever a node of that name gives.
    """
    if kept not in REPORTS:
        return False
    source = spec.follow(kept)
    if kept in ("classes", "preview"):
        return not spec.gives(source, REPORTS[kept].first_output.type)
    return spec.missing(source) is not None


def reporting(
    spec: Spec, wanted: Iterable[str], pixels_per_mm: float | None = None
) -> dict[str, Any]:
    """A patch that adds these REPORTS as outputs, if the pipeline has labels.

    If it has a node of a report's name and type already, that one is used, with its own settings.
    """
    if not has_labels(spec):
        return {}
    labels = spec.outputs["labels"]
    added: dict[str, Any] = {}
    offers = {"labels": labels, "image": _first(spec, spec.inputs, Image)}
    offers["model"] = _first(spec, spec.inputs, Model)
    # Colours are measured after any white balance, and before any filter.
    if measured := offers["image"] and (
        _first(spec, spec.upstream(owner(labels)), Image) or offers["image"]
    ):
        same = (
            n
            for n, s in spec.steps.items()
            if s.node is nodes.to_lab and s.wires["image"] == measured
        )
        offers["lab"] = lab = next(same, "report/lab")
        added[lab] = {"use": nodes.to_lab, "in": {"image": measured}}

    outputs = {}
    for name in wanted:
        node, own = REPORTS[name], spec.steps.get(name)
        if name in spec.outputs:
            continue
        if own and own.node and "labels" in own.wires and spec.gives(name, node.outputs[""].type):
            outputs[name], node, entry = name, own.node, {"in": {"labels": labels}}
        elif all(offers.get(port) or declared.optional for port, declared in node.ports.items()):
            outputs[name], entry = f"report/{name}", {"in": {p: offers.get(p) for p in node.ports}}  # type: ignore[misc]
        else:
            continue
        has_scale = pixels_per_mm is not None and "pixels_per_mm" in node.defaults
        scale = {"pixels_per_mm": pixels_per_mm} if has_scale else {}
        added[outputs[name]] = entry | {"use": node, "with": scale}
    return {"nodes": added, "outputs": outputs}


def _first(spec: Spec, sources: Iterable[str], kind: type[Value]) -> str | None:
    return next((source for source in sources if spec.gives(source, kind)), None)


def context_of(spec: Spec, kept: str, running: Collection[str]) -> list[str]:
    """The small values that a kept stage's picture may show with it, nearest first."""
    source = spec.follow(kept)
    if spec.gives(source, Raster):
        return []
    after = list(nx.bfs_tree(dependency_graph(spec), owner(source)))[1:]
    return [
        other
        for other in [*spec.upstream(owner(source)), *after]
        if other in running and not any(spec.gives(other, k) for k in (Raster, Table, Picture))
    ]
