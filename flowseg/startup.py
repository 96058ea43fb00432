"""The time spent compiling and loading kernels, which is no part of what a node costs."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

_lock = threading.Lock()
_depth, _since, _total = 0, 0.0, 0.0


def begin() -> None:
    global _depth, _since
    with _lock:
        _since = _since if _depth else perf_counter()
        _depth += 1


def end() -> None:
    global _depth, _total
    with _lock:
        _total += perf_counter() - _since if _depth == 1 else 0
        _depth = max(_depth - 1, 0)


@contextmanager
def counted() -> Iterator[None]:
    begin()
    try:
        yield
    finally:
        end()


def seconds() -> float:
    """So far in this process. Overlapping spans count once."""
    return _total
