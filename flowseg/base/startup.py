"""The time that a run spends compiling and loading kernels, which is no part of what nodes cost."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter


class Stopwatch:
    """Spans that overlap, as those of a node's helper threads do, count once."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.has_compiled = False
        self._lock = threading.Lock()
        self._open, self._since = 0, 0.0

    def begin(self) -> None:
        with self._lock:
            if self._open == 0:
                self._since = perf_counter()
            self._open += 1

    def end(self) -> None:
        with self._lock:
            self._open -= 1
            if self._open == 0:
                self.seconds += perf_counter() - self._since


_current: ContextVar[Stopwatch | None] = ContextVar("stopwatch", default=None)


@contextmanager
def measured() -> Iterator[Stopwatch]:
    """A stopwatch for this thread's run, or that of the run within which it is."""
    stopwatch = current()
    token = _current.set(stopwatch)
    try:
        yield stopwatch
    finally:
        _current.reset(token)


def current() -> Stopwatch:
    return _current.get() or Stopwatch()


@contextmanager
def counted() -> Iterator[None]:
    current().begin()
    try:
        yield
    finally:
        current().end()
