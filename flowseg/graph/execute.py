"""The one executor: serial, for one image's graph."""

from collections.abc import Mapping
from typing import NamedTuple

from flowseg.graph.cache import Cache
from flowseg.graph.cached_run import CachedRun
from flowseg.graph.plan import Plan
from flowseg.graph.run import Input, Record, Run
from flowseg.graph.value import Value


class Outcome(NamedTuple):
    values: dict[str, Value]
    records: dict[str, Record]


def execute(
    plan: Plan,
    inputs: Mapping[str, Input],
    cache: Cache | None,
    *,
    history: str = "",
    keep_going: bool = False,
) -> Outcome:
    """Run a plan. Runs with the same `history` are compared, to explain why a node ran.

    With `keep_going`, a failed node is recorded and only what depends on it is left out.
    """
    run = CachedRun(plan, inputs, cache, history) if cache else Run(plan, inputs)
    try:
        for task in plan.tasks.values():
            run.attempt(task, keep_going)
        wanted = {label: run.wanted(source) for label, source in plan.wanted.items()}
    finally:
        run.finish()
    return Outcome({label: got for label, got in wanted.items() if got is not None}, run.records)
