"""Attaching score nodes to a pipeline."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from flowseg import nodes
from flowseg.errors import PipelineError, Place, Problem, suggest
from flowseg.graph.node import AnyNode, Node
from flowseg.graph.plugins import known_nodes
from flowseg.pipeline import Pipeline
from flowseg.values import Image, Labels, Score, Value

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
WITHOUT_TRUTH = ("delta_e", "outlier_share", "class_count", "region_count")


class Scorer(NamedTuple):
    name: str
    node: AnyNode
    settings: Mapping[str, Any]
    place: Place


def scorers_of(entries: Iterable[Any], place: Place) -> list[Scorer]:
    """Each entry is a node, its name, or {use, with, name}."""
    known = {
        n: node for n, node in known_nodes().items() if node.outputs.get("", [None])[0] is Score
    }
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
        if name in (*scorers, "seconds", "variant", "image", "status", "error", "rank", "set"):
            raise PipelineError([Problem(place, f'"{name}" is taken.', "Give the score a name.")])
        scorers[name] = Scorer(name, node, settings, place)
    return list(scorers.values())


def with_scores(
    pipeline: Pipeline, scorers: Sequence[Scorer], has_truth: bool, ignore: int | None
) -> Pipeline:
    """The pipeline with the outputs `score-NAME`. A score's ports are wired by their types."""
    spec, labels = pipeline.spec, pipeline.spec.outputs["labels"]
    added: dict[str, Any] = {}
    offers: list[tuple[str, type[Value] | None]] = [(labels, Labels)]

    def offer(name: str, node: AnyNode, settings: Any = None, **wires: str) -> str:
        added[name] = {"use": node, "in": wires, "with": settings}
        offers.append((name, node.outputs[""].type))
        return name

    if has_truth:
        truth = "truth"
        if ignore is not None:
            truth = offer("score/truth", nodes.ignore_label, {"label": ignore}, truth=truth)
        offers.append((truth, nodes.overlaps.ports["truth"].type))
        offer("score/overlaps", nodes.overlaps, labels=labels, truth=truth)
    if image := next((name for name, kind in spec.inputs.items() if kind is Image), None):
        offer("score/lab", nodes.to_lab, image=image)
    offers += spec.inputs.items()
    types: dict[str, type[Value] | None] = {}
    offers += [
        (s, spec.type_of(s, types)) for name in reversed(spec.steps) for s in spec.sources_of(name)
    ]

    for scorer in scorers:
        wires = {}
        for port, wanted in scorer.node.ports.items():
            fitting = (source for source, kind in offers if kind and issubclass(kind, wanted.type))
            wires[port] = next(fitting, None)
            if wires[port] is None and not wanted.optional:
                text = f'score "{scorer.name}" needs {wanted.type.__name__}, which nothing gives.'
                raise PipelineError(
                    [Problem(scorer.place, text, "Give truths, or drop the score.")]
                )
        added[f"score-{scorer.name}"] = {"use": scorer.node, "in": wires, "with": scorer.settings}
    outputs = {f"score-{scorer.name}": f"score-{scorer.name}" for scorer in scorers}
    patch = {"inputs": {"truth": "Truth"} if has_truth else {}, "nodes": added, "outputs": outputs}
    return pipeline.extend(patch, origin=str(scorers[0].place) if scorers else "scores")
