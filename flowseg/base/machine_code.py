"""Compiling with Numba, so that a full disk or a damaged file costs only a compilation."""

import logging
import pickle
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from numba.core import caching, event
from numba.core.runtime import rtsys
from xxhash import xxh3_128_digest as checksum

from flowseg.base import startup


def compiled(function: Callable[..., Any], stamp: Any, options: Mapping[str, Any]) -> Any:
    """What is kept on disk holds for as long as the `stamp` of its source stays the same."""
    dispatcher = numba.njit(**options)(function)
    if not options.get("no_cpython_wrapper"):  # a helper's code is kept within its callers'
        with suppress(RuntimeError):  # neither the installation nor the home folder is writable
            dispatcher._cache = _CheckedCache(function, stamp)
    dispatcher.is_flowsegs = True
    return dispatcher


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


class _CheckedCache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], stamp: Any) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _CheckedFiles
        self._cache_file._source_stamp = stamp

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, which loading does not need."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError, ValueError, TypeError):  # the last two from a damaged index's names
            super().save_overload(signature, result)


@cache
def _say_compiling() -> None:
    logging.getLogger("flowseg").warning("Compiling kernels, once only. It takes some seconds.")


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if hasattr(started.data["dispatcher"], "is_flowsegs"):
            startup.current().has_compiled = True
            _say_compiling()

    def on_end(self, ended: Any) -> None:
        pass


class _LoadListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        startup.current().begin()

    def on_end(self, ended: Any) -> None:
        startup.current().end()


event.register("numba:compile", _CompileListener())
event.register("numba:compiler_lock", _LoadListener())
