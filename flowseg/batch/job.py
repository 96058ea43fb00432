"""The work for one picture. It gives the bytes of files, so it may run on another machine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import flowseg
from flowseg.batch.sources import Case
from flowseg.errors import FlowsegError
from flowseg.files.writing import files_of, mask_files
from flowseg.graph import libraries, named_files
from flowseg.graph.cache import Cache
from flowseg.graph.codec import digest_json
from flowseg.graph.execute import Outcome, execute
from flowseg.graph.plan import Plan
from flowseg.graph.recipes import signature
from flowseg.pipeline import as_cache
from flowseg.values import Labels, Table, Value

FORMAT = 1


class Product(NamedTuple):
    files: dict[str, bytes]
    record: dict[str, Any]
    """What goes into run.json."""


@dataclass(frozen=True)
class Job:
    plan: Plan
    outputs: Sequence[str]
    kept: Mapping[str, Sequence[str]]
    """The nodes to draw, each with the nodes that its picture may show too."""
    resolved: Mapping[str, Any]
    cache: Cache | bool
    history: str
    masks: bool

    def signature(self, inputs: Mapping[str, Any]) -> str | None:
        found = signature(self.plan, {name: given.identify() for name, given in inputs.items()})
        return found and digest_json([found, self.masks])

    def files_read(self) -> dict[str, Any]:
        """The identities of the files that settings name."""
        tasks = self.plan.tasks.values()
        return {task.name: named_files.identities(task) for task in tasks if task.paths}

    def __call__(self, case: Case) -> Product:
        inputs = case.prepared(self.plan)
        outcome = execute(self.plan, inputs, as_cache(self.cache), history=self.history)
        try:
            files = self._files(outcome.values)
        except Exception as error:  # a user's type draws itself
            raise FlowsegError(f"{case}: a result cannot be written: {error!r}") from error
        record = {
            "format": FORMAT,
            "versions": {"flowseg": flowseg.__version__, **libraries.base_versions()},
            "inputs": {name: case.described(name) for name in case.given},
            "read": self.files_read(),
            "pipeline": self.resolved,
            "nodes": {name: vars(record) for name, record in outcome.records.items()},
            **_measurements(outcome),
            "signature": self.signature(inputs),
        }
        return Product(files, record)

    def _files(self, values: Mapping[str, Value]) -> dict[str, bytes]:
        files: dict[str, bytes] = {}

        def add(stem: str, contents: Mapping[str, bytes]) -> None:
            stem = stem.replace("/", "-")
            taken = {"run.json", *map(str.casefold, files)}
            while any(f"{stem}{suffix}".casefold() in taken for suffix in contents):
                stem += "-stage"
            files.update({f"{stem}{suffix}": content for suffix, content in contents.items()})

        for name in self.outputs:
            add(name, files_of(values[name]))
        labels, classes = values.get("labels"), values.get("classes")
        if self.masks and isinstance(labels, Labels):
            is_listed = isinstance(classes, Table) and "label" in classes.columns
            ids = classes["label"] if is_listed else np.flatnonzero(labels.counts()[1:]) + 1  # type: ignore[index]
            files |= mask_files(labels, ids.tolist())
        for name, context in self.kept.items():
            value = values[f"keep {name}"]
            png = value.png([values[f"keep {other}"] for other in context])
            add(name, {".png": png} if png else files_of(value))
        return files


def _measurements(outcome: Outcome) -> dict[str, Any]:
    labels, classes = outcome.values.get("labels"), outcome.values.get("classes")
    found: dict[str, Any] = {}
    if isinstance(labels, Labels):
        size, labelled = labels.ids.size, int(np.count_nonzero(labels.ids))
        valid = labels.area
        found["pixels"] = {
            "labelled": labelled,
            "rejected": valid - labelled,
            "masked": size - valid,
        }
    if isinstance(classes, Table):
        rows = [
            {key: cell if cell == cell else None for key, cell in row.items()}
            for row in classes.rows()
        ]
        found |= {"class_columns": list(classes.columns), "classes": rows}
    return found
