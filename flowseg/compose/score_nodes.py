"""Attaching score nodes to a pipeline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from flowseg import nodes
from flowseg.compose.catalogue import known_nodes
from flowseg.errors import PipelineError, Place, Problem, suggest
from flowseg.graph.node import AnyNode, Node, Port
from flowseg.graph.spec import Spec, owner
from flowseg.graph.wiring import wire_by_type
from flowseg.values import (
    Curves,
    Hierarchy,
    Image,
    Lab,
    Labels,
    Overlaps,
    Reruns,
    Score,
    Truth,
    Value,
)
from flowseg.values.raster import Raster

WITH_TRUTH = (
    "covering",
    "pri",
    "vi",
    "adjusted_rand",
    "mean_iou",
    "boundary_f",
    "purity",
    "kept_share",
)
WITH_IMAGE = ("delta_e",)
OF_LABELS_ALONE = ("outlier_share", "class_count", "region_count")
CURVES = "score/curves"
_COLUMNS = ("seconds", "variant", "image", "status", "error", "rank", "set")


class Scorer(NamedTuple):
    name: str
    node: AnyNode
    settings: Mapping[str, Any]
    place: Place

    @property
    def source(self) -> str:
        """Its node's name in a pipeline."""
        return f"score-{self.name}"


def usual_scores(has_truth: bool, has_image: bool) -> list[str]:
    names = list(WITH_TRUTH) if has_truth else []
    if has_image:
        names += WITH_IMAGE
    return [*names, *OF_LABELS_ALONE]


def scorers_of(entries: Iterable[Any], place: Place) -> list[Scorer]:
    """Each entry is a node, its name, or {use, with, name}."""
    known = {n: node for n, node in known_nodes().items() if node.outputs.get("") == Port(Score)}
    scorers: dict[str, Scorer] = {}
    for entry in entries:
        entry = entry if isinstance(entry, dict) else {"use": entry}
        use, settings = entry.get("use"), entry.get("with") or {}
        node = use if isinstance(use, Node) else known.get(str(use))
        if node is None or set(entry) - {"use", "with", "name"} or not isinstance(settings, dict):
            mend = (
                "Write {use: NODE, with: {...}, name: ...}." if node else suggest(str(use), known)
            )
            raise PipelineError([Problem(place, f'"{use}" is not a score.', mend)])
        name = str(entry.get("name", node.name))
        if name in (*scorers, *_COLUMNS):
            raise PipelineError([Problem(place, f'"{name}" is taken.', "Give the score a name.")])
        scorers[name] = Scorer(name, node, settings, place)
    return list(scorers.values())


def inferred_wires(spec: Spec, scorers: Sequence[Scorer], has_truth: bool) -> Iterator[str]:
    """What users' scores take by its type."""
    own = [scorer for scorer in scorers if not scorer.node.built_in]
    added = scoring(spec, own, has_truth)["nodes"]
    for scorer in own:
        for port, source in added[scorer.source]["in"].items():
            yield f'The score "{scorer.name}" takes "{port}" from "{source}".'


def scoring(spec: Spec, scorers: Sequence[Scorer], has_truth: bool) -> dict[str, Any]:
    """A patch that adds a node for each score, with its ports wired by their types."""
    labels = spec.outputs["labels"]
    added: dict[str, Any] = {}
    offers: dict[str, type[Value]] = {labels: Labels}
    if has_truth:
        added["score/overlaps"] = {
            "use": nodes.overlaps,
            "in": {"labels": labels, "truth": "truth"},
        }
        offers |= {"truth": Truth, "score/overlaps": Overlaps}
    if image := next((name for name, kind in spec.inputs.items() if kind is Image), None):
        added["score/lab"] = {"use": nodes.to_lab, "in": {"image": image}}
        offers["score/lab"] = Lab
    if has_truth and any(takes(scorer, Curves) for scorer in scorers):
        added |= _curves(spec)
        offers[CURVES] = Curves
    asking = (scorer for scorer in scorers if takes(scorer, Reruns))
    if first := next(asking, None):
        added |= _reruns(spec, first)
        offers["score/reruns"] = Reruns
    last_first = (source for name in reversed(spec.steps) for source in spec.sources_of(name))
    offers |= spec.typed([*spec.inputs, *last_first])

    for scorer in scorers:
        wires, open_ports = wire_by_type(scorer.node.ports, offers)
        if port := next(iter(open_ports), None):
            text = f'score "{scorer.name}" needs {scorer.node.ports[port]}, which nothing gives.'
            mend = "Give the --truth or the images that it needs, or drop the score."
            raise PipelineError([Problem(scorer.place, text, mend)])
        added[scorer.source] = {"use": scorer.node, "in": wires, "with": scorer.settings}
    return {"inputs": {"truth": "Truth"} if has_truth else {}, "nodes": added}


def takes(scorer: Scorer, kind: type[Value]) -> bool:
    return any(port.type is kind for port in scorer.node.ports.values())


def _curves(spec: Spec) -> dict[str, Any]:
    """Nodes that score the last hierarchy on the way to the labels, or else the labels alone."""
    labels, added = spec.outputs["labels"], {}
    used = set(spec.upstream(owner(labels)))
    sources = (
        source for name in reversed(spec.steps) if name in used for source in spec.sources_of(name)
    )
    hierarchy = next((source for source in sources if spec.gives(source, Hierarchy)), "score/flat")
    if hierarchy == "score/flat":
        added[hierarchy] = {"use": nodes.flat_hierarchy, "in": {"labels": labels}}
    return added | {
        CURVES: {"use": nodes.score_levels, "in": {"hierarchy": hierarchy, "truth": "truth"}}
    }


def _reruns(spec: Spec, scorer: Scorer) -> dict[str, Any]:
    """Nodes that run the whole pipeline again on each invisible change of its picture."""
    labels = spec.outputs["labels"]
    used = set(spec.upstream(owner(labels)))
    pictures = [name for name in spec.inputs if name in used and spec.gives(name, Raster)]
    if len(pictures) != 1 or not spec.gives(pictures[0], Image):
        text = f'score "{scorer.name}" needs a pipeline that makes its labels from one Image.'
        raise PipelineError([Problem(scorer.place, text, "Drop the score.")])
    added: dict[str, Any] = {
        "score/changed": {"use": nodes.change_invisibly, "in": {"image": pictures[0]}}
    }
    compared = {"labels": labels}
    for change in nodes.change_invisibly.outputs:
        wires = {name: name for name in spec.inputs} | {pictures[0]: f"score/changed.{change}"}
        added[f"score/{change}"] = {"use": spec, "in": wires}
        compared[change] = f"score/{change}.labels"
    return added | {"score/reruns": {"use": nodes.compare_reruns, "in": compared}}
