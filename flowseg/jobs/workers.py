"""Mapping a job over local workers or a Dask cluster.

Workers are fed through a bounded window, so memory does not grow with the number of inputs, and
results come back in order.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

from flowseg.base import threads
from flowseg.jobs.packing import LOST

_RUNS_PER_WORKER = 16
"""A worker takes over a second to start, so short batches stay in this process."""


class Pool(Protocol):
    @property
    def window(self) -> int:
        """How many items to have under way."""

    def start(self, item: Any) -> Callable[[], Any]:
        """Gives a call that waits for the result, which is LOST if a worker's death took it."""

    def close(self) -> None: ...


def worth_starting(work: float) -> int:
    """How many local workers, for about so many runs of a pipeline."""
    most = int(work // _RUNS_PER_WORKER)
    return min(threads.available(), most) if most > 1 else most  # counting cores takes an import


def mapped(pool: Pool, items: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    """Each item with its result, which is LOST if it kills its worker."""
    pending: deque[tuple[Any, Callable[[], Any]]] = deque()
    for item in items:
        pending.append((item, pool.start(item)))
        while len(pending) >= pool.window:
            yield from _oldest(pool, pending)
    while pending:
        yield from _oldest(pool, pending)


def _oldest(pool: Pool, pending: deque[tuple[Any, Callable[[], Any]]]) -> Iterator[Any]:
    """After a death, all that is pending: what was lost runs again alone, to find the cause."""
    oldest, wait = pending.popleft()
    if (outcome := wait()) is not LOST:
        yield oldest, outcome
        return
    settled = [(oldest, LOST), *((item, wait()) for item, wait in pending)]
    pending.clear()
    for item, outcome in settled:
        yield item, (pool.start(item)() if outcome is LOST else outcome)
