"""A run with the cache.

A task whose key is in the cache only learns the identities of its outputs, which is all that later
keys need. Values are fetched when a task must run or the caller wants them: from memory, else from
the cache, else by running their task after all.
"""

from collections.abc import Mapping
from typing import Any

from flowseg.graph import codec
from flowseg.graph.cache import Cache
from flowseg.graph.history import History
from flowseg.graph.plan import Plan, Task
from flowseg.graph.recipes import Recipe, UncacheableError, identify
from flowseg.graph.run import Input, Record, Run
from flowseg.graph.spec import owner
from flowseg.graph.value import VALUE_TYPES, qualified_name


class CachedRun(Run):
    def __init__(self, plan: Plan, inputs: Mapping[str, Input], cache: Cache, history: str) -> None:
        super().__init__(plan, inputs)
        self.cache = cache
        self.identities = {name: given.identify() for name, given in inputs.items()}
        self.stored: dict[str, str] = {}
        """The key of each task whose values are in the cache."""
        self.used: dict[str, Recipe] = {}
        self.keys: dict[str, str] = {}
        self.history = History(cache, history, self.identities)

    def key(self, task: Task) -> str:
        recipe = self.recipes.of(task, self.identities)
        if recipe != self.used.get(task.name):
            self.used[task.name], self.keys[task.name] = recipe, codec.digest_json(recipe)
        return self.keys[task.name]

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
            record.reason = self.history.explain(task, self.used[task.name])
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
        self.history.record(self.used)
