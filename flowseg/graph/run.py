"""A run without the cache: tasks in order, and each value freed after its last use."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from time import perf_counter
from typing import Literal, NamedTuple

from flowseg import startup
from flowseg.errors import NodeError
from flowseg.graph import purity
from flowseg.graph.invoke import invoke
from flowseg.graph.plan import Plan, Task
from flowseg.graph.recipes import Recipes
from flowseg.graph.spec import owner
from flowseg.graph.value import Value


class Input(NamedTuple):
    """One of a pipeline's inputs. A fully cached run identifies it without loading it."""

    name: str
    load: Callable[[], Value]
    identify: Callable[[], str | None]


@dataclass
class Record:
    """What became of one node in a run."""

    status: Literal["computed", "cached", "failed"]
    seconds: float = 0.0
    """Spent computing it in this run."""
    cost: float = 0.0
    """Its seconds whenever it was computed, less those spent compiling and loading kernels."""
    reason: str = ""
    """Why it ran, or how it failed."""


class Run:
    def __init__(self, plan: Plan, inputs: Mapping[str, Input]) -> None:
        self.plan, self.inputs = plan, inputs
        self.subject = next((given.name for given in inputs.values()), "the pipeline")
        self.values: dict[str, Value] = {}
        self.records: dict[str, Record] = {}
        self.recipes = Recipes()
        self.users = Counter(feeder for task in plan.tasks.values() for feeder in task.feeders)
        self.users.update(map(owner, plan.wanted.values()))
        self.unsettled = set(plan.tasks)
        self.on_standby: set[str] = set()
        """Cached tasks with no stored value, which run only if something needs them."""

    def attempt(self, task: Task, keep_going: bool) -> None:
        try:
            for feeder in task.feeders if keep_going else ():
                if feeder in self.records and self.records[feeder].status == "failed":
                    raise NodeError(self.records[feeder].reason)
            self.visit(task)
        except NodeError as error:
            if not keep_going:
                raise
            self.records[task.name] = Record("failed", reason=str(error))
            self.settle(task)

    def visit(self, task: Task) -> None:
        for source in task.wires.values():
            self.fetch(source)
        self.compute(task)

    def wanted(self, source: str) -> Value | None:
        record = self.records.get(owner(source))
        if record and record.status == "failed":
            return None
        self.fetch(source)
        return self.values[source]

    def fetch(self, source: str) -> None:
        if source not in self.values:
            self.values[source] = self.inputs[source].load()

    def compute(self, task: Task) -> None:
        is_own = task.node.built_in
        with (
            nullcontext() if is_own else purity.watching(task, self.recipes.fingerprint(task.node))
        ):
            started, loading = perf_counter(), startup.seconds()
            self.values |= invoke(task, self.values, self.subject)
            seconds = perf_counter() - started
        cost = max(seconds - (startup.seconds() - loading), 0)
        self.records[task.name] = Record("computed", seconds, cost, "the cache is off")
        self.settle(task)

    def settle(self, task: Task) -> None:
        """Let go of a task's inputs, now that it is not expected to run (again)."""
        queue = [task]
        for settled in queue:
            if settled.name not in self.unsettled:
                continue
            self.unsettled.remove(settled.name)
            for feeder in settled.feeders:
                self.users[feeder] -= 1
                if self.users[feeder] == 0:
                    self.free(feeder)
                    if feeder in self.on_standby:
                        queue.append(self.plan.tasks[feeder])

    def free(self, name: str) -> None:
        for source in self.plan.tasks[name].gives if name in self.plan.tasks else [name]:
            self.values.pop(source, None)

    def finish(self) -> None:
        pass
