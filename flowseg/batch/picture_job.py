"""The work for one picture. It gives the bytes of files, so it may run on another machine."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from flowseg.compose.report_nodes import context_of
from flowseg.errors import FlowsegError
from flowseg.files.writing import files_of, mask_files
from flowseg.graph.caching import libraries, named_files
from flowseg.graph.engine.executor import Outcome
from flowseg.graph.language.serialising import as_data
from flowseg.graph.plan import make_plan
from flowseg.jobs.cases import Case
from flowseg.jobs.job import Job
from flowseg.pipeline import Pipeline
from flowseg.values import Hierarchy, Labels, Table, Value

FORMAT = 1


class PictureFiles(NamedTuple):
    files: dict[str, bytes]
    record: dict[str, Any]
    """What goes into run.json."""


class Kept(NamedTuple):
    """A node to draw."""

    name: str
    source: str
    context: list[str]
    """The sources that its picture may show too."""


class PictureJob(Job[PictureFiles]):
    def __init__(self, pipeline: Pipeline, keep: Sequence[str], masks: bool) -> None:
        spec, running = pipeline.spec, pipeline.plan(keep).tasks
        self.outputs, self.masks, self.history = spec.outputs, masks, pipeline.name
        self.kept = [
            Kept(name, spec.follow(name), context_of(spec, name, running))
            for name in dict.fromkeys(keep)
        ]
        drawn = [source for each in self.kept for source in (each.source, *each.context)]
        self.plan = make_plan(spec, {source: source for source in [*spec.outputs.values(), *drawn]})
        self.resolved = as_data(spec, self.plan)

    @property
    def particulars(self) -> Any:
        return self.outputs, self.kept, self.masks

    def files_read(self) -> dict[str, Any]:
        """The identities of the files that settings lead to."""
        tasks = [task for task in self.plan.tasks.values() if task.paths or task.node.fetches]
        return {task.name: named_files.identities(task) for task in tasks}

    def journal_entry(self, product: PictureFiles) -> Any:
        return {}  # its folder has all the rest

    def product(self, case: Case, outcome: Outcome) -> PictureFiles:
        outputs = {name: outcome.values[source] for name, source in self.outputs.items()}
        try:
            files = self._files(outputs, outcome.values)
        except Exception as error:  # a user's type draws itself
            raise FlowsegError(f"{case}: a result cannot be written: {error!r}") from error
        record = {
            "format": FORMAT,
            "versions": libraries.recorded_versions(),
            "inputs": {name: case.described(name) for name in case.given},
            "read": self.files_read(),
            "pipeline": self.resolved,
            "nodes": {name: vars(record) for name, record in outcome.records.items()},
            **_measurements(outputs),
        }
        return PictureFiles(files, record)

    def _files(
        self, outputs: Mapping[str, Value], by_source: Mapping[str, Value]
    ) -> dict[str, bytes]:
        files: dict[str, bytes] = {}

        def add(stem: str, contents: Mapping[str, bytes]) -> None:
            stem = stem.replace("/", "-")
            taken = {"run.json", *map(str.casefold, files)}
            while any(f"{stem}{suffix}".casefold() in taken for suffix in contents):
                stem += "-stage"
            files.update({f"{stem}{suffix}": content for suffix, content in contents.items()})

        for name, value in outputs.items():
            add(name, files_of(value))
        labels, classes = outputs.get("labels"), outputs.get("classes")
        if self.masks and isinstance(labels, Labels):
            if isinstance(classes, Table) and "label" in classes.columns:
                ids = classes["label"]
            else:
                ids = np.flatnonzero(labels.counts()[1:]) + 1
            files |= mask_files(labels, ids.tolist())
        for kept in self.kept:
            value = by_source[kept.source]
            png = value.png([by_source[other] for other in kept.context])
            is_for_scoring = isinstance(value, Hierarchy)
            add(kept.name, {".png": png} if png and not is_for_scoring else files_of(value))
        return files


def _measurements(outputs: Mapping[str, Value]) -> dict[str, Any]:
    labels, classes = outputs.get("labels"), outputs.get("classes")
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
    if isinstance(objects := outputs.get("objects"), Table):
        found["objects"] = {"count": len(objects), "shares": _shares_in(objects)}
    return found


def _shares_in(objects: Table) -> dict[str, float]:
    """Each class's, of all the objects together."""
    if "pixels" not in objects.columns or not objects["pixels"].any():
        return {}
    return {
        name.removesuffix("_share"): float(np.average(column, weights=objects["pixels"]))
        for name, column in objects.columns.items()
        if name.endswith("_share") and column.dtype.kind == "f"
    }
