"""Numba's disk cache, changed so that a full disk or a damaged file costs only a compilation."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core import caching
from xxhash import xxh3_128_digest as checksum


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Machine code carries a checksum, since LLVM would crash on it if it were damaged.

    It also carries what it was made from: Numba writes the index first, so after a failed write
    that can point at the code of an older source.
    """

    def save(self, key: Any, data: Any) -> None:
        content = self._dump((self._source_stamp, key, data))
        super().save(key, (checksum(content), content))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # a damaged pickle can raise anything
            expected, content = super().load(key)
            if checksum(content) == expected:
                stamp, stored_key, data = pickle.loads(content)
                return data if (stamp, stored_key) == (self._source_stamp, key) else None
        return None

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):
            return dict(super()._load_index())
        return {}


class CheckedCache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _CheckedFiles

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError, ValueError, TypeError):  # the last two from a damaged index's names
            super().save_overload(signature, result)
