"""Where results are kept: in memory, on disk, or in memory before disk."""

import copy
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from flowseg.graph.caching import codec
from flowseg.graph.caching.codec import Blob
from flowseg.graph.caching.disk import Cache, as_disk_cache
from flowseg.graph.caching.memory import MemoryCache
from flowseg.graph.value import VALUE_TYPES, Value, qualified_name

CacheOption = Cache | MemoryCache | str | Path | bool
"""What users give as `cache=`."""


class Entry(NamedTuple):
    """What is known of a task's result without loading it."""

    seconds: float
    identities: list[str | None]
    notes: list[str]
    has_values: bool


class Store(NamedTuple):
    memory: MemoryCache | None
    disk: Cache | None

    @classmethod
    def of(cls, given: CacheOption) -> "Store | None":
        if isinstance(given, MemoryCache):
            return cls(given, given.disk)
        disk = as_disk_cache(given)
        return cls(None, disk) if disk else None

    def peek(self, key: str) -> Any:
        """The JSON under a key. None is a miss."""
        data = self.memory.peek(key) if self.memory else None
        if data is None and self.disk:
            data = self.disk.peek(key)
            if data is not None and self.memory:
                self.memory.write(key, data)
        return data

    def write(self, key: str, data: Any, blobs: Sequence[Blob] = ()) -> None:
        if self.memory:
            self.memory.write(key, data)
        if self.disk:
            self.disk.write(key, data, blobs)

    def find(self, key: str) -> Entry | None:
        if (data := self.peek(key)) is None:
            return None
        has_values = data["values"] is not None or bool(self.memory and self.memory.holds(key))
        return Entry(data["seconds"], data["identities"], data["notes"], has_values)

    def save(self, key: str, entry: Entry, values: tuple[Value, ...]) -> None:
        """Memory holds the values whatever `entry.has_values` says of the disk."""
        tree, blobs = None, list[Blob]()
        if self.disk and entry.has_values:
            try:
                tree = codec.encode(values, blobs)
            except codec.UnstorableError:
                blobs = []
        data = {"seconds": entry.seconds, "identities": entry.identities, "notes": entry.notes}
        self.write(key, data | {"values": tree}, blobs)
        self.hold(key, entry.identities, values)

    def hold(self, key: str, identities: list[str | None], values: tuple[Value, ...]) -> None:
        if self.memory:
            self.memory.hold(key, (tuple(identities), values))

    def load(
        self, key: str, identities: list[str | None], kinds: Iterable[type[Value]]
    ) -> tuple[Value, ...] | None:
        """The values under a key, if they are still those that have these identities."""
        types = VALUE_TYPES | {qualified_name(kind): kind for kind in kinds}
        values: tuple[Value, ...] | None = None
        held = self.memory.recall(key, types) if self.memory else None
        if held and list(held[0]) == identities:
            values = held[1]
        elif self.disk and (stored := self.disk.read(key)):
            data, blobs = stored
            with suppress(KeyError):  # a type that only running the node defines
                if data["values"] is not None and data["identities"] == identities:
                    values = codec.decode(data["values"], blobs, types)
                    self.hold(key, identities, values or ())
        return values

    def owned(self, value: Value) -> Value:
        """Memory keeps arrays as they are, so it needs a copy of any that a user can reach."""
        if not self.memory:
            return value
        blobs: list[Blob] = []
        try:
            codec.encode(value, blobs, narrow=False)
        except codec.UnstorableError:
            return value
        return copy.deepcopy(value) if blobs else value
