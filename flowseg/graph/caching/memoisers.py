"""Making Numba kernels and lru_caches forget what other code, constants or files gave them.

Numba freezes constants into machine code, and its disk cache misses edits in other files. Left
alone, it would put an old result under a new key.
"""

import threading
import weakref
from collections.abc import Iterable
from typing import Any

from flowseg.graph.caching import named_files
from flowseg.graph.caching.codec import digest_json
from flowseg.graph.caching.fingerprint import Fingerprint, fingerprint
from flowseg.graph.plan import Task

_refreshed_for: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_refreshing = threading.RLock()


def keeps_results(memoiser: Any) -> bool:
    """As an lru_cache does. A kernel keeps only code."""
    return not hasattr(memoiser, "recompile")


def refresh_memoisers(task: Task, found: Fingerprint) -> None:
    files = named_files.identities(task)
    with _refreshing:  # so that no thread recompiles a kernel that another has begun to run
        for memoiser in reversed(found.memoisers):
            _refresh(memoiser, files if keeps_results(memoiser) else None)


def _refresh(memoiser: Any, files: Any) -> None:
    current = digest_json([fingerprint(memoiser).code, files])
    if _refreshed_for.get(memoiser) == current:
        return
    if keeps_results(memoiser):
        memoiser.cache_clear()
    else:
        memoiser._cache.disable()  # nothing on disk can be trusted, and the disk may be full
        memoiser._cache.flush = lambda: None
        memoiser.recompile()
    _refreshed_for[memoiser] = current


def forget_results(memoisers: Iterable[Any]) -> None:
    """Have them cleared before they are next used."""
    for memoiser in memoisers:
        _refreshed_for.pop(memoiser, None)
