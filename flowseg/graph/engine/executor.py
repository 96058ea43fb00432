"""The one executor: serial, for one image's graph, over any store or none.

Tasks are visited in order. One that the store knows is not run, and its values are fetched only
when they are needed: from the store, or else by running it after all. Each value is freed after its
last use.
"""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

from flowseg.base import startup
from flowseg.base.startup import Stopwatch
from flowseg.errors import CancelledError, NodeError, UsageError
from flowseg.graph.caching import purity
from flowseg.graph.caching.lookups import Lookups
from flowseg.graph.caching.recipes import Recipes
from flowseg.graph.caching.store import Store
from flowseg.graph.engine.invoke import invoke
from flowseg.graph.engine.observing import Observer, Record, listener
from flowseg.graph.plan import Plan, Task
from flowseg.graph.spec import owner
from flowseg.graph.value import Value


class Input(NamedTuple):
    """One of a pipeline's inputs. A fully cached run identifies it without loading it."""

    name: str
    load: Callable[[], Value]
    identify: Callable[[], str | None]


class Outcome(NamedTuple):
    values: dict[str, Value]
    records: dict[str, Record]
    recipes: Recipes
    """With what the nodes were seen to do."""
    identities: Mapping[str, str | None]
    """Of each source, if there is a store. Values that have the same are equal."""


@dataclass(frozen=True)
class Executor:
    store: Store | None = None
    history: str = ""
    """Runs that have the same are compared, to explain why a node ran."""
    keep_going: bool = False
    """Record a failed node, and leave out only what depends on it."""
    observer: Observer | None = None
    cancel: threading.Event | None = None
    uncached: frozenset[str] = frozenset()
    """Tasks that are neither looked up nor stored. All that follow them must be among them."""

    def __post_init__(self) -> None:
        if not isinstance(self.observer, Observer | None):
            raise UsageError("observer= takes an instance of your subclass of flowseg.Observer.")
        if self.cancel is not None and not hasattr(self.cancel, "is_set"):
            raise UsageError("cancel= takes a threading.Event.")

    def run(self, plan: Plan, inputs: Mapping[str, Input]) -> Outcome:
        plan.prepare()
        with startup.measured() as stopwatch:
            execution = _Execution(self, plan, inputs, stopwatch)
            token = listener.set(execution.note)
            try:
                return execution.outcome()
            finally:
                listener.reset(token)
                if execution.lookups:
                    execution.lookups.finish()


def stop_if_cancelled(cancel: threading.Event | None) -> None:
    if cancel is not None and cancel.is_set():
        raise CancelledError("The run was cancelled.")


class _Execution:
    def __init__(
        self, how: Executor, plan: Plan, inputs: Mapping[str, Input], stopwatch: Stopwatch
    ) -> None:
        self.how, self.plan, self.inputs, self.stopwatch = how, plan, inputs, stopwatch
        self.observer = Observer() if how.observer is None else how.observer
        self.subject = next((given.name for given in inputs.values()), "the pipeline")
        self.recipes = Recipes(outlive_process=not how.store or bool(how.store.disk))
        self.lookups: Lookups | None = None
        if how.store:
            identities = {name: given.identify() for name, given in inputs.items()}
            self.lookups = Lookups(how.store, self.recipes, identities, how.history)
        self.values: dict[str, Value] = {}
        self.records: dict[str, Record] = {}
        self.users = dict(plan.users)
        self.unsettled = set(plan.tasks)
        self.on_standby: set[str] = set()
        """Cached tasks with no stored value, which run only if something needs them."""
        self.observers_error: Exception | None = None
        self.running: Task | None = None
        self.notes: list[str] = []
        """Those of the task that is running."""

    def outcome(self) -> Outcome:
        self.observer.planned(self.subject, [task.label for task in self.plan.tasks.values()])
        for task in self.plan.tasks.values():
            stop_if_cancelled(self.how.cancel)
            if self.how.keep_going:
                self.attempt(task)
            else:
                self.visit(task)
        wanted = {}
        for label, source in self.plan.wanted.items():
            if not self.failure_of(owner(source)):
                self.fetch(source)
                wanted[label] = self.values[source]
                wanted[label].complete()
        identities = self.lookups.identities if self.lookups else {}
        return Outcome(wanted, self.records, self.recipes, identities)

    def attempt(self, task: Task) -> None:
        try:
            if failure := next(filter(None, map(self.failure_of, task.feeders)), None):
                raise NodeError(failure)
            self.visit(task)
        except NodeError as error:
            self.fail(task, error)
            self.settle(task)

    def visit(self, task: Task) -> None:
        entry = (
            self.lookups.find(task) if self.lookups and task.name not in self.how.uncached else None
        )
        if entry is None:
            for source in task.wires.values():
                if source not in self.values:
                    self.fetch(source)
            self.compute(task)
            return
        for text in entry.notes:
            self.observer.noted(task.label, text)
        self.finish(task, Record("cached", cost=entry.seconds, notes=tuple(entry.notes)))
        if entry.has_values:
            self.settle(task)
        else:
            self.on_standby.add(task.name)

    def fetch(self, source: str) -> None:
        stack, revived = [source], []  # not recursive, since a chain may be 10,000 nodes long
        while stack:
            task = self.plan.tasks.get(owner(stack[-1]))
            if stack[-1] in self.values:
                stack.pop()
                continue
            if task is None:
                self.load_input(stack[-1])
            elif self.lookups and (loaded := self.lookups.load(task)):
                self.values |= zip(task.gives, loaded)
            elif missing := [wired for wired in task.wires.values() if wired not in self.values]:
                stack += missing
                continue
            else:
                stop_if_cancelled(self.how.cancel)
                self.compute(task)
            revived.append(owner(stack.pop()))
        for name in revived:
            if self.users[name] == 0:
                self.free(name)

    def load_input(self, name: str) -> None:
        read = self.inputs[name].load
        kind = self.plan.inputs[name]
        self.values[name] = self.lookups.load_input(name, kind, read) if self.lookups else read()

    def compute(self, task: Task) -> None:
        self.observer.started(task.label)
        self.running, self.notes = task, []
        try:
            with self.recipes.watch(task):
                started, loading = perf_counter(), self.stopwatch.seconds
                values = invoke(task, self.values, self.subject)
                seconds = perf_counter() - started
        except NodeError as error:
            self.fail(task, error)
            raise
        finally:
            self.running = None
        if self.observers_error:
            raise self.observers_error
        cost = max(seconds - (self.stopwatch.seconds - loading), 0)
        reason = "the cache is off"
        if self.lookups and task.name not in self.how.uncached:
            if not task.node.built_in:
                values = tuple(map(self.lookups.store.owned, values))
            reason = self.lookups.save(task, values, cost, self.notes)
        self.values |= zip(task.gives, values)
        self.finish(task, Record("computed", seconds, cost, reason, tuple(self.notes)))
        self.settle(task)

    def note(self, text: str) -> None:
        if self.running is None or text in self.notes:
            return
        self.notes.append(text)
        cached = self.records.get(self.running.name)
        if not (cached and text in cached.notes):
            try:
                with purity.unwatched():
                    self.observer.noted(self.running.label, text)
            except Exception as error:  # raised later, since it is no failure of the node's
                self.observers_error = error

    def finish(self, task: Task, record: Record) -> None:
        self.records[task.name] = record
        self.observer.finished(task.label, record)

    def fail(self, task: Task, error: NodeError) -> None:
        if not self.failure_of(task.name):
            self.records[task.name] = Record("failed", reason=str(error))
            self.observer.failed(task.label, self.records[task.name])

    def failure_of(self, name: str) -> str | None:
        record = self.records.get(name)
        return record.reason if record and record.status == "failed" else None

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
