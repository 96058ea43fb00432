"""Attaching score nodes to a pipeline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from flowseg import nodes
from flowseg.batch.sources import Case
from flowseg.errors import InputError, PipelineError, Place, Problem, UsageError, suggest
from flowseg.files.options import Stored
from flowseg.files.reading import truth_holds
from flowseg.graph.node import AnyNode, Node
from flowseg.graph.plugins import known_nodes
from flowseg.pipeline import Pipeline
from flowseg.values import Image, Labels, Score, Truth, Value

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


def check_ignored(cases: Iterable[Case], ignore: Stored | None) -> None:
    """A label to ignore that no truth has is a slip, which would leave the void to be scored."""
    if ignore is None:
        return
    is_any_read = False
    for case in cases:
        with suppress(InputError):  # reported with that picture's results
            if not case.fault and "truth" in case.given:
                if truth_holds(case.given["truth"], ignore):
                    return
                is_any_read = True
    if is_any_read:
        raise UsageError(
            f"No truth has the label {ignore} that is to be ignored. "
            "In a colour truth, give the colour, as in --ignore '#e0e0c0'."
        )


def inferred_wires(pipeline: Pipeline, scorers: Sequence[Scorer], has_truth: bool) -> Iterator[str]:
    """What users' scores take by its type."""
    own = [scorer for scorer in scorers if not scorer.node.built_in]
    steps = with_scores(pipeline, own, has_truth).spec.steps if own else {}
    for scorer in own:
        for port, source in steps[f"score-{scorer.name}"].wires.items():
            yield f'The score "{scorer.name}" takes "{port}" from "{source}".'


def with_scores(pipeline: Pipeline, scorers: Sequence[Scorer], has_truth: bool) -> Pipeline:
    """The pipeline with the outputs `score-NAME`. A score's ports are wired by their types."""
    spec, labels = pipeline.spec, pipeline.spec.outputs["labels"]
    added: dict[str, Any] = {}
    offers: list[tuple[str, type[Value] | None]] = [(labels, Labels)]

    def offer(name: str, node: AnyNode, **wires: str) -> None:
        added[name] = {"use": node, "in": wires}
        offers.append((name, node.outputs[""].type))

    if has_truth:
        offers.append(("truth", Truth))
        offer("score/overlaps", nodes.overlaps, labels=labels, truth="truth")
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
