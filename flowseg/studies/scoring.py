"""Attaching score nodes to a pipeline, and scoring any tool's label maps."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from flowseg import nodes
from flowseg.batch.records import is_result, source_of
from flowseg.batch.sources import Case, Sources
from flowseg.errors import FlowsegError, PipelineError, Place, Problem, suggest
from flowseg.files.finding import PathLike
from flowseg.graph.execute import execute
from flowseg.graph.node import AnyNode, Node
from flowseg.graph.plan import Plan
from flowseg.graph.plugins import known_nodes
from flowseg.pipeline import Pipeline
from flowseg.progress import tracked
from flowseg.values import Image, Labels, Score, Table, Value
from flowseg.workers import Workers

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


class Scores(NamedTuple):
    """What `score` found."""

    overall: dict[str, float]
    """Over the files that could be scored."""
    by_file: Table
    errors: list[str]


def score(
    labels: PathLike | Iterable[PathLike],
    truth: PathLike,
    *,
    scores: Iterable[Any] | None = None,
    ignore: int | None = None,
    jobs: int | None = None,
) -> Scores:
    """Score label files, or a folder of them, against the truths of the same names.

    In a folder that `flowseg run` wrote, each labels.png goes by the picture that it is of.
    """
    scorers = scorers_of(scores or WITH_TRUTH, Place("scores"))
    pipeline = with_scores(
        Pipeline({"labels": Labels}).output(labels="labels"), scorers, True, ignore
    )
    pipeline = pipeline.output(labels=None)
    plan = pipeline.plan()
    sources = Sources(
        plan,
        labels,
        {"truth": truth} if "truth" in plan.inputs else {},
        unless_named=_is_other_result,
        known_as=source_of,
    )
    results = Workers(jobs or 1).map(partial(_score_one, plan), sources.cases(), len(sources))
    names, rows, errors = [], [], []
    for result, path in tracked(zip(results, sources.paths), len(sources), "Scoring"):
        if isinstance(result, FlowsegError):
            errors.append(str(result))
        else:
            names.append(str(path))
            rows.append(result)
    values, weights = np.reshape(rows, (len(rows), len(scorers), 2)).T
    columns = {
        each.name: np.where(w > 0, v, np.nan) for each, v, w in zip(scorers, values, weights)
    }
    overall = {
        each.name: float(v @ w / w.sum()) for each, v, w in zip(scorers, values, weights) if w.any()
    }
    return Scores(overall, Table({"file": np.array(names, str), **columns}), errors)


def _is_other_result(path: Path) -> bool:
    return path.stem != "labels" and is_result(path)


def _score_one(plan: Plan, case: Case) -> list[tuple[float, float]]:
    found = execute(plan, case.prepared(plan), None).values.values()
    return [(each.value, each.weight) for each in found if isinstance(each, Score)]
