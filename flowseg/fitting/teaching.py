"""One network from the examples of many pictures, with an account of how well it does."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Doubles
from flowseg.errors import InputError, UsageError, suggest
from flowseg.fitting.lessons import in_common_ids, joined, thinned
from flowseg.fitting.passes import Passes
from flowseg.graph.plan import Plan
from flowseg.jobs.sources import Sources
from flowseg.values import Lessons, Model, Network, Table

_FOLDS = 5
_MOST_ROWS = 500_000
_WEIGHT = 0.2
"""Sampling is quick, so only a long batch earns the start of workers."""


class Taught(NamedTuple):
    model: Model
    colours: dict[int, str]
    """What each class was drawn in, if in colours."""
    confusions: Doubles
    """Pixels of each class's examples × the class given by a network that did not see them."""
    drawn_on: list[tuple[int, ...]]
    """For each picture with examples, its classes."""
    doubts: Table

    def by_labels(self, names: Mapping[Any, str]) -> dict[Any, str]:
        """Names that may be given by colour."""
        labels = {colour: label for label, colour in self.colours.items()}
        for key in names:
            if str(key).startswith("#") and key.lower() not in labels:
                raise InputError(f"Nothing was drawn in {key}. {suggest(key, sorted(labels))}")
        return {labels.get(str(key).lower(), key): name for key, name in names.items()}

    def scores(self, model: Model) -> Table:
        """For the classes of this model, or of the same one renamed."""
        assert isinstance(model.classifier, Network)
        legend, names = model.legend, dict(zip(model.classifier.labels, model.names))
        members = np.array([[name == own for own in model.names] for name in legend.values()])
        confusions = members @ self.confusions @ members.T
        shared, true, found = np.diag(confusions), confusions.sum(axis=1), confusions.sum(axis=0)
        drawn = Counter(name for labels in self.drawn_on for name in {names[k] for k in labels})
        pictures = np.array([drawn[name] for name in legend.values()])
        columns: dict[str, Any] = {"label": list(legend), "name": list(legend.values())}
        if self.colours:
            columns["colour"] = [self.colours.get(label, "") for label in legend]
        columns |= {"pictures": pictures, "pixels": np.rint(true).astype(int)}
        columns["iou"] = np.where(pictures > 1, shared / (true + found - shared), np.nan)
        return Table(columns)


def teach(
    passes: Passes, sources: Sources, examples: Sequence[str], sampling: Plan, fitting: Plan
) -> Taught:
    """Pictures without examples are only looked at, to tell which the model is least sure of."""
    if len(examples) != 1 or len(sampling.wanted) != 1:
        raise UsageError("To be fitted, a Network must learn from one input of Examples.")
    (port,), (source,) = examples, sampling.wanted
    if len(sources) > 1 and not sources.has_one_for_each(port):
        raise UsageError(f'Each picture has its own "{port}". Give a folder of them.')
    having, lacking = sources.parted_by(port)
    if not len(having):
        raise InputError(f'No picture has "{port}". {sources[0].fault or ""}')
    _point_out_unpaired(sources, having, port)
    names: list[str] = []
    parts: list[Lessons] = []

    def lessons_of(some: Sources, plan: Plan, description: str) -> Iterator[Lessons]:
        for case, product in passes.over(some, plan, description, _WEIGHT):
            if parts and product[source].channels != parts[0].channels:
                passes.errors[case.name] = f"{case}: its channels are not those of {names[0]}."
            else:
                names.append(case.name)
                yield product[source]

    for lessons in lessons_of(having, sampling, "Sampling"):
        parts.append(thinned(lessons, _MOST_ROWS // len(having)))
    if not parts:
        raise passes.failure()
    parts, colours = in_common_ids(parts)
    taught = [part for part in parts if part.labels]
    _require_two_classes(taught)

    def train(left_out: int | None) -> Network:
        kept = [part for index, part in enumerate(taught) if index % _FOLDS != left_out]
        network: Network = passes.once(
            fitting, {source: joined(kept)}, is_observed=left_out is None
        )
        return network

    folds = range(min(len(taught), _FOLDS) if len(taught) > 1 else 0)
    networks = threads.each(train, [None, *folds])
    whole, others = networks[0], networks[1:] or networks
    confusions = np.zeros((len(whole), len(whole)))
    for index, part in enumerate(taught):
        confusions += _confusions(others[index % _FOLDS], part, whole.labels)
    doubts = [_doubt(networks, part) for part in parts]
    has_examples = [bool(part.labels) for part in parts]
    for lessons in lessons_of(lacking, _without(sampling, port), "Checking"):
        doubts.append(_doubt(networks, lessons))
        has_examples.append(False)
    columns = {"picture": names, "doubt": doubts, "has_examples": has_examples}
    order = np.argsort(-np.array(doubts), kind="stable")
    ranked = Table({name: np.array(column)[order] for name, column in columns.items()})
    drawn_on = [part.labels for part in taught]
    return Taught(Model.unnamed(whole), colours, confusions, drawn_on, ranked)


def _point_out_unpaired(sources: Sources, having: Sources, port: str) -> None:
    """A slip in a name would otherwise lose a picture's strokes in silence."""
    if port in having.partners:
        used = {Path(case.files[port].path) for case in having if port in case.files}
        pictures = {picture.path for picture in sources.pictures}
        if unpaired := sorted({*having.partners[port].files} - used - pictures):
            more = f" and {len(unpaired) - 1} more" * (len(unpaired) > 1)
            logging.getLogger("flowseg").warning(
                f"No picture goes with {unpaired[0]}{more}, so that is not learned from."
            )


def _require_two_classes(taught: Sequence[Lessons]) -> None:
    labels = {label for part in taught for label in part.labels}
    if len(labels) < 2:
        raise InputError(
            f"The examples have {'only one class' if labels else 'no class'}, and two are needed. "
            "0, black and transparent pixels are unlabelled, so mark the backdrop too."
        )


def _without(plan: Plan, port: str) -> Plan:
    tasks = {
        name: replace(task, wires={key: to for key, to in task.wires.items() if to != port})
        for name, task in plan.tasks.items()
    }
    return Plan(
        {name: kind for name, kind in plan.inputs.items() if name != port}, tasks, plan.wanted
    )


def _confusions(network: Network, lessons: Lessons, labels: Sequence[int]) -> Doubles:
    rows = lessons.ids > 0
    true, found = np.searchsorted(
        labels, [lessons.ids[rows], network.decide(lessons.points[rows].T)]
    )
    counts = np.bincount(true * len(labels) + found, lessons.counts[rows], len(labels) ** 2)
    return np.reshape(counts, (len(labels), -1)).astype(np.float64)


def _doubt(networks: Sequence[Network], lessons: Lessons) -> float:
    """The share of a picture that the networks together expect to get wrong.

    One alone is as sure of a colour that it never saw as of any. Those of the folds disagree there.
    """
    labels, planar = networks[0].labels, lessons.points.T
    votes = np.zeros((len(labels), len(lessons)))
    for network in networks:
        votes[np.searchsorted(labels, network.labels)] += network.probabilities(planar)
    wrong = 1 - votes.max(axis=0) / len(networks)
    return float((wrong * lessons.counts).sum() / max(lessons.counts.sum(), 1))
