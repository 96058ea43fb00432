"""What a study varies, and how the levels combine."""

import itertools
import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from flowseg.errors import PipelineError, Place, Problem, suggest
from flowseg.graph.address import Address
from flowseg.graph.language.document import Document
from flowseg.graph.node import Node

MAX_VARIANTS = 10_000
SWAP, SET, SKIP = range(3)
"""The order in which changes apply, so that a setting may belong to a node that is swapped in."""

Choice = dict[str, str]
"""The label of a level, by factor. A factor that is left out stays as the pipeline has it."""


class Level(NamedTuple):
    patch: Document
    """What a file that extends the pipeline would hold."""
    phase: int


def label_of(value: Any) -> str:
    if isinstance(value, Node):
        return value.name
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        return str(value)
    if isinstance(value, dict) and value.get("skip") is True:
        return "skip"
    if (
        isinstance(value, dict)
        and set(value) <= {"use", "with", "in"}
        and all(isinstance(value.get(key, {}), dict) for key in ("with", "in"))
    ):
        given = value.get("in", {}) | value.get("with", {})
        settings = ", ".join(f"{key}={label_of(part)}" for key, part in given.items())
        use = label_of(value["use"]) if "use" in value else ""
        return f"{use}({settings})" if use and settings else use or settings or "keep"
    return value if isinstance(value, str) else json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else getattr(value, "name", str(value))


def read_levels(name: str, part: Document, problems: list[Problem]) -> dict[str, Level]:
    """A list of levels, or levels by label."""
    if isinstance(part.data, tuple | range | np.ndarray):
        part = replace(part, data=list(part.data))
    if not (isinstance(part.data, list | dict) and part.data):
        mend = "Write a list, as in [1, 2], or levels by name."
        problems.append(Problem(part.place(), f'factor "{name}" has no levels.', mend))
        return {}
    is_list = isinstance(part.data, list)
    levels = {}
    for key in range(len(part.data)) if is_list else part.data:
        label = label_of(part.data[key]) if is_list else str(key)
        if label in levels:
            problems.append(Problem(part.place(key), f'factor "{name}" has "{label}" twice.'))
        levels[label] = level_of(name, part.part(key))
    return levels


def level_of(name: str, given: Document) -> Level:
    value, (node, setting) = given.data, Address.parse(name)

    def of_node(entry: Any, phase: int) -> Level:
        place = given.place()
        return Level(
            Document({"nodes": {node: entry}}, place.origin, {(): place.line}, given.folder), phase
        )

    if setting:
        return of_node({"with": {setting: value}}, SET)
    if value in (None, "keep", {}):
        return Level(Document({}, given.origin), SWAP)
    if isinstance(value, dict) and {"nodes", "inputs", "outputs"} & set(value):
        return Level(given, SWAP)
    if label_of(value) == "skip":
        return of_node({"skip": True}, SKIP)
    return of_node(value if isinstance(value, dict) else {"use": value}, SWAP)


def read_choices(
    part: Document, labels: Mapping[str, Sequence[str]], problems: list[Problem]
) -> Iterator[Choice]:
    """The entries of `variants` or `exclude`."""
    for index, entry in enumerate(part.data):
        choice = {name: label_of(value) for name, value in entry.items()}
        faults = [
            (f'there is no factor "{name}".', suggest(name, labels))
            if name not in labels
            else (f'factor "{name}" has no level "{label}".', suggest(label, labels[name]))
            for name, label in choice.items()
            if label not in labels.get(name, ())
        ]
        problems += [Problem(part.place(index), *fault) for fault in faults]
        if not faults:
            yield choice


def combinations(
    labels: Mapping[str, Sequence[str]], combine: str, place: Place
) -> Iterator[Choice]:
    sizes = [len(levels) for levels in labels.values()]
    refuse_past_limit(math.prod(sizes) if combine == "product" else sum(sizes), place)
    if combine == "product":
        return (dict(zip(labels, chosen)) for chosen in itertools.product(*labels.values()))
    return ({name: label} for name, levels in labels.items() for label in levels)


def refuse_past_limit(count: int, place: Place) -> None:
    if count > MAX_VARIANTS:
        text = f"{min(count, 10**18):,} variants are past the limit of {MAX_VARIANTS:,}."
        raise PipelineError([Problem(place, text, "Vary less, or combine: one-at-a-time.")])
