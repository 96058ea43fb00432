"""What follows the picture in view: the class table, the scores, thumbnails and the strip."""

from typing import Any

from flowseg.compose.report_nodes import has_labels, reporting
from flowseg.compose.score_nodes import WITH_TRUTH, scorers_of, scoring
from flowseg.drawing import rasters
from flowseg.editor.layers import MOST_ROWS, Photo, Window, layer_of, table_of
from flowseg.editor.outbox import Message
from flowseg.editor.runs import Ran, Runs, result_of
from flowseg.editor.workspace import Work
from flowseg.errors import InputError, Place, UsageError
from flowseg.graph.engine.executor import Outcome
from flowseg.graph.engine.observing import Record
from flowseg.graph.spec import Spec
from flowseg.values import Labels, Objects, Score, Table

_TILE_SIDE = 200


def class_table(runs: Runs, work: Work) -> Message:
    def attach(spec: Spec) -> dict[str, Any]:
        if not has_labels(spec):
            return {}
        patch = reporting(spec, ["classes"])
        others = {name: None for name in spec.outputs if name != "classes"}
        return patch | {"outputs": patch["outputs"] | others}

    outcome = runs.attached(work, attach)
    table = outcome and outcome.values.get("classes")
    if not (isinstance(table, Table) and {"label", "share"} <= table.columns.keys()):
        return {}
    spec, fills = work.sound.pipeline.spec, rasters.distinct_colours(table["label"][:MOST_ROWS])
    return table_of(table) | {"fills": fills, "areObjects": spec.gives(result_of(spec), Objects)}


def scores(runs: Runs, work: Work) -> Message:
    def attach(spec: Spec) -> dict[str, Any]:
        if not has_labels(spec):
            return {}
        scorers = scorers_of(WITH_TRUTH, Place("--truth"))
        outputs = dict.fromkeys(spec.outputs) | {each.name: each.source for each in scorers}
        return scoring(spec, scorers, has_truth=True) | {"outputs": outputs}

    try:
        outcome = runs.attached(work, attach, truth=runs.album.truth(runs.index))
    except InputError as error:
        return {"error": str(error)}
    found = outcome.values if outcome else {}
    values = {n: vars(s) for n, s in found.items() if isinstance(s, Score) and s.weight}
    return {"values": values, "error": _failure(outcome)}


def _failure(outcome: Outcome | None) -> str:
    records = outcome.records.items() if outcome else ()
    own = (record for name, record in records if name.startswith("score"))
    return next((record.reason for record in own if record.status == "failed"), "")


def tile(runs: Runs, work: Work) -> Message:
    """One picture of the strip."""
    try:
        photo = Photo(runs.picture())
        result = result_of(work.sound.pipeline.spec)
        ran = runs.of(work, [result])
    except (InputError, UsageError) as error:
        return {"error": str(error)}
    window, value = Window.whole(photo.shape, _TILE_SIDE), ran.values.get(result)
    failures = (record.reason for record in ran.records.values() if record.status == "failed")
    return {
        "photo": photo.layer(window),
        "result": value and layer_of(value, window, photo),
        "count": int((value.counts()[1:] > 0).sum()) if isinstance(value, Labels) else None,
        "error": next(failures, ""),
    }


def statuses(ran: Ran) -> Message:
    return {name: _status(name, record) for name, record in ran.records.items()}


def _status(name: str, record: Record) -> Message:
    if record.status != "failed":
        return vars(record)
    _, own, cause = record.reason.partition(f'node "{name}')
    if not own or cause[0] not in '"/':
        return {"status": "blocked"}
    return {"status": "failed", "reason": own + cause}


def lesson_of(ran: Ran) -> Message:
    if ran.lesson is None:
        return {}
    table = ran.lesson.fitted and ran.lesson.fitted.scores
    ious = dict(zip(table["label"].tolist(), table["iou"].tolist())) if table else {}
    return {"trouble": ran.lesson.trouble, "ious": ious}
