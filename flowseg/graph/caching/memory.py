"""The memory cache, for a program that runs a pipeline again and again."""

import json
import threading
from collections import Counter, OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowseg.graph.caching import codec
from flowseg.graph.caching.codec import Blob
from flowseg.graph.caching.disk import Cache, Usage, as_disk_cache, parse_size
from flowseg.graph.value import Value

_BOOKKEEPING = 400
"""About what Python spends, in bytes, on each record and on each array's description."""


class _Held(NamedTuple):
    tree: Any
    blobs: list[Blob]
    """Views of the values' own arrays, so that nothing is copied."""
    size: int
    """Without the arrays."""


class MemoryCache:
    """Results in this process's memory, which any number of threads may share.

    Past `limit`, in bytes or as text such as "500MB", the values used least recently go. With
    `disk`, which is True or what `cache=` takes for a folder, it stands before that cache.
    """

    def __init__(self, limit: int | str = "1GB", disk: Cache | str | Path | bool = False) -> None:
        self.limit = parse_size(str(limit))
        self.disk = as_disk_cache(disk)
        self._lock = threading.RLock()
        # A record outlasts its values, so that a node whose values went runs only if it is needed.
        self._records: OrderedDict[str, str] = OrderedDict()
        self._held: OrderedDict[str, _Held] = OrderedDict()
        self._users = Counter[int]()
        """How many blobs lie in each buffer, by its id. Values share arrays, which count once."""
        self._record_bytes = self._held_bytes = 0

    def peek(self, key: str) -> Any:
        """A record's JSON. None is a miss."""
        with self._lock:
            if key not in self._records:
                return None
            self._records.move_to_end(key)
            return json.loads(self._records[key])

    def write(self, key: str, data: Any) -> None:
        text = json.dumps(data)
        with self._lock:
            self._forget(key)
            self._records[key] = text
            self._record_bytes += len(text) + _BOOKKEEPING
            self._make_room()

    def holds(self, key: str) -> bool:
        return key in self._held

    def hold(self, key: str, content: Any) -> None:
        """Keep values that are ours alone, if they fit. Their arrays are locked for good."""
        blobs: list[Blob] = []
        try:
            tree = codec.encode(content, blobs, narrow=False)
        except codec.UnstorableError:  # it could neither be measured, nor be kept from changing
            return
        held = _Held(tree, blobs, len(json.dumps(tree)) + _BOOKKEEPING * (2 + len(blobs)))
        buffers = list(map(_buffer_of, blobs))
        with self._lock:
            self._drop(key)
            distinct = {id(buffer): buffer.nbytes for buffer in buffers}
            if held.size + sum(distinct.values()) > (self.limit - self._record_bytes) / 2:
                return  # or it could push out the value that it was made from
            self._held[key] = held
            self._held_bytes += held.size
            for buffer in buffers:
                buffer.flags.writeable = False
                if id(buffer) not in self._users:
                    self._held_bytes += buffer.nbytes
                self._users[id(buffer)] += 1
            self._make_room()

    def recall(self, key: str, types: Mapping[str, type[Value]]) -> Any:
        """New values over the arrays that were held. None is a miss."""
        with self._lock:
            if (held := self._held.get(key)) is None:
                return None
            self._held.move_to_end(key)
        return codec.decode(held.tree, held.blobs, types)

    def usage(self) -> Usage:
        with self._lock:
            return Usage(len(self._held), self._record_bytes + self._held_bytes)

    def clear(self) -> None:
        """Forget everything. Any disk cache stays as it is."""
        with self._lock:
            for key in [*self._records, *self._held]:
                self._forget(key)
                self._drop(key)

    def _make_room(self) -> None:
        while self._record_bytes > self.limit // 10:
            self._forget(next(iter(self._records)))
        while self._record_bytes + self._held_bytes > self.limit:
            self._drop(next(iter(self._held)))

    def _forget(self, key: str) -> None:
        if key in self._records:
            self._record_bytes -= len(self._records.pop(key)) + _BOOKKEEPING

    def _drop(self, key: str) -> None:
        if (held := self._held.pop(key, None)) is None:
            return
        self._held_bytes -= held.size
        for buffer in map(_buffer_of, held.blobs):
            self._users[id(buffer)] -= 1
            if self._users[id(buffer)] == 0:
                del self._users[id(buffer)]
                self._held_bytes -= buffer.nbytes


def _buffer_of(array: NDArray[Any]) -> NDArray[Any]:
    """The whole array that a view keeps alive."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array
