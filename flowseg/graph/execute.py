"""The one executor: serial, for one image's graph.

Tasks are visited in order. One whose key is in the cache only learns the identities of its outputs,
which is all that later keys need. Values are fetched when a task must run or the caller wants them:
from memory, else from the cache, else by running their task after all. A value is freed once no
task that might still run needs it.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Literal, NamedTuple

from flowseg import startup
from flowseg.errors import NodeError
from flowseg.graph import codec, purity
from flowseg.graph.cache import Cache
from flowseg.graph.invoke import invoke
from flowseg.graph.plan import Plan, Task
from flowseg.graph.recipes import Recipe, Recipes, UncacheableError, explain, identify
from flowseg.graph.spec import owner
from flowseg.graph.value import VALUE_TYPES, Value, qualified_name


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
    run = _CachedRun(plan, inputs, cache, history) if cache else _Run(plan, inputs)
    try:
        for task in plan.tasks.values():
            run.attempt(task, keep_going)
        wanted = {label: run.wanted(source) for label, source in plan.wanted.items()}
    finally:
        run.finish()
    return Outcome({label: got for label, got in wanted.items() if got is not None}, run.records)


class _Run:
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
        if not task.node.built_in:
            purity.refresh_memoisers(self.recipes.fingerprint(task.node))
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


class _CachedRun(_Run):
    def __init__(self, plan: Plan, inputs: Mapping[str, Input], cache: Cache, history: str) -> None:
        super().__init__(plan, inputs)
        self.cache = cache
        self.identities = {name: given.identify() for name, given in inputs.items()}
        self.stored: dict[str, str] = {}
        """The key of each task whose values are in the cache."""
        self.used: dict[str, Recipe] = {}
        # The last run on these inputs explains best, and the last on any is the next best.
        self.history_keys = [
            codec.digest_json(["history", history, scope]) for scope in (self.identities, None)
        ]
        self.previous = cache.peek(self.history_keys[0]) if history else {}
        self.is_new_input = self.previous is None
        if self.previous is None:
            self.previous = cache.peek(self.history_keys[1]) or {}
        self.keeps_history = bool(history)

    def key(self, task: Task) -> str:
        self.used[task.name] = self.recipes.of(task, self.identities)
        return codec.digest_json(self.used[task.name])

    def visit(self, task: Task) -> None:
        try:
            key = self.key(task)
        except UncacheableError:
            entry = None
        else:
            entry = self.cache.peek(key)
        if entry is None:
            super().visit(task)
            return
        self.records[task.name] = Record("cached", cost=entry["seconds"])
        self.identities |= zip(task.gives, entry["identities"])
        if entry["values"] is None:
            self.on_standby.add(task.name)
        else:
            self.stored[task.name] = key
            self.settle(task)

    def fetch(self, source: str) -> None:
        stack, revived = [source], []  # not recursive, since a chain may be 10,000 nodes long
        while stack:
            task = self.plan.tasks.get(owner(stack[-1]))
            if task is None:
                super().fetch(stack[-1])
            elif stack[-1] not in self.values and not self.load(task):
                if missing := [wired for wired in task.wires.values() if wired not in self.values]:
                    stack += missing
                    continue
                self.compute(task)
            revived.append(owner(stack.pop()))
        for name in revived:
            if self.users[name] == 0:
                self.free(name)

    def load(self, task: Task) -> bool:
        key = self.stored.pop(task.name, None)
        if key is None or (entry := self.cache.read(key)) is None:
            return False
        declared = {qualified_name(kind): kind for kind in task.gives.values()}
        try:
            values = codec.decode(entry[0]["values"], entry[1], VALUE_TYPES | declared)
        except KeyError:  # a type that only running the node defines
            return False
        if values is None or entry[0]["identities"] != [self.identities[s] for s in task.gives]:
            return False
        self.values |= zip(task.gives, values)
        self.stored[task.name] = key
        return True

    def compute(self, task: Task) -> None:
        was_on_standby = task.name in self.on_standby
        super().compute(task)
        record = self.records[task.name]
        try:
            key = self.key(task)  # after the run, which may have shown the node to be impure
        except UncacheableError as obstacle:
            record.reason = f"it cannot be cached, because {obstacle}"
            self.identify_outputs(task, None)
            return
        self.identify_outputs(task, key)
        if was_on_standby:
            record.reason = "a later node needed it, and it is rebuilt rather than stored"
        else:
            record.reason = explain(task, self.previous.get(task.name), self.used[task.name])
            self.store(task, key)

    def identify_outputs(self, task: Task, key: str | None) -> None:
        for index, source in enumerate(task.gives):
            value = self.values[source]
            by_recipe = key and f"{key}.{index}"
            by_content = None if key and value.per_pixel else identify(value)
            self.identities[source] = by_content or by_recipe

    def store(self, task: Task, key: str) -> None:
        blobs: list[codec.Blob] = []
        entry: dict[str, Any] = {
            "seconds": self.records[task.name].cost,
            "identities": [self.identities[source] for source in task.gives],
            "values": None,
        }
        if task.node.store:
            try:
                entry["values"] = codec.encode(tuple(self.values[s] for s in task.gives), blobs)
            except codec.UnstorableError:
                blobs = []
        self.cache.write(key, entry, blobs)

    def finish(self) -> None:
        current = self.previous | self.used
        if self.keeps_history and (self.is_new_input or current != self.previous):
            for key in self.history_keys:
                self.cache.write(key, current)
