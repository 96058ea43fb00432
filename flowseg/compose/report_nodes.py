"""The nodes that report on a pipeline's labels: the class table, the preview and any exports."""

from collections.abc import Collection, Iterable
from functools import partial
from typing import Any

from flowseg import nodes
from flowseg.graph.node import AnyNode
from flowseg.graph.spec import Spec, owner
from flowseg.graph.wiring import first_fit, wire_by_type
from flowseg.values import Features, Image, Lab, Labels, Model, Objects, Picture, Table, Value
from flowseg.values.raster import Raster

REPORTS: dict[str, AnyNode] = {
    "classes": nodes.class_table,
    "preview": nodes.preview,
    "regions": nodes.region_table,
    "outlines": nodes.outlines,
    "colours": nodes.paint_labels,
    "borders": nodes.draw_borders,
    "objects": nodes.object_table,
}
USUAL = ("classes", "preview")
"""Those that every batch writes."""


def has_labels(spec: Spec) -> bool:
    return spec.gives(spec.outputs.get("labels", ""), Labels)


def is_report(spec: Spec, kept: str) -> bool:
    """Whether a name to keep means a report rather than a node.

    The usual ones mean what `flowseg run` writes, whatever a node of that name gives.
    """
    if kept not in REPORTS:
        return False
    source = spec.follow(kept)
    if kept in USUAL:
        return not spec.gives(source, REPORTS[kept].first_output.type)
    return spec.missing(source) is not None


def reporting(
    spec: Spec, wanted: Iterable[str], pixels_per_mm: float | None = None
) -> dict[str, Any]:
    """A patch that adds these REPORTS as outputs, if the pipeline has labels."""
    if not has_labels(spec):
        return {}
    labels = spec.outputs["labels"]
    added, offers = _offers(spec, labels)
    outputs = {}
    for name in wanted:
        node, source = _own_report(spec, name), name
        if node and spec.outputs.get(name) == name:
            wires = {}  # it lacks only the scale
        elif name in spec.outputs:
            continue
        elif node:
            wires = {"labels": labels}
        else:
            source, node = f"report/{name}", REPORTS[name]
            wires, open_ports = wire_by_type(node.ports, offers, partial(_chosen, offers))
            if open_ports:
                continue
        has_scale = pixels_per_mm is not None and "pixels_per_mm" in node.defaults
        scale = {"pixels_per_mm": pixels_per_mm} if has_scale else {}
        added[source] = {"use": node, "in": wires, "with": scale}
        outputs[name] = source
    return {"nodes": added, "outputs": outputs}


def _own_report(spec: Spec, name: str) -> AnyNode | None:
    """The pipeline's node of a report's name and type, which stands in for the built-in one.

    It is given the same `labels` and `pixels_per_mm`, and keeps its other wires and settings.
    """
    own = spec.steps.get(name)
    is_alike = own and "labels" in own.wires and spec.gives(name, REPORTS[name].first_output.type)
    return own.node if own and is_alike else None


def _offers(spec: Spec, labels: str) -> tuple[dict[str, Any], dict[str, type[Value]]]:
    """The sources that reports may take, after any nodes that have to be added to give them."""
    kinds: Any = Image if spec.gives(labels, Objects) else Image | Model  # a model names classes
    inputs = {n: kind for n, kind in spec.typed(spec.inputs).items() if issubclass(kind, kinds)}
    images = [name for name in inputs if spec.gives(name, Image)]
    bands = next((name for name, kind in spec.inputs.items() if kind is Features), None)
    if not images and bands:
        added = {"report/image": {"use": nodes.false_colour, "in": {"features": bands}}}
        return added, {labels: Labels, "report/image": Image, bands: Features, **inputs}
    if not images:
        return {}, {labels: Labels, **inputs}
    # Colours are measured after any white balance, and before any filter.
    used = [source for source in spec.upstream(owner(labels)) if spec.gives(source, Image)]
    wires = {"image": min(used or images, key=lambda source: source in spec.inputs)}
    same = (
        n for n, step in spec.steps.items() if step.node is nodes.to_lab and step.wires == wires
    )
    lab = next(same, "report/lab")
    return {lab: {"use": nodes.to_lab, "in": wires}}, {labels: Labels, lab: Lab, **inputs}


def _chosen(offers: dict[str, type[Value]], port: str, fitting: list[str]) -> str | None:
    """CIELAB is Features too, but no bands. Nor are the labels an object's classes."""
    is_misfit = port == "classes" or (port == "bands" and Features not in offers.values())
    return None if is_misfit else first_fit(port, fitting)


def context_of(spec: Spec, kept: str, running: Collection[str]) -> list[str]:
    """The small values that a kept stage's picture may show with it, nearest first."""
    source = spec.follow(kept)
    if spec.gives(source, Raster):
        return []
    after = spec.downstream(owner(source))
    return [
        other
        for other in [*spec.upstream(owner(source)), *after]
        if other in running and not any(spec.gives(other, k) for k in (Raster, Table, Picture))
    ]
