"""One run's use of a store.

A task that is found only learns the identities of its outputs, which is all that later keys need.
Its values are loaded when a later task must run, or the caller wants them.
"""

from collections.abc import Callable, Mapping

from flowseg.graph.caching import codec
from flowseg.graph.caching.history import History
from flowseg.graph.caching.recipes import (
    Recipe,
    Recipes,
    UncacheableError,
    identify,
    identities_by_recipe,
)
from flowseg.graph.caching.store import Entry, Store
from flowseg.graph.plan import Task
from flowseg.graph.value import Value


class Lookups:
    def __init__(
        self, store: Store, recipes: Recipes, inputs: Mapping[str, str | None], history: str
    ) -> None:
        """`inputs` are the identities of the run's inputs."""
        self.store, self.recipes = store, recipes
        self.identities = dict(inputs)
        self.history = History(store, history, inputs)
        self.used: dict[str, Recipe] = {}
        self.keys: dict[str, str] = {}
        self.found: dict[str, Entry] = {}

    def _key(self, task: Task) -> str:
        recipe = self.recipes.of(task, self.identities)
        if recipe != self.used.get(task.name):
            self.used[task.name], self.keys[task.name] = recipe, codec.digest_json(recipe)
        return self.keys[task.name]

    def find(self, task: Task) -> Entry | None:
        try:
            entry = self.store.find(self._key(task))
        except UncacheableError:
            return None
        if entry:
            self.found[task.name] = entry
            self.identities |= zip(task.gives, entry.identities)
        return entry

    def load(self, task: Task) -> tuple[Value, ...] | None:
        entry = self.found.get(task.name)
        if entry is None or not entry.has_values:
            return None
        return self.store.load(self.keys[task.name], entry.identities, task.gives.values())

    def load_input(self, name: str, kind: type[Value], read: Callable[[], Value]) -> Value:
        """Memory holds inputs too, so that a file is decoded once."""
        identity = self.identities[name]
        if not (self.store.memory and identity):
            return self.store.owned(read())
        memory, key = Store(self.store.memory, None), self.recipes.key_of_input(identity)
        if (held := memory.load(key, [], [kind])) is None:
            held = (memory.owned(read()),)
            memory.hold(key, [], held)
        return held[0]

    def save(self, task: Task, values: tuple[Value, ...], cost: float, notes: list[str]) -> str:
        """Keep what a task has computed, and say why it had to run."""
        earlier = self.found.get(task.name)
        try:
            key = self._key(task)  # after the run, which may have shown the node to be impure
        except UncacheableError as obstacle:
            self._identify(task, values, None)
            return f"it cannot be cached, because {obstacle}"
        identities = self._identify(task, values, key)
        if earlier and not earlier.has_values:
            self.store.hold(key, identities, values)
            return "a later node needed it, and it is rebuilt rather than stored"
        self.store.save(key, Entry(cost, identities, notes, task.node.store), values)
        return self.history.explain(task, self.used[task.name])

    def _identify(self, task: Task, values: tuple[Value, ...], key: str | None) -> list[str | None]:
        by_recipe = identities_by_recipe(task, key) if key else {}
        for source, value in zip(task.gives, values):
            by_content = None if key and value.per_pixel else identify(value)
            self.identities[source] = by_content or by_recipe.get(source)
        return [self.identities[source] for source in task.gives]

    def finish(self) -> None:
        self.history.record(self.used)
